/* The dynamic symbols of an ELF file, in memory that does not grow with their names. */
#include <inttypes.h>

#include "host/elf_parts.h"

#define MAX_NAMES_SIZE GIB
#define MAX_IMPORTS 1000000
#define NAMES_PER_READ (256 * KIB)
#define NAMES_READ_AT_ONCE MIB
#define VERSION_NUMBER_MASK 0x7fff
#define VERSION_IS_HIDDEN 0x8000

struct export_entry {
	uint32_t name_at;
	uint16_t version;
};

struct symbol_reader {
	struct file *file;
	const struct host *host;
	const struct symbol_visitor *visitor;
	struct window names;
	VEC(struct version_need)
	versions; /* by their number; one that the file defines has no library */
	/* Names lie in no useful order, so exports are listed here and then read from front to
	 * back. */
	VEC(struct export_entry) exports;
};

static void symbol_reader_deinit(struct symbol_reader *reader)
{
	window_deinit(&reader->names);
	vec_deinit(&reader->versions);
	vec_deinit(&reader->exports);
}

static struct reader name_at(struct symbol_reader *reader, uint64_t index)
{
	return elf_table_string(&reader->names, reader->host->dynamic.names.offset, index,
				LONGEST_ELF_NAME);
}

static const char *copy_short_name(struct symbol_reader *reader, uint64_t index)
{
	return reader_copy(reader_slice(name_at(reader, index), 0, 255), &reader->file->arena);
}

static void number_version(struct symbol_reader *reader, size_t number, struct version_need version)
{
	number &= VERSION_NUMBER_MASK;
	while (reader->versions.count <= number)
		(void)vec_push(&reader->versions);
	reader->versions.at[number] = version;
}

static struct version_need version_numbered(const struct symbol_reader *reader, size_t number)
{
	number &= VERSION_NUMBER_MASK;
	return number < reader->versions.count ? reader->versions.at[number] :
						 (struct version_need){ 0 };
}

static bool is_big_endian(const struct symbol_reader *reader)
{
	return elf_getident(reader->host->elf.elf, NULL)[EI_DATA] == ELFDATA2MSB;
}

static uint32_t word_at(const struct symbol_reader *reader, struct reader bytes, uint64_t at,
			size_t size)
{
	uint64_t value = reader_integer(bytes, at, size);

	return (uint32_t)(is_big_endian(reader) ? __builtin_bswap64(value) >> (64 - 8 * size) :
						  value);
}

/* Both classes lay the tables of versions out alike. */
#define FIELD(type, at, field) \
	word_at(reader, bytes, (at) + offsetof(type, field), sizeof((type){ 0 }.field))
#define NEED(field) FIELD(Elf64_Verneed, at, field)
#define AUX(field) FIELD(Elf64_Vernaux, aux, field)
#define DEFINITION(field) FIELD(Elf64_Verdef, at, field)

/* A chain of needed files, each with a chain of its versions. */
static struct error *read_version_needs(struct symbol_reader *reader)
{
	SCOPED(window_deinit) struct window window = { .source = reader->file->source };
	struct span extent = reader->host->dynamic.version_needs;
	size_t budget = VERSION_NUMBER_MASK;
	struct reader bytes;

	TRY(window_view(&window, extent.offset, MIN(extent.size, MIB), &bytes));
	for (uint64_t at = 0; at < bytes.size && budget; at += NEED(vn_next), budget--) {
		const char *library = copy_short_name(reader, NEED(vn_file));

		for (uint64_t aux = at + NEED(vn_aux); aux < bytes.size && budget > 1;
		     aux += AUX(vna_next), budget--) {
			struct version_need need = { library,
						     copy_short_name(reader, AUX(vna_name)) };

			number_version(reader, AUX(vna_other), need);
			if (!(AUX(vna_flags) & VER_FLG_WEAK))
				*vec_push(&reader->file->links.version_needs) = need;
			if (!AUX(vna_next))
				break;
		}
		if (!NEED(vn_next))
			break;
	}
	return NULL;
}

/* The base definition only names the file, and its symbols have no version. */
static struct error *read_version_definitions(struct symbol_reader *reader)
{
	SCOPED(window_deinit) struct window window = { .source = reader->file->source };
	struct span extent = reader->host->dynamic.version_definitions;
	size_t budget = VERSION_NUMBER_MASK;
	struct reader bytes;

	TRY(window_view(&window, extent.offset, MIN(extent.size, MIB), &bytes));
	for (uint64_t at = 0; at < bytes.size && budget; at += DEFINITION(vd_next), budget--) {
		const char *name = copy_short_name(
			reader, FIELD(Elf64_Verdaux, at + DEFINITION(vd_aux), vda_name));

		*vec_push(&reader->file->links.versions) = name;
		if (!(DEFINITION(vd_flags) & VER_FLG_BASE))
			number_version(reader, DEFINITION(vd_ndx),
				       (struct version_need){ NULL, name });
		if (!DEFINITION(vd_next))
			break;
	}
	return NULL;
}

static GElf_Sym widen(const void *record, bool wide)
{
	const Elf32_Sym *narrow = record;

	if (wide)
		return *(const Elf64_Sym *)record;
	return (GElf_Sym){ .st_name = narrow->st_name,
			   .st_info = narrow->st_info,
			   .st_shndx = narrow->st_shndx };
}

static struct error *visit_imports(struct symbol_reader *reader, bool lists_exports)
{
	const struct symbol_tables *tables = &reader->host->dynamic;
	const struct source *source = reader->file->source;
	Elf *elf = reader->host->elf.elf;
	SCOPED(elf_table_deinit) struct elf_table symbols =
		elf_table_of(elf, source, ELF_T_SYM, tables->symbols.offset, tables->symbols.size);
	SCOPED(elf_table_deinit) struct elf_table versions = elf_table_of(
		elf, source, ELF_T_HALF, tables->versions.offset, tables->versions.size);
	bool wide = gelf_getclass(elf) == ELFCLASS64;
	size_t import_count = 0;

	for (const void *record; (record = elf_table_next(&symbols));) {
		const GElf_Half *version = elf_table_next(&versions);
		uint16_t number = version ? *version : 0;
		GElf_Sym symbol = widen(record, wide);

		if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL ||
		    symbol.st_name >= tables->names.size)
			continue;
		if (symbol.st_shndx != SHN_UNDEF) {
			if (lists_exports)
				*vec_push(&reader->exports) =
					(struct export_entry){ symbol.st_name, number };
			continue;
		}
		if (++import_count > MAX_IMPORTS)
			return error_new(ERROR_LIMIT, "more than %d imports", MAX_IMPORTS);
		if (GELF_ST_BIND(symbol.st_info) == STB_WEAK)
			continue;

		struct version_need need = version_numbered(reader, number);
		struct symbol import = { name_at(reader, symbol.st_name),
					 .is_data = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT ||
						    GELF_ST_TYPE(symbol.st_info) == STT_TLS,
					 .version = need.library ? need.version : NULL,
					 .library = need.library };
		reader->visitor->visit(reader->visitor->context, &import);
	}
	TRY(TAKE(symbols.error));
	return TAKE(versions.error);
}

/* A counting sort, since libtorch has 100,000 exports and its names a few dozen stretches. */
static void sort_by_stretch(struct symbol_reader *reader)
{
	size_t count = reader->host->dynamic.names.size / NAMES_PER_READ + 1;
	AUTO(free) size_t *starts = memory_zeroed(count + 1, sizeof(*starts));
	struct export_entry *sorted = memory_zeroed(reader->exports.capacity, sizeof(*sorted));

	vec_each(entry, &reader->exports)
		starts[MIN(entry->name_at / NAMES_PER_READ, count - 1) + 1]++;
	for (size_t i = 1; i < count; i++)
		starts[i] += starts[i - 1];
	vec_each(entry, &reader->exports)
		sorted[starts[MIN(entry->name_at / NAMES_PER_READ, count - 1)]++] = *entry;
	free(reader->exports.at);
	reader->exports.at = sorted;
}

static struct error *visit_exports(struct symbol_reader *reader)
{
	struct span names = reader->host->dynamic.names;
	uint64_t start = 0, end = 0;
	struct reader bytes = { 0 };

	if (names.size > NAMES_PER_READ)
		sort_by_stretch(reader);
	vec_each(entry, &reader->exports) {
		if (entry->name_at >= end) {
			start = entry->name_at / NAMES_PER_READ * NAMES_PER_READ;
			end = start + NAMES_PER_READ;
			TRY(window_view(&reader->names, names.offset + start,
					MIN(end + LONGEST_ELF_NAME, names.size) - start, &bytes));
		}

		struct symbol symbol = {
			reader_string(reader_slice(bytes, entry->name_at - start, LONGEST_ELF_NAME),
				      0),
			.is_defined = true,
			.version = version_numbered(reader, entry->version).version,
			.is_hidden = entry->version & VERSION_IS_HIDDEN,
		};
		reader->visitor->visit(reader->visitor->context, &symbol);
	}
	return NULL;
}

static struct error *visit_symbols(struct symbol_reader *reader)
{
	struct span names = reader->host->dynamic.names;

	if (names.size > MAX_NAMES_SIZE ||
	    !range_fits(names.offset, names.size, reader->file->source->size))
		return error_new(ERROR_DAMAGED, "their names claim %" PRIu64 " bytes", names.size);
	/* One read of a small table is cheaper than one for each import. */
	if (names.size <= NAMES_READ_AT_ONCE)
		TRY(window_peek(&reader->names, names.offset, names.size + LONGEST_ELF_NAME,
				&(struct reader){ 0 }));
	TRY(read_version_needs(reader));
	TRY(read_version_definitions(reader));
	TRY(visit_imports(reader, reader->visitor->wants_exports(reader->visitor->context)));
	TRY(visit_exports(reader));
	return window_check(&reader->names);
}

struct error *host_visit_symbols(struct file *file, const struct host *host,
				 const struct symbol_visitor *visitor)
{
	SCOPED(symbol_reader_deinit) struct symbol_reader reader = {
		file, host, visitor, { .source = file->source }
	};
	struct error *error = visit_symbols(&reader);

	vec_freeze(&file->links.version_needs, &file->arena);
	vec_freeze(&file->links.versions, &file->arena);
	return error_at(error, "dynamic symbols");
}
