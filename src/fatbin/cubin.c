#include "fatbin/cubin.h"

#include <inttypes.h>

#include "base/elf.h"
#include "base/index.h"

#define HEADER(name) offsetof(Elf64_Ehdr, name)

#define ABI7_FLAG_A 0x800
#define EARLY_ABI8_FLAG_A 0x8
#define SYMBOL_IS_KERNEL 0x10
#define SYMBOL_IS_MANAGED 0x04

#define NOTE_OWNER "NVIDIA Corp\0"
#define NOTE_CUINFO 1000
#define NOTE_TKINFO 2000
#define NOTE_CURRENT 2 /* the first field of either note, from CUDA 13 on */

/* Every kernel has a section of parameters with this prefix, and section names come first. */
#define KERNEL_SECTION ".nv.constant0."
/*
 * Those names can follow a megabyte of others. Once a cubin is linked, shared memory has been laid
 * out for each launch, so only a kernel has such a section, and that is named much earlier.
 */
#define SHARED_SECTION ".nv.shared._Z"

/* Enough for a note's head, or a section name with the dummy kernel's, to show whole in some view.
 */
#define OVERLAP 64

bool cubin_matches(struct reader head)
{
	return elf_matches(head) && reader_u16(head, HEADER(e_machine)) == ELF_MACHINE_CUDA;
}

static bool is_wide(struct reader head)
{
	return reader_u8(head, EI_CLASS) == ELFCLASS64;
}

static uint32_t header_flags(struct reader head)
{
	return reader_u32(head, is_wide(head) ? HEADER(e_flags) : offsetof(Elf32_Ehdr, e_flags));
}

uint64_t cubin_extent(struct reader head)
{
	uint64_t sections = reader_u64(head, HEADER(e_shoff)),
		 segments = reader_u64(head, HEADER(e_phoff));

	if (head.size < CUBIN_HEADER_SIZE || !cubin_matches(head) || !is_wide(head) ||
	    reader_u16(head, HEADER(e_shentsize)) != sizeof(Elf64_Shdr) ||
	    sections < CUBIN_HEADER_SIZE || sections > MAX_IMAGE_SIZE || segments > MAX_IMAGE_SIZE)
		return 0;
	/* The two tables come last. */
	return MAX(sections + reader_u16(head, HEADER(e_shnum)) * sizeof(Elf64_Shdr),
		   segments + reader_u16(head, HEADER(e_phnum)) * sizeof(Elf64_Phdr));
}

struct arch cubin_header_arch(struct reader head)
{
	uint32_t flags = header_flags(head);

	if (reader_u8(head, EI_ABIVERSION) >= 8)
		return (struct arch){ flags >> 8 & 0xff,
				      (char)(flags & EARLY_ABI8_FLAG_A ? 'a' : 0) };
	/* Some Maxwell and Pascal cubins set the same bit for another reason. */
	return (struct arch){ flags & 0xff,
			      (char)(flags & ABI7_FLAG_A && (flags & 0xff) >= 90 ? 'a' : 0) };
}

/* Both searches run mostly through mangled names, which hold few Vs and few dots. */
static size_t find_note_owner(struct reader bytes, size_t from)
{
	return reader_find_by_rare_byte(bytes, from, NOTE_OWNER, sizeof(NOTE_OWNER) - 1, 1);
}

static size_t find_kernel_section(struct reader bytes, size_t from)
{
	return reader_find_by_rare_byte(bytes, from, KERNEL_SECTION, strlen(KERNEL_SECTION), 0);
}

/* The notes lie well before the section table that locates them, so they are found by their owner.
 */
static unsigned find_toolkit(struct reader bytes)
{
	for (size_t at = 12; (at = find_note_owner(bytes, at)) != NOT_FOUND; at++) {
		uint32_t type = reader_u32(bytes, at - 4);
		struct reader note = reader_slice(bytes, at + 12, reader_u32(bytes, at - 8));

		if (reader_u32(bytes, at - 12) != sizeof(NOTE_OWNER) - 1 || note.size < 6)
			continue;
		if (type == NOTE_CUINFO && reader_u16(note, 0) >= NOTE_CURRENT &&
		    reader_u16(note, 4))
			return version_from_cubin(reader_u16(note, 4));
		if (type == NOTE_TKINFO && version_from_cubin(reader_u32(note, 0)))
			return version_from_cubin(reader_u32(note, 0));
	}
	return 0;
}

static bool names_a_kernel(struct reader bytes, bool is_linked, bool is_last_view)
{
	if (is_linked && reader_find_by_rare_byte(bytes, 0, SHARED_SECTION, strlen(SHARED_SECTION),
						  0) != NOT_FOUND)
		return true;
	for (size_t at = 0; (at = find_kernel_section(bytes, at)) != NOT_FOUND; at++) {
		struct reader name = reader_from(bytes, at + strlen(KERNEL_SECTION));

		if ((is_last_view || name.size > strlen(DUMMY_KERNEL)) &&
		    !reader_has_literal(name, 0, DUMMY_KERNEL))
			return true;
	}
	return false;
}

static struct error *read_header(struct reader head, struct image *image)
{
	if (head.size < CUBIN_HEADER_SIZE || !cubin_matches(head))
		return error_new(ERROR_DAMAGED,
				 "expected a cubin, found %zu bytes that start 0x%08x",
				 (size_t)image->unpacked_size, be32toh(reader_u32(head, 0)));
	if (cubin_extent(head) > image->unpacked_size)
		return error_new(ERROR_TRUNCATED,
				 "cut short: the cubin needs %" PRIu64 " bytes, and has %" PRIu64,
				 cubin_extent(head), image->unpacked_size);
	image->elf_sm = cubin_header_arch(head).sm;
	image->elf_abi = reader_u8(head, EI_ABIVERSION);
	image->toolkit =
		image->elf_abi < 8 ? version_from_cubin(reader_u32(head, HEADER(e_version))) : 0;
	return NULL;
}

struct error *cubin_probe(struct unpacker *unpacker, struct image *image, bool *ret_has_kernels)
{
	bool needs_kernels = ret_has_kernels;
	uint64_t at = 0, size = 4 * KIB;
	struct reader bytes;

	TRY(payload_view(unpacker, image, 0, size, &bytes));
	TRY(read_header(bytes, image));

	bool names_lead = reader_has_literal(bytes, CUBIN_HEADER_SIZE, "\0.shstrtab\0");
	bool is_linked = reader_u16(bytes, HEADER(e_type)) == ET_EXEC;
	for (bool needs_toolkit = image->elf_abi >= 8;;) {
		bool is_last_view = at + bytes.size >= image->unpacked_size;

		if (needs_toolkit)
			image->toolkit = find_toolkit(bytes);
		needs_toolkit = needs_toolkit && !image->toolkit;
		needs_kernels = needs_kernels && !names_a_kernel(bytes, is_linked, is_last_view);
		/* Where the names lead, they have ended by the time that a note shows. */
		if (is_last_view ||
		    (!needs_toolkit && (!needs_kernels || (names_lead && image->elf_abi >= 8))))
			break;
		at += bytes.size - OVERLAP;
		size = MIN(size * 4, 128 * KIB);
		TRY(payload_view(unpacker, image, at, size, &bytes));
	}
	if (ret_has_kernels)
		*ret_has_kernels = !needs_kernels;
	return NULL;
}

/* A whole cubin in memory, with libelf over its section table. */
struct cubin {
	struct reader bytes;
	struct elf_file file;
	Elf *elf;
	struct reader section_names;
};

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	struct reader name;
	struct reader data;
};

static struct reader section_data(const struct cubin *cubin, size_t index)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(cubin->elf, index), &header) || header.sh_type == SHT_NOBITS)
		return reader_of("", 0);
	return reader_slice(cubin->bytes, header.sh_offset, header.sh_size);
}

/* Names longer than this are cut, so that a table without NULs costs no more than a sound one. */
static struct reader name_at(struct reader names, uint64_t at)
{
	return reader_string(reader_slice(names, at, 64 * KIB), 0);
}

static struct error *cubin_open(struct reader bytes, struct cubin *ret)
{
	struct source source = { .fd = -1, .data = bytes.data, .size = bytes.size };
	size_t names;

	ret->bytes = bytes;
	TRY(elf_open(&source, &ret->file));
	ret->elf = ret->file.elf;
	if (elf_getshdrstrndx(ret->elf, &names))
		return elf_failure("cubin");
	ret->section_names = section_data(ret, names);
	return NULL;
}

static void cubin_close(struct cubin *cubin)
{
	elf_close(&cubin->file);
}

static bool next_section(const struct cubin *cubin, struct section *section)
{
	section->handle = elf_nextscn(cubin->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = name_at(cubin->section_names, section->header.sh_name);
	section->data = section_data(cubin, elf_ndxscn(section->handle));
	return true;
}

/* Toolkit 13 marks `a` code only in .nv.compat, and `f` code only in the recorded command line. */
static void describe_from_section(const struct section *section, struct image *image)
{
	struct reader data = section->data;

	if (reader_equals(section->name, ".debug_info"))
		image->debug = true;
	if (reader_equals(section->name, ".note.nv.tkinfo")) {
		size_t at = reader_find_literal(data, 0, "-arch sm_");
		struct arch arch;

		if (at == NOT_FOUND)
			return;

		struct reader word = reader_slice(data, at + strlen("-arch sm_"), 5);
		struct label text = label_printf("%.*s", (int)word.size, (const char *)word.data);
		if (arch_skip(&(const char *){ text.text }, &arch) && arch.suffix &&
		    !image->arch.suffix)
			image->arch.suffix = arch.suffix;
	}
	for (uint64_t at = 0; at + 4 <= data.size && reader_equals(section->name, ".nv.compat");
	     at += 4) {
		if (reader_u8(data, at) == 4)
			at += reader_u16(data, at + 2);
		else if (reader_u8(data, at + 1) == 9 && reader_u8(data, at + 2) == 1)
			image->arch.suffix = 'a';
	}
}

struct error *cubin_describe(struct reader bytes, struct image *image)
{
	SCOPED(cubin_close) struct cubin cubin = { 0 };
	uint64_t read = 0;

	TRY(cubin_open(bytes, &cubin));
	for (struct section section = { 0 };
	     next_section(&cubin, &section) && read <= 4 * bytes.size;) {
		describe_from_section(&section, image);
		read += reader_has_literal(section.name, 0, ".nv.compat") ||
					reader_has_literal(section.name, 0, ".note") ?
				section.data.size :
				0;
	}
	return NULL;
}

struct symbols {
	Elf_Data *table;
	struct reader names;
};

/* Not .nv.merc.symtab, which has a type of its own. */
static struct symbols find_symbols(const struct cubin *cubin)
{
	for (struct section section = { 0 }; next_section(cubin, &section);)
		if (section.header.sh_type == SHT_SYMTAB)
			return (struct symbols){ elf_getdata(section.handle, NULL),
						 section_data(cubin, section.header.sh_link) };
	return (struct symbols){ 0 };
}

/* A name can be a kilobyte long, so its first byte is tried before it is hashed. */
struct kernel_names {
	struct index index;
	bool starts_one[UINT8_MAX + 1];
};

static void kernel_names_deinit(struct kernel_names *names)
{
	index_deinit(&names->index);
}

/* A kernel's sections are named after it: .text.K, .nv.info.K, .rela.text.K, .nv.capmerc.text.K...
 */
static bool find_owner(const struct kernel_names *kernels, struct reader section_name, size_t *ret)
{
	for (size_t at = 0, dots = 0;
	     dots < 8 && (at = reader_find_literal(section_name, at, ".")) != NOT_FOUND; dots++) {
		struct reader rest = reader_from(section_name, ++at);

		if (kernels->starts_one[reader_u8(rest, 0)] &&
		    index_find(&kernels->index, rest.data, rest.size, ret))
			return true;
	}
	return false;
}

struct error *cubin_visit_kernels(struct reader bytes, kernel_visitor *visit, void *context)
{
	SCOPED(cubin_close) struct cubin cubin = { 0 };
	SCOPED(kernel_names_deinit) struct kernel_names kernels = { 0 };
	uint64_t left = bytes.size, name_bytes = 0;
	GElf_Sym symbol;

	TRY(cubin_open(bytes, &cubin));
	struct symbols symbols = find_symbols(&cubin);
	if (!symbols.table)
		return error_new(ERROR_DAMAGED, "the cubin has no readable symbol table");
	for (int i = 0; gelf_getsym(symbols.table, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    !(symbol.st_other & SYMBOL_IS_KERNEL) || symbol.st_shndx == SHN_UNDEF)
			continue;

		struct reader name = name_at(symbols.names, symbol.st_name);
		name_bytes += name.size;
		if (name_bytes > bytes.size)
			return error_new(ERROR_DAMAGED, "the cubin's kernel names overlap");
		if (reader_equals(name, DUMMY_KERNEL))
			continue;
		index_add(&kernels.index, name.data, name.size, NULL);
		kernels.starts_one[reader_u8(name, 0)] = true;
	}

	AUTO(free) struct kernel_size *sizes =
		memory_zeroed(kernels.index.keys.count, sizeof(*sizes));
	for (struct section section = { 0 }; next_section(&cubin, &section);) {
		size_t owner;

		if (section.data.size <= left && find_owner(&kernels, section.name, &owner)) {
			sizes[owner].total += section.data.size;
			if (reader_has_literal(section.name, 0, ".text."))
				sizes[owner].code += section.data.size;
			left -= section.data.size;
		}
	}
	vec_each(name, &kernels.index.keys)
		visit(context, reader_of(name->bytes, name->size),
		      sizes[name - kernels.index.keys.at]);
	return NULL;
}

struct error *cubin_has_managed(struct reader bytes, bool *ret)
{
	SCOPED(cubin_close) struct cubin cubin = { 0 };
	GElf_Sym symbol;

	TRY(cubin_open(bytes, &cubin));
	struct symbols symbols = find_symbols(&cubin);
	*ret = false;
	for (int i = 0; symbols.table && gelf_getsym(symbols.table, i, &symbol); i++)
		*ret |= GELF_ST_TYPE(symbol.st_info) != STT_FUNC &&
			symbol.st_other & SYMBOL_IS_MANAGED;
	return NULL;
}
