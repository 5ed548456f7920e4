#include "package/catalog.h"

#define EMBED(name, path)                                                                   \
	__asm__(".pushsection .rodata\n"                                                    \
		".hidden " #name ", " #name "_end\n"                                        \
		".global " #name ", " #name "_end\n" #name ": .incbin \"" path "\"\n" #name \
		"_end: .byte 0\n"                                                           \
		".popsection");                                                             \
	extern const char name[], name##_end[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(catalog_bytes, "data/catalog.jsonl.zst");
EMBED(experiments_text, "data/experiments.txt");
EMBED(torch_builds_text, "data/torch-builds.tsv");

struct reader built_in_catalog(void)
{
	return reader_of(catalog_bytes, (uintptr_t)catalog_bytes_end - (uintptr_t)catalog_bytes);
}

const char *built_in_experiments(void)
{
	return experiments_text;
}

const char *built_in_torch_builds(void)
{
	return torch_builds_text;
}
