/* Opening an ELF file with libelf, after the checks that libelf leaves to its caller. */
#pragma once

#include <gelf.h>

#include "base/source.h"

#define ELF_MACHINE_CUDA 190

/* It belongs to one thread. */
struct elf_file {
	Elf *elf;
	uint64_t section_table_end; /* in the file; 0 if it has no table */
	uint8_t *headers;
};

static inline bool elf_matches(struct reader head)
{
	return reader_has_literal(head, 0, ELFMAG);
}

/*
 * Fails if the header or the section table is cut. Of a source that is not in memory, libelf gets
 * only the header and its two tables: read everything else from the source.
 */
MUST_CHECK struct error *elf_open(const struct source *source, struct elf_file *ret);
void elf_close(struct elf_file *file);
MUST_CHECK struct error *elf_failure(const char *what);
