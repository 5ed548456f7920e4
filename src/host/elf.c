#include <inttypes.h>

#include "host/elf_parts.h"

static const char *machine_name(const GElf_Ehdr *header)
{
	switch (header->e_machine) {
	case EM_X86_64:
		return "x86-64";
	case EM_AARCH64:
		return "aarch64";
	case EM_PPC64:
		return header->e_ident[EI_DATA] == ELFDATA2LSB ? "ppc64le" : "ppc64";
	case EM_386:
		return "x86";
	case EM_ARM:
		return "arm";
	default:
		return NULL;
	}
}

/* Sweeping costs a read of every byte, so it leaves out what compilers and linkers fill themselves.
 */
static bool can_hold_device_code(const GElf_Shdr *section, const char *name)
{
	static const char *const machine_made[] = {
		".debug",
		".zdebug",
		".gnu.debuglto",
		".gnu.lto",
		".eh_frame",
		".gcc_except_table",
		".got",
		".stab",
		".gdb_index",
		".gopclntab",
		".nvFatBinSegment",
		"__nv_module_id",
	};
	static const unsigned table_types[] = {
		SHT_SYMTAB,	  SHT_STRTAB,	SHT_RELA,	SHT_HASH,	 SHT_DYNAMIC,
		SHT_REL,	  SHT_DYNSYM,	SHT_INIT_ARRAY, SHT_FINI_ARRAY,	 SHT_GROUP,
		SHT_SYMTAB_SHNDX, SHT_GNU_HASH, SHT_GNU_verdef, SHT_GNU_verneed, SHT_GNU_versym,
	};

	if (section->sh_flags & SHF_COMPRESSED)
		return false;
	for (size_t i = 0; i < COUNT_OF(table_types); i++)
		if (section->sh_type == table_types[i])
			return false;
	for (size_t i = 0; i < COUNT_OF(machine_made); i++)
		if (starts_with(name, machine_made[i]))
			return false;
	return true;
}

static void note_section(struct elf_host *context, size_t index, const GElf_Shdr *section,
			 const char *name)
{
	struct host *host = context->host;
	enum region_kind kind = section->sh_flags & SHF_EXECINSTR ? REGION_CODE : REGION_DATA;
	struct span extent = { section->sh_offset, section->sh_size };

	if (same_text(name, ".nv_fatbin")) {
		kind = REGION_FATBIN;
		context->fatbin = index;
	} else if (same_text(name, "__nv_relfatbin")) {
		kind = REGION_RELOCATABLE;
		context->relocatable = index;
	} else if (same_text(name, "__nv_module_id")) {
		host->module_ids_offset = section->sh_offset;
		host->module_ids_size = section->sh_size;
	} else if (starts_with(name, ".nvFatBinSegment")) {
		context->wrappers[ends_with(name, "Alt")] = index;
	} else if (starts_with(name, ".gnu.lto_.symtab")) {
		context->lto_symbols = index;
	} else if (section->sh_type == SHT_SYMTAB) {
		context->symbols = index;
	} else if (section->sh_type == SHT_DYNSYM) {
		GElf_Shdr names;

		context->dynamic_symbols = index;
		host->dynamic.symbols = extent;
		if (gelf_getshdr(elf_getscn(context->elf, section->sh_link), &names))
			host->dynamic.names = (struct span){ names.sh_offset, names.sh_size };
	} else if (section->sh_type == SHT_GNU_versym) {
		host->dynamic.versions = extent;
	} else if (section->sh_type == SHT_GNU_verneed) {
		host->dynamic.version_needs = extent;
	} else if (section->sh_type == SHT_GNU_verdef) {
		host->dynamic.version_definitions = extent;
	} else if (same_text(name, ".note.cuda.fwd_compatibility")) {
		host->compat_note = extent;
	}
	host->managed_variables |= same_text(name, "__nv_managed_data__");

	bool is_cut =
		!range_fits(section->sh_offset, section->sh_size, context->file->source->size);
	if (kind < REGION_DATA || is_cut || can_hold_device_code(section, name))
		host_add_region(context->file, host, kind, name, section->sh_offset,
				section->sh_size);
}

/* Leaves @end at the end of the last section. */
static struct error *read_sections(struct elf_host *context, uint64_t *end)
{
	SCOPED(window_deinit) struct window window = { .source = context->file->source };
	GElf_Shdr names, section;
	size_t names_index;

	if (elf_getshdrstrndx(context->elf, &names_index) ||
	    !gelf_getshdr(elf_getscn(context->elf, names_index), &names))
		return elf_failure("section table");
	if (names.sh_type != SHT_STRTAB ||
	    !range_fits(names.sh_offset, names.sh_size, window.source->size))
		return error_new(
			ERROR_DAMAGED,
			"damaged section table: section %zu should hold the section names, and does not",
			names_index);
	for (Elf_Scn *handle = NULL; (handle = elf_nextscn(context->elf, handle));) {
		if (!gelf_getshdr(handle, &section))
			return elf_failure("section table");
		/* A file of debug information keeps every section's header, but not its bytes. */
		if (section.sh_type == SHT_NOBITS || section.sh_type == SHT_NULL)
			continue;
		if (section.sh_name >= names.sh_size)
			return error_new(
				ERROR_DAMAGED,
				"damaged section table: the name of section %zu lies outside the names",
				elf_ndxscn(handle));

		struct reader name =
			reader_slice(elf_table_string(&window, names.sh_offset, section.sh_name,
						      LONGEST_ELF_NAME),
				     0, 80);
		note_section(context, elf_ndxscn(handle), &section,
			     label_printf("%.*s", (int)name.size, (const char *)name.data).text);
		if (range_fits(section.sh_offset, section.sh_size, window.source->size))
			*end = MAX(*end, section.sh_offset + section.sh_size);
	}
	return error_at(window_check(&window), "section names");
}

/* With no section table, only the segments can show that a file is cut. */
static struct error *check_segments(const struct elf_host *context)
{
	uint64_t file_size = context->file->source->size;
	GElf_Phdr segment;

	if (!context->header.e_phnum)
		return error_new(ERROR_DAMAGED,
				 "damaged ELF header: it names neither sections nor segments");
	for (int i = 0; i < context->header.e_phnum; i++) {
		if (!gelf_getphdr(context->elf, i, &segment))
			return elf_failure("program header");
		if (segment.p_filesz && !range_fits(segment.p_offset, segment.p_filesz, file_size))
			return error_new(ERROR_TRUNCATED,
					 "cut short: segment %d needs %" PRIu64
					 " bytes at offset 0x%" PRIx64 ", but the file has %" PRIu64
					 " in all",
					 i, segment.p_filesz, segment.p_offset, file_size);
	}
	return NULL;
}

/* Fills in regions only if the section table is sound. */
static struct error *read_layout(struct elf_host *context)
{
	struct file *file = context->file;
	size_t count;

	TRY(elf_open(file->source, &context->host->elf));
	context->elf = context->host->elf.elf;
	if (!gelf_getehdr(context->elf, &context->header) || elf_getshdrnum(context->elf, &count))
		return elf_failure("ELF header");
	file->machine = machine_name(&context->header);
	file->linked = context->header.e_type != ET_REL;
	if (count <= 1) {
		host_add_region(file, context->host, REGION_DATA, NULL, 0, file->source->size);
		return check_segments(context);
	}

	uint64_t end = context->host->elf.section_table_end;
	TRY(read_sections(context, &end));
	/* Self-extracting programs append their payload. */
	context->host->appended = (struct span){ end, file->source->size - end };
	host_add_region(file, context->host, REGION_DATA, NULL, end, file->source->size - end);
	return NULL;
}

/* Under gcc -flto, a container is assembly text within the compiler's own format until the link. */
static struct error *check_host_lto(const struct elf_host *context)
{
	SCOPED(window_deinit) struct window window = { .source = context->file->source };
	struct reader symbols;
	GElf_Shdr section;

	if (!context->lto_symbols || context->fatbin || context->relocatable ||
	    !gelf_getshdr(elf_getscn(context->elf, context->lto_symbols), &section))
		return NULL;
	TRY(window_peek(&window, section.sh_offset, MIN(section.sh_size, 16 * MIB), &symbols));
	if (reader_find_literal(symbols, 0, "__cudaRegister") == NOT_FOUND)
		return NULL;
	return error_new(
		ERROR_UNSUPPORTED,
		"its device code is inside gcc's -flto data; scan the linked file, or add -ffat-lto-objects");
}

void host_read_elf(struct file *file, struct host *ret)
{
	struct elf_host context = { .file = file, .host = ret };

	if (file_add_problem(file, read_layout(&context))) {
		ret->regions.count = 0;
		host_add_region(file, ret, REGION_DATA, NULL, 0, file->source->size);
	} else {
		file_add_problem(file, check_host_lto(&context));
		if (file->linked)
			file_add_problem(
				file, elf_read_linkage(context.elf, file->source, &ret->linkage));
		if ((context.fatbin || context.relocatable || context.wrappers[0]) &&
		    gelf_getclass(context.elf) == ELFCLASS64)
			file_add_problem(file, elf_read_registration(&context));
	}
	host_finish(file, ret);
}
