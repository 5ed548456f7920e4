/*
 * Reading an ELF file's tables a piece at a time. elf_getdata() would load a whole symbol or
 * relocation table, which in a large library is tens of megabytes.
 */
#pragma once

#include "base/elf.h"

struct elf_table {
	Elf *elf;
	const struct source *source;
	Elf_Type type;
	size_t record_size;
	uint64_t offset, end; /* what is still to be read */
	uint8_t *records;
	size_t next, count;
	struct error *error; /* the caller takes it, or elf_table_deinit() drops it */
};

struct elf_table elf_table_of(Elf *elf, const struct source *source, Elf_Type type, uint64_t offset,
			      uint64_t size);
/* The next record in this machine's byte order, as the file's class lays it out; NULL at the end or
 * on an error. */
const void *elf_table_next(struct elf_table *table);
void elf_table_deinit(struct elf_table *table);

#define LONGEST_ELF_NAME (4 * KIB)

/* The string at @index of the string table at @offset, cut at @longest. It is empty if it cannot be
 * read, which window_check() then tells. */
struct reader elf_table_string(struct window *window, uint64_t offset, uint64_t index,
			       size_t longest);
