/* The dynamic section, found as the loader finds it: through the program headers. */
#include "host/elf_parts.h"

/* Bazel writes search paths of tens of kilobytes. */
#define LONGEST_SEARCH_PATH MIB
#define MAX_SEARCH_PATHS 16

static bool find_segment(Elf *elf, unsigned type, const uint64_t *address, GElf_Phdr *ret)
{
	for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, ret); i++)
		if (ret->p_type == type && (!address || (*address >= ret->p_vaddr &&
							 *address - ret->p_vaddr < ret->p_filesz)))
			return true;
	return false;
}

/* In a file of debug information, the segment's header outlives its bytes. */
static bool dynamic_section_is_absent(Elf *elf)
{
	GElf_Shdr section;
	Elf_Scn *handle = elf_nextscn(elf, NULL);

	if (!handle)
		return false;
	for (; handle; handle = elf_nextscn(elf, handle))
		if (gelf_getshdr(handle, &section) && section.sh_type == SHT_DYNAMIC)
			return false;
	return true;
}

static GElf_Dyn widen(const void *record, bool wide)
{
	const Elf32_Dyn *narrow = record;

	return wide ? *(const Elf64_Dyn *)record :
		      (GElf_Dyn){ narrow->d_tag, { narrow->d_un.d_val } };
}

struct error *elf_read_linkage(Elf *elf, const struct source *source, struct linkage_info *ret)
{
	SCOPED(window_deinit) struct window window = { .source = source };
	SCOPED(vec_deinit) VEC(GElf_Dyn) names = { 0 };
	uint64_t strings = 0;
	size_t search_paths = 0;
	GElf_Phdr segment;

	ret->is_program = find_segment(elf, PT_INTERP, NULL, &segment);
	ret->needs_executable_stack =
		find_segment(elf, PT_GNU_STACK, NULL, &segment) && segment.p_flags & PF_X;
	if (!find_segment(elf, PT_DYNAMIC, NULL, &segment) || dynamic_section_is_absent(elf))
		return NULL;

	SCOPED(elf_table_deinit) struct elf_table table =
		elf_table_of(elf, source, ELF_T_DYN, segment.p_offset, segment.p_filesz);
	for (const void *record; (record = elf_table_next(&table));) {
		GElf_Dyn entry = widen(record, gelf_getclass(elf) == ELFCLASS64);

		if (entry.d_tag == DT_NULL)
			break;
		ret->binds_now |= entry.d_tag == DT_BIND_NOW ||
				  (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_BIND_NOW) ||
				  (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_NOW);
		if (entry.d_tag == DT_STRTAB)
			strings = entry.d_un.d_ptr;
		if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME ||
		    entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)
			*vec_push(&names) = entry;
		search_paths += entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH;
		if (search_paths > MAX_SEARCH_PATHS)
			return error_new(ERROR_LIMIT, "it has more than %d search paths",
					 MAX_SEARCH_PATHS);
		if (names.count > MAX_NEEDED_LIBRARIES)
			return error_new(ERROR_LIMIT, "it needs more than %d libraries",
					 MAX_NEEDED_LIBRARIES);
	}
	TRY(error_at(TAKE(table.error), "dynamic section"));
	if (names.count && !find_segment(elf, PT_LOAD, &strings, &segment))
		return error_new(ERROR_DAMAGED,
				 "dynamic section: its string table lies in no segment");
	vec_each(entry, &names) {
		struct reader bytes = elf_table_string(
			&window, segment.p_offset + (strings - segment.p_vaddr), entry->d_un.d_val,
			entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH ?
				LONGEST_SEARCH_PATH :
				LONGEST_ELF_NAME);
		const char *text = reader_copy(bytes, &ret->arena);

		if (entry->d_tag == DT_NEEDED)
			*vec_push(&ret->needed) = text;
		else if (entry->d_tag == DT_SONAME)
			ret->soname = text;
		else if (entry->d_tag == DT_RPATH)
			ret->rpath = text;
		else
			ret->runpath = text;
	}
	return error_at(window_check(&window), "dynamic section");
}
