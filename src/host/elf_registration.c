/* What an ELF file's host code says about its containers: their wrappers, and their source files.
 */
#include "host/elf_parts.h"

#define LINK_SYMBOL "__cudaRegisterLinkedBinary"
/* A linked file has a few dozen, and each wrapper costs a search among them. */
#define MAX_LINKED_SECTIONS 256

/* All zeros for section 0, and for one that cannot be read. */
static GElf_Shdr section_at(const struct elf_host *context, size_t index)
{
	GElf_Shdr section;

	return index && gelf_getshdr(elf_getscn(context->elf, index), &section) ? section :
										  (GElf_Shdr){ 0 };
}

static struct elf_table table_of(const struct elf_host *context, const GElf_Shdr *section,
				 Elf_Type type)
{
	return elf_table_of(context->elf, context->file->source, type, section->sh_offset,
			    section->sh_size);
}

/*
 * A container's address as a file offset; 0 if no section holds it.
 * In an object, addresses count from the start of section @index.
 */
static uint64_t container_offset(const struct elf_host *context, size_t index, uint64_t address)
{
	const size_t candidates[] = { context->fatbin, context->relocatable };

	for (size_t i = 0; i < COUNT_OF(candidates); i++) {
		GElf_Shdr section = section_at(context, candidates[i]);

		if ((context->file->linked || index == candidates[i]) &&
		    address >= section.sh_addr && address - section.sh_addr < section.sh_size)
			return section.sh_offset + (address - section.sh_addr);
	}
	/* A linker script can merge them into another section. */
	for (Elf_Scn *handle = NULL;
	     context->file->linked && address && (handle = elf_nextscn(context->elf, handle));) {
		GElf_Shdr section;

		if (gelf_getshdr(handle, &section) && section.sh_type == SHT_PROGBITS &&
		    section.sh_flags & SHF_ALLOC && address - section.sh_addr < section.sh_size)
			return section.sh_offset + (address - section.sh_addr);
		if (elf_ndxscn(handle) == MAX_LINKED_SECTIONS)
			break;
	}
	return 0;
}

static struct error *relocation_target(const struct elf_host *context, const GElf_Shdr *relocations,
				       const Elf64_Rela *relocation, uint64_t *ret)
{
	GElf_Shdr symbols = section_at(context, relocations->sh_link);
	uint64_t number = ELF64_R_SYM(relocation->r_info);
	SCOPED(elf_table_deinit) struct elf_table table =
		elf_table_of(context->elf, context->file->source, ELF_T_SYM,
			     symbols.sh_offset + number * sizeof(Elf64_Sym), sizeof(Elf64_Sym));
	const Elf64_Sym *symbol = number ? elf_table_next(&table) : NULL;

	*ret = container_offset(context, symbol ? symbol->st_shndx : 0,
				(symbol ? symbol->st_value : 0) + (uint64_t)relocation->r_addend);
	return error_at(TAKE(table.error), "relocations");
}

/* GNU ld writes each pointer in place as well; in objects and after lld, only relocations have
 * them. */
static struct error *apply_relocations(const struct elf_host *context, size_t index,
				       struct wrapper *wrappers, size_t count)
{
	uint64_t base = section_at(context, index).sh_addr, budget = context->file->source->size;
	GElf_Shdr section;

	for (Elf_Scn *handle = NULL; (handle = elf_nextscn(context->elf, handle));) {
		if (!gelf_getshdr(handle, &section) || section.sh_type != SHT_RELA ||
		    section.sh_size > budget ||
		    (context->file->linked ? !(section.sh_flags & SHF_ALLOC) :
					     section.sh_info != index))
			continue;
		budget -= section.sh_size;

		SCOPED(elf_table_deinit) struct elf_table table =
			table_of(context, &section, ELF_T_RELA);
		for (const Elf64_Rela *relocation; (relocation = elf_table_next(&table));) {
			uint64_t at = relocation->r_offset - base;

			if (at / WRAPPER_SIZE < count && at % WRAPPER_SIZE == 8)
				TRY(relocation_target(
					context, &section, relocation,
					&wrappers[at / WRAPPER_SIZE].container_offset));
		}
		TRY(error_at(TAKE(table.error), "relocations"));
	}
	return NULL;
}

static struct error *read_wrappers(const struct elf_host *context, size_t index)
{
	SCOPED(window_deinit) struct window window = { .source = context->file->source };
	GElf_Shdr section = section_at(context, index);
	size_t count = MIN(section.sh_size / WRAPPER_SIZE, MAX_IMAGES_PER_FILE),
	       first = context->host->wrappers.count;
	bool unresolved = false;
	struct reader bytes;

	TRY(error_at(window_view(&window, section.sh_offset, count * WRAPPER_SIZE, &bytes),
		     "wrappers"));
	for (size_t i = 0; i < count; i++) {
		struct reader fields = reader_slice(bytes, i * WRAPPER_SIZE, WRAPPER_SIZE);
		struct wrapper *wrapper = vec_push(&context->host->wrappers);

		if (reader_u32(fields, 0) != WRAPPER_MAGIC)
			continue;
		wrapper->version = reader_u32(fields, 4);
		wrapper->container_offset = container_offset(context, 0, reader_u64(fields, 8));
		unresolved |= !reader_u64(fields, 8) || !context->file->linked;
	}
	return unresolved ? apply_relocations(context, index, context->host->wrappers.at + first,
					      count) :
			    NULL;
}

/* nvcc compiles NAME.cu through "tmpxft_PID_N-N_NAME[.compute_N].cudafe1.cpp", and so loses the
 * extension. */
static const char *source_name(struct reader symbol, struct arena *arena)
{
	size_t end = reader_find_literal(symbol, 0, ".cudafe1."), start = 0;

	if (end == NOT_FOUND)
		return NULL;
	end = MIN(end, reader_find_literal(symbol, 0, ".compute_"));
	for (int i = 0; i < 3 && reader_has_literal(symbol, 0, "tmpxft_") && start < end; i++)
		start = MIN(reader_find_literal(symbol, start, "_"), end) + 1;
	if (start >= end)
		return NULL;

	struct reader stem = reader_slice(symbol, start, MIN(end - start, 255));
	return arena_printf(arena, "%.*s.cu", (int)stem.size, (const char *)stem.data);
}

/* Local symbols follow the STT_FILE of their unit, and one of them marks the unit's container. */
static struct error *read_units(const struct elf_host *context)
{
	SCOPED(window_deinit) struct window window = { .source = context->file->source };
	GElf_Shdr section = section_at(context, context->symbols);
	uint64_t names = section_at(context, section.sh_link).sh_offset, unit_name = 0;

	section.sh_size = MIN(section.sh_size, section.sh_info * sizeof(Elf64_Sym));

	SCOPED(elf_table_deinit) struct elf_table table = table_of(context, &section, ELF_T_SYM);
	for (const Elf64_Sym *symbol; (symbol = elf_table_next(&table)) &&
				      context->host->units.count < MAX_IMAGES_PER_FILE;) {
		size_t index = symbol->st_shndx;

		if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE)
			unit_name = symbol->st_name;
		if (!unit_name || !index ||
		    (index != context->fatbin && index != context->relocatable) ||
		    ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
			continue;

		const char *source =
			source_name(elf_table_string(&window, names, unit_name, LONGEST_ELF_NAME),
				    &context->file->arena);
		if (source)
			*vec_push(&context->host->units) = (struct source_unit){
				container_offset(context, index, symbol->st_value), source
			};
	}
	return error_at(table.error ? TAKE(table.error) : window_check(&window), "symbol table");
}

/* A shared object links without its device link, and is left wanting a symbol that the link
 * defines. */
static struct error *find_missing_link(const struct elf_host *context)
{
	SCOPED(window_deinit) struct window window = { .source = context->file->source };
	GElf_Shdr section = section_at(context, context->dynamic_symbols);
	uint64_t names = section_at(context, section.sh_link).sh_offset;
	SCOPED(elf_table_deinit) struct elf_table table = table_of(context, &section, ELF_T_SYM);

	for (const Elf64_Sym *symbol; (symbol = elf_table_next(&table));)
		if (symbol->st_shndx == SHN_UNDEF &&
		    reader_has_literal(
			    elf_table_string(&window, names, symbol->st_name, LONGEST_ELF_NAME), 0,
			    LINK_SYMBOL))
			context->file->device_link_missing = true;
	return error_at(table.error ? TAKE(table.error) : window_check(&window), "dynamic symbols");
}

struct error *elf_read_registration(const struct elf_host *context)
{
	TRY(read_wrappers(context, context->wrappers[0]));
	TRY(read_wrappers(context, context->wrappers[1]));
	TRY(read_units(context));
	return context->relocatable && context->file->linked ? find_missing_link(context) : NULL;
}
