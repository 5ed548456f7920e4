/* Shared between the files that read an ELF host. */
#pragma once

#include "host/elf_table.h"
#include "host/host.h"

struct elf_host {
	struct file *file;
	struct host *host;
	Elf *elf;
	GElf_Ehdr header;
	/* Section numbers; 0 where the file has none. */
	size_t fatbin, relocatable, wrappers[2], symbols, dynamic_symbols, lto_symbols;
};

MUST_CHECK struct error *elf_read_linkage(Elf *elf, const struct source *source,
					  struct linkage_info *ret);
/* Wrappers, source names and a missing device link. Only for 64-bit files. */
MUST_CHECK struct error *elf_read_registration(const struct elf_host *context);
