/* Opening an ELF file with libelf, after the checks that libelf leaves to its caller. */
#pragma once

#include <gelf.h>

#include "base/source.h"

#define ELF_MACHINE_CUDA 190

DEFINE_AUTO(elf_end)

static inline bool elf_matches(struct reader head)
{
	return reader_has_literal(head, 0, ELFMAG);
}

/* Fails if the header or the section table is cut. The handle belongs to one thread. */
MUST_CHECK struct error *elf_open(const struct source *source, Elf **ret);
MUST_CHECK struct error *elf_failure(const char *what);
