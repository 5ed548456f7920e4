#include "base/elf.h"

#include <inttypes.h>
#include <pthread.h>

/* libelf allocates some 200 bytes for each. */
#define MAX_SECTIONS 1000000

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct error *elf_failure(const char *what)
{
	return error_new(ERROR_DAMAGED, "damaged %s: %s", what, elf_errmsg(-1));
}

static uint64_t field(struct reader bytes, bool big_endian, size_t at, size_t size)
{
	uint64_t value = reader_integer(bytes, at, size);

	return big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

#define FIELD(bytes, type, name)                                \
	(wide ? field(bytes, big, offsetof(Elf64_##type, name), \
		      sizeof((Elf64_##type){ 0 }.name)) :       \
		field(bytes, big, offsetof(Elf32_##type, name), sizeof((Elf32_##type){ 0 }.name)))

/* libelf takes a file whose section table is cut off for a sound one with no sections. */
static struct error *check_section_table(const struct source *source)
{
	SCOPED(window_deinit) struct window window = { .source = source };
	struct reader header, first;

	TRY(error_at(window_view(&window, 0, EI_NIDENT, &header), "ELF header"));
	bool wide = reader_u8(header, EI_CLASS) == ELFCLASS64;
	bool big = reader_u8(header, EI_DATA) == ELFDATA2MSB;
	size_t entry_size = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);

	TRY(error_at(
		window_view(&window, 0, wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), &header),
		"ELF header"));
	uint64_t offset = FIELD(header, Ehdr, e_shoff), count = FIELD(header, Ehdr, e_shnum);
	if (!offset)
		return NULL;
	if (!count) {
		TRY(error_at(window_view(&window, offset, entry_size, &first), "section table"));
		count = FIELD(first, Shdr, sh_size);
	}
	if (count > MAX_SECTIONS)
		return error_new(ERROR_LIMIT, "%" PRIu64 " sections; the limit is %d", count,
				 MAX_SECTIONS);
	if (!range_fits(offset, count * entry_size, source->size))
		return error_new(ERROR_TRUNCATED,
				 "cut short: the section table needs %" PRIu64
				 " bytes at offset 0x%" PRIx64 ", but the file has %" PRIu64
				 " in all",
				 count * entry_size, offset, source->size);
	return NULL;
}

struct error *elf_open(const struct source *source, Elf **ret)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_libelf);
	TRY(check_section_table(source));
	/* elf_memory() takes a writable pointer, but only reads through it here. */
	AUTO(elf_end) Elf *elf = source->fd < 0 ? elf_memory((char *)source->data, source->size) :
						  elf_begin(source->fd, ELF_C_READ, NULL);
	if (!elf)
		return elf_failure("ELF header");
	if (elf_kind(elf) != ELF_K_ELF)
		return error_new(ERROR_DAMAGED,
				 "damaged ELF header: unknown class, byte order or version");
	*ret = TAKE(elf);
	return NULL;
}
