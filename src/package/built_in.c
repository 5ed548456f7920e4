#include "package/catalog.h"

__asm__(".pushsection .rodata\n"
	".hidden catalog_text, catalog_text_end\n"
	".global catalog_text, catalog_text_end\n"
	"catalog_text: .incbin \"data/catalog.jsonl\"\n"
	"catalog_text_end: .byte 0\n"
	".hidden experiments_text\n"
	".global experiments_text\n"
	"experiments_text: .incbin \"data/experiments.txt\"\n"
	".byte 0\n"
	".popsection");

extern const char catalog_text[], catalog_text_end[], experiments_text[];

struct reader built_in_catalog(void)
{
	return reader_of(catalog_text, (uintptr_t)catalog_text_end - (uintptr_t)catalog_text);
}

const char *built_in_experiments(void)
{
	return experiments_text;
}
