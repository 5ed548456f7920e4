/* The dynamic symbols of an ELF file, in memory that does not grow with their names. */
#include <inttypes.h>

#include "host/elf_parts.h"

#define MAX_NAMES_SIZE GIB
#define MAX_IMPORTS 1000000
#define LONGEST_NAME (4 * KIB)
#define NAMES_PER_READ (256 * KIB)
#define NAMES_READ_AT_ONCE MIB
#define VERSION_NUMBER_MASK 0x7fff

struct survey {
	const struct source *source;
	const struct host *host;
	struct window names;
	VEC(const char *) library_of_version;
	/* Names lie in no useful order, so exports are marked here and then read from front to
	 * back. */
	uint8_t *export_starts;
	struct arena arena;
};

static void survey_deinit(struct survey *survey)
{
	window_deinit(&survey->names);
	vec_deinit(&survey->library_of_version);
	free(survey->export_starts);
	arena_deinit(&survey->arena);
}

static struct reader name_at(struct survey *survey, uint64_t index)
{
	return elf_table_string(&survey->names, survey->host->dynamic.names.offset, index);
}

static bool is_big_endian(const struct survey *survey)
{
	return elf_getident(survey->host->elf.elf, NULL)[EI_DATA] == ELFDATA2MSB;
}

static uint32_t word_at(const struct survey *survey, struct reader bytes, uint64_t at, size_t size)
{
	uint64_t value = reader_integer(bytes, at, size);

	return (uint32_t)(is_big_endian(survey) ? __builtin_bswap64(value) >> (64 - 8 * size) :
						  value);
}

#define NEED(field)                                                 \
	word_at(survey, bytes, at + offsetof(Elf64_Verneed, field), \
		sizeof((Elf64_Verneed){ 0 }.field))
#define AUX(field)                                                   \
	word_at(survey, bytes, aux + offsetof(Elf64_Vernaux, field), \
		sizeof((Elf64_Vernaux){ 0 }.field))

/* A chain of needed files, each with a chain of its versions. Both classes lay them out alike. */
static struct error *read_version_needs(struct survey *survey)
{
	SCOPED(window_deinit) struct window window = { .source = survey->source };
	struct span extent = survey->host->dynamic.version_needs;
	size_t budget = VERSION_NUMBER_MASK;
	struct reader bytes;

	TRY(window_view(&window, extent.offset, MIN(extent.size, MIB), &bytes));
	for (uint64_t at = 0; at < bytes.size && budget; at += NEED(vn_next), budget--) {
		const char *library = reader_copy(
			reader_slice(name_at(survey, NEED(vn_file)), 0, 255), &survey->arena);

		for (uint64_t aux = at + NEED(vn_aux); aux < bytes.size && budget > 1;
		     aux += AUX(vna_next), budget--) {
			size_t number = AUX(vna_other) & VERSION_NUMBER_MASK;

			while (survey->library_of_version.count <= number)
				(void)vec_push(&survey->library_of_version);
			survey->library_of_version.at[number] = library;
			if (!AUX(vna_next))
				break;
		}
		if (!NEED(vn_next))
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

static struct error *visit_imports(struct survey *survey, symbol_visitor *visit, void *context)
{
	const struct symbol_tables *tables = &survey->host->dynamic;
	Elf *elf = survey->host->elf.elf;
	SCOPED(elf_table_deinit) struct elf_table symbols = elf_table_of(
		elf, survey->source, ELF_T_SYM, tables->symbols.offset, tables->symbols.size);
	SCOPED(elf_table_deinit) struct elf_table versions = elf_table_of(
		elf, survey->source, ELF_T_HALF, tables->versions.offset, tables->versions.size);
	bool wide = gelf_getclass(elf) == ELFCLASS64;
	size_t import_count = 0;

	for (const void *record; (record = elf_table_next(&symbols));) {
		const GElf_Half *version = elf_table_next(&versions);
		size_t number = version ? *version & VERSION_NUMBER_MASK : 0;
		GElf_Sym symbol = widen(record, wide);

		if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL ||
		    symbol.st_name >= tables->names.size)
			continue;
		if (symbol.st_shndx != SHN_UNDEF) {
			if (survey->export_starts)
				survey->export_starts[symbol.st_name / 8] |=
					(uint8_t)(1U << symbol.st_name % 8);
			continue;
		}
		if (++import_count > MAX_IMPORTS)
			return error_new(ERROR_LIMIT, "more than %d imports", MAX_IMPORTS);
		if (GELF_ST_BIND(symbol.st_info) == STB_WEAK)
			continue;

		struct symbol import = { name_at(survey, symbol.st_name) };
		if (number < survey->library_of_version.count)
			import.library = survey->library_of_version.at[number];
		visit(context, &import);
	}
	TRY(TAKE(symbols.error));
	return TAKE(versions.error);
}

static struct error *visit_exports(struct survey *survey, symbol_visitor *visit, void *context)
{
	struct span names = survey->host->dynamic.names;
	struct reader bytes;

	for (uint64_t start = 0; start < names.size; start += NAMES_PER_READ) {
		uint64_t end = MIN(start + NAMES_PER_READ, names.size);

		TRY(window_view(&survey->names, names.offset + start,
				MIN(end + LONGEST_NAME, names.size) - start, &bytes));
		for (uint64_t byte = start / 8; byte * 8 < end; byte++) {
			for (unsigned bits = survey->export_starts[byte]; bits; bits &= bits - 1) {
				uint64_t at = byte * 8 + (unsigned)__builtin_ctz(bits) - start;

				visit(context,
				      &(struct symbol){
					      reader_string(reader_slice(bytes, at, LONGEST_NAME),
							    0),
					      true });
			}
		}
	}
	return NULL;
}

static struct error *visit_symbols(struct survey *survey, bool exports_too, symbol_visitor *visit,
				   void *context)
{
	struct span names = survey->host->dynamic.names;

	if (names.size > MAX_NAMES_SIZE ||
	    !range_fits(names.offset, names.size, survey->source->size))
		return error_new(ERROR_DAMAGED, "their names claim %" PRIu64 " bytes", names.size);
	if (exports_too)
		survey->export_starts = memory_zeroed(names.size / 8 + 1, 1);
	/* One read of a small table is cheaper than one for each import. */
	if (names.size <= NAMES_READ_AT_ONCE)
		TRY(window_peek(&survey->names, names.offset, names.size + LONGEST_NAME,
				&(struct reader){ 0 }));
	TRY(read_version_needs(survey));
	TRY(visit_imports(survey, visit, context));
	if (exports_too)
		TRY(visit_exports(survey, visit, context));
	return window_check(&survey->names);
}

struct error *host_visit_symbols(const struct source *source, const struct host *host,
				 bool exports_too, symbol_visitor *visit, void *context)
{
	SCOPED(survey_deinit) struct survey survey = { source, host, { .source = source } };

	if (!host->dynamic.symbols.size)
		return NULL;
	return error_at(visit_symbols(&survey, exports_too, visit, context), "dynamic symbols");
}
