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

/* Where the header says that its two tables are. */
struct layout {
	bool wide, big;
	uint64_t header_size;
	uint64_t segments_at, segments_size;
	uint64_t sections_at, sections_size;
};

/* libelf takes a file whose section table is cut off for a sound one with no sections. */
static struct error *read_layout(const struct source *source, struct layout *ret)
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
	*ret = (struct layout){ .wide = wide, .big = big, .header_size = header.size };
	ret->segments_at = FIELD(header, Ehdr, e_phoff);
	/* libelf reports a table of segments that does not fit, to whoever asks for it. */
	ret->segments_size =
		FIELD(header, Ehdr, e_phnum) * (wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	if (!ret->segments_at || !range_fits(ret->segments_at, ret->segments_size, source->size))
		ret->segments_size = 0;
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
	ret->sections_at = offset;
	ret->sections_size = count * entry_size;
	return NULL;
}

static void set_offset(uint8_t *header, const struct layout *layout, size_t at, uint64_t value)
{
	size_t size = layout->wide ? sizeof(Elf64_Off) : sizeof(Elf32_Off);

	for (size_t i = 0; i < size; i++)
		header[at + (layout->big ? size - 1 - i : i)] = (uint8_t)(value >> 8 * i);
}

/* libelf cannot start within a file, as a member of an archive does. So it gets a small ELF file of
 * the header and the two tables, one after the other. */
static struct error *gather_headers(const struct source *source, const struct layout *layout,
				    uint8_t **ret, size_t *ret_size)
{
	uint64_t sections_at = layout->header_size + layout->segments_size;
	size_t capacity = 0;

	*ret_size = sections_at + layout->sections_size;
	TRY(buffer_reserve(ret, &capacity, *ret_size));
	TRY(source_read(source, 0, layout->header_size, *ret));
	if (layout->segments_size)
		TRY(source_read(source, layout->segments_at, layout->segments_size,
				*ret + layout->header_size));
	TRY(source_read(source, layout->sections_at, layout->sections_size, *ret + sections_at));
	set_offset(*ret, layout,
		   layout->wide ? offsetof(Elf64_Ehdr, e_phoff) : offsetof(Elf32_Ehdr, e_phoff),
		   layout->segments_size ? layout->header_size : 0);
	set_offset(*ret, layout,
		   layout->wide ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff),
		   layout->sections_size ? sections_at : 0);
	return NULL;
}

struct error *elf_open(const struct source *source, struct elf_file *ret)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct layout layout = { 0 };
	size_t size = source->size;

	pthread_once(&once, start_libelf);
	*ret = (struct elf_file){ 0 };
	TRY(read_layout(source, &layout));
	ret->section_table_end = layout.sections_at + layout.sections_size;
	if (source->fd >= 0)
		TRY(gather_headers(source, &layout, &ret->headers, &size));
	/* elf_memory() takes a writable pointer, but only reads through it here. */
	ret->elf = elf_memory((char *)(ret->headers ? ret->headers : source->data), size);
	if (!ret->elf)
		return elf_failure("ELF header");
	if (elf_kind(ret->elf) != ELF_K_ELF)
		return error_new(ERROR_DAMAGED,
				 "damaged ELF header: unknown class, byte order or version");
	return NULL;
}

void elf_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->headers);
	*file = (struct elf_file){ 0 };
}
