/* Windows executables, libraries and objects, by Microsoft's PE format specification. Section names
 * are cut to 8 bytes. */
#include <inttypes.h>
#include <stdio.h>

#include "host/host.h"

#define DOS_POINTER_AT 0x3c
#define COFF_HEADER_SIZE 24 /* with the signature */
#define SECTION_HEADER_SIZE 40
#define SECTION_IS_CODE 0x20000000
#define MAGIC_PE32_PLUS 0x20b

enum directory { DIRECTORY_IMPORTS = 1, DIRECTORY_DELAYED_IMPORTS = 13 };

struct pe_section {
	char name[9];
	uint32_t address, size, offset, raw_size, flags;
};

struct pe {
	struct file *file;
	struct host *host;
	struct window window;
	bool wide;
	uint64_t image_base;
	uint32_t directories[16];
	VEC(struct pe_section) sections;
};

/* Where an object keeps its tables. /bigobj has a longer header, and longer symbols. */
struct object_layout {
	unsigned machine;
	uint64_t sections_at, section_count, strings_at;
};

static const char *machine_name(unsigned machine)
{
	switch (machine) {
	case 0x8664:
		return "x86-64";
	case 0xaa64:
		return "aarch64";
	case 0x14c:
		return "x86";
	default:
		return NULL;
	}
}

/* An object has no magic number, so its header must make sense; if not, there are no sections. */
static struct object_layout object_layout(struct reader head)
{
	bool big = reader_has_literal(head, 0, "\0\0\xff\xff\2\0") &&
		   reader_has_literal(head, 12, "\xc7\xa1\xba\xd1");
	uint64_t symbols_at = reader_u32(head, big ? 48 : 8),
		 symbol_count = reader_u32(head, big ? 52 : 12);
	struct object_layout layout = {
		.machine = reader_u16(head, big ? 6 : 0),
		.sections_at = big ? 56 : 20,
		.section_count = big ? reader_u32(head, 44) : reader_u16(head, 2),
		.strings_at = symbols_at + symbol_count * (big ? 20 : 18),
	};

	if (!machine_name(layout.machine) || (!big && reader_u16(head, 16)) || !symbol_count ||
	    symbols_at < layout.sections_at + layout.section_count * SECTION_HEADER_SIZE ||
	    (head.size > layout.sections_at && !strchr("./_", reader_u8(head, layout.sections_at))))
		layout.section_count = 0;
	return layout;
}

bool host_pe_matches(struct reader head)
{
	uint32_t at = reader_u32(head, DOS_POINTER_AT);

	if (object_layout(head).section_count)
		return true;
	/* Text can start with "MZ" too, and DOS programs have no signature. */
	return reader_has_literal(head, 0, "MZ") && (reader_has_literal(head, at, "PE\0\0") ||
						     (at && at < 64 * KIB && at + 4 > head.size) ||
						     reader_has_literal(head, 2, "\x90\0"));
}

/* 0 if no section's bytes hold the address. */
static uint64_t offset_of(const struct pe *pe, uint64_t address)
{
	vec_each(section, &pe->sections)
		if (address >= section->address && address - section->address < section->size)
			return section->offset + (address - section->address);
	return 0;
}

static struct error *read_section_table(struct pe *pe, uint64_t offset, size_t count)
{
	struct reader table;

	/* The first is the limit of Windows' own loader. */
	size_t limit = pe->file->linked ? 96 : 1000000;
	if (count > limit)
		return error_new(ERROR_DAMAGED,
				 "PE header: %zu sections, where there can be at most %zu", count,
				 limit);
	TRY(error_at(window_view(&pe->window, offset, count * SECTION_HEADER_SIZE, &table),
		     "section table"));
	for (size_t i = 0; i < count; i++) {
		struct reader fields =
			reader_slice(table, i * SECTION_HEADER_SIZE, SECTION_HEADER_SIZE);
		struct pe_section *section = vec_push(&pe->sections);
		uint32_t virtual_size = reader_u32(fields, 8);

		memcpy(section->name, fields.data, 8);
		section->address = reader_u32(fields, 12);
		section->raw_size = reader_u32(fields, 16);
		section->size =
			virtual_size ? MIN(virtual_size, section->raw_size) : section->raw_size;
		section->offset = reader_u32(fields, 20);
		/* An object's .bss has a size but no bytes. */
		if (!section->offset)
			section->size = section->raw_size = 0;
		section->flags = reader_u32(fields, 36);
	}
	return NULL;
}

/* A long section name is "/OFFSET" into the strings, which end the file. */
static struct error *read_object_headers(struct pe *pe, struct object_layout layout)
{
	struct reader bytes;

	pe->file->linked = false;
	pe->file->machine = machine_name(layout.machine);
	TRY(read_section_table(pe, layout.sections_at, layout.section_count));
	TRY(error_at(window_view(&pe->window, layout.strings_at, 4, &bytes), "string table"));
	if (!range_fits(layout.strings_at, reader_u32(bytes, 0), pe->file->source->size))
		return error_new(ERROR_TRUNCATED,
				 "cut short: the file ends within its string table");
	vec_each(section, &pe->sections) {
		const char *name = section->name;
		unsigned at;

		if (!skip_prefix(&name, "/") || !skip_number(&name, &at))
			continue;
		TRY(window_peek(&pe->window, layout.strings_at + at, 8, &bytes));
		snprintf(section->name, sizeof(section->name), "%.*s", (int)bytes.size,
			 (const char *)bytes.data);
	}
	return NULL;
}

static struct error *read_headers(struct pe *pe)
{
	struct reader bytes;

	TRY(window_peek(&pe->window, 0, DOS_POINTER_AT + 4, &bytes));
	if (object_layout(bytes).section_count)
		return read_object_headers(pe, object_layout(bytes));
	TRY(error_at(window_view(&pe->window, 0, DOS_POINTER_AT + 4, &bytes), "PE header"));
	uint64_t at = reader_u32(bytes, DOS_POINTER_AT);
	TRY(error_at(window_view(&pe->window, at, COFF_HEADER_SIZE, &bytes), "PE header"));
	if (!reader_has_literal(bytes, 0, "PE\0\0"))
		return error_new(ERROR_DAMAGED,
				 "expected a PE signature at offset 0x%" PRIx64 ", found 0x%08x",
				 at, reader_u32(bytes, 0));

	unsigned machine = reader_u16(bytes, 4), count = reader_u16(bytes, 6),
		 optional_size = reader_u16(bytes, 20);
	pe->file->machine = machine_name(machine);
	TRY(error_at(window_view(&pe->window, at + COFF_HEADER_SIZE, optional_size, &bytes),
		     "PE header"));
	pe->wide = reader_u16(bytes, 0) == MAGIC_PE32_PLUS;
	pe->image_base = pe->wide ? reader_u64(bytes, 24) : reader_u32(bytes, 28);

	struct reader directories = reader_from(bytes, pe->wide ? 112 : 96);
	for (size_t i = 0; i < COUNT_OF(pe->directories); i++)
		pe->directories[i] = reader_u32(directories, i * 8);
	return read_section_table(pe, at + COFF_HEADER_SIZE + optional_size, count);
}

static struct error *read_wrappers(struct pe *pe, const struct pe_section *section)
{
	struct reader bytes;

	TRY(error_at(window_view(&pe->window, section->offset,
				 MIN(section->size, MAX_IMAGES_PER_FILE * 32), &bytes),
		     "wrappers"));
	/* The linker may pad between them. */
	for (size_t at = 0; at + 12 <= bytes.size && pe->host->wrappers.count < MAX_IMAGES_PER_FILE;
	     at += 4) {
		if (reader_u32(bytes, at) != WRAPPER_MAGIC)
			continue;

		uint64_t address = reader_integer(bytes, at + 8, pe->wide ? 8 : 4);
		*vec_push(&pe->host->wrappers) =
			(struct wrapper){ offset_of(pe, address - pe->image_base),
					  reader_u32(bytes, at + 4) };
	}
	return NULL;
}

static enum region_kind region_kind_of(const struct pe_section *section)
{
	if (same_text(section->name, ".nv_fatb"))
		return REGION_FATBIN;
	if (same_text(section->name, "__nv_rel"))
		return REGION_RELOCATABLE;
	return section->flags & SECTION_IS_CODE ? REGION_CODE : REGION_DATA;
}

static void note_section(struct pe *pe, const struct pe_section *section)
{
	const char *name = section->name;
	bool is_cut = section->raw_size &&
		      !range_fits(section->offset, section->raw_size, pe->file->source->size);
	bool machine_made = same_text(name, ".pdata") || same_text(name, ".reloc") ||
			    starts_with(name, ".debug");

	if (is_cut || !machine_made)
		host_add_region(pe->file, pe->host, region_kind_of(section), name, section->offset,
				is_cut ? section->raw_size : section->size);
	if (is_cut)
		return;
	if (same_text(name, ".nvFatBi") && pe->file->linked)
		file_add_problem(pe->file, read_wrappers(pe, section));
	if (same_text(name, "__nv_mod")) {
		pe->host->module_ids_offset = section->offset;
		pe->host->module_ids_size = section->size;
	}
	pe->host->managed_variables |= same_text(name, "__nv_man");
}

static struct error *read_imports(struct pe *pe, enum directory directory, size_t entry_size,
				  size_t name_at)
{
	struct linkage_info *linkage = &pe->host->linkage;
	struct reader bytes;

	for (uint64_t at = offset_of(pe, pe->directories[directory]);
	     pe->directories[directory] && at; at += entry_size) {
		TRY(window_view(&pe->window, at, entry_size, &bytes));

		uint64_t name =
			reader_u32(bytes, name_at) ? offset_of(pe, reader_u32(bytes, name_at)) : 0;
		if (!name)
			break;
		if (linkage->needed.count == MAX_NEEDED_LIBRARIES)
			return error_new(ERROR_LIMIT, "it needs more than %d libraries",
					 MAX_NEEDED_LIBRARIES);
		TRY(window_peek(&pe->window, name, 256, &bytes));
		*vec_push(&linkage->needed) = reader_copy(reader_string(bytes, 0), &linkage->arena);
	}
	return NULL;
}

void host_read_pe(struct file *file, struct host *ret)
{
	struct pe pe = { .file = file, .host = ret, .window = { .source = file->source } };
	uint64_t end = 0;

	file->linked = true;
	if (!file_add_problem(file, read_headers(&pe))) {
		vec_each(section, &pe.sections) {
			note_section(&pe, section);
			end = MAX(end, (uint64_t)section->offset + section->raw_size);
		}
		file_add_problem(file,
				 error_at(read_imports(&pe, DIRECTORY_IMPORTS, 20, 12), "imports"));
		file_add_problem(file, error_at(read_imports(&pe, DIRECTORY_DELAYED_IMPORTS, 32, 4),
						"delayed imports"));
	}
	if (end < file->source->size) {
		host_add_region(file, ret, REGION_DATA, NULL, end, file->source->size - end);
		if (file->linked && end)
			ret->appended = (struct span){ end, file->source->size - end };
	}
	vec_deinit(&pe.sections);
	window_deinit(&pe.window);
	host_finish(file, ret);
}
