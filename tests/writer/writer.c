#include "writer.h"

#include <elf.h>
#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

#include "cuda/release.h"
#include "model/file.h"

struct style {
	unsigned toolkit, padding, cubin_sm, text_isa;
	uint64_t claim;
	enum codec codec;
	const char *kernel, *source, *target;
};

/* The formats are little-endian, and so is every machine that CUDA runs on. */
static void put(struct text *bytes, size_t at, uint64_t value, size_t size)
{
	memcpy(bytes->data + at, &value, size);
}

static size_t add_zeros(struct text *bytes, size_t count)
{
	AUTO(free) void *zeros = memory_zeroed(count + 1, 1);
	size_t at = bytes->size;

	text_add(bytes, zeros, count);
	return at;
}

static Elf64_Shdr add_section(struct text *cubin, unsigned name, unsigned type, const void *data,
			      size_t size)
{
	Elf64_Shdr section = {
		.sh_name = name, .sh_type = type, .sh_offset = cubin->size, .sh_size = size
	};

	text_add(cubin, data, size);
	add_zeros(cubin, -cubin->size & 7);
	return section;
}

static void write_cubin(const struct style *style, unsigned sm, unsigned toolkit, struct text *ret)
{
	unsigned mark = version_major(toolkit) * 10 + version_minor(toolkit);
	bool abi8 = toolkit >= VERSION(13, 0);
	const char *prefix = *style->kernel ? ".nv.constant0." : ".data";
	AUTO(free) char *names = memory_printf("%c%s%s", 1, prefix, style->kernel);
	size_t names_size = strlen(names) + 1;
	const Elf64_Sym symbols[2] = { { 0 },
				       { .st_name = 1 + (unsigned)strlen(prefix),
					 .st_info = STT_FUNC,
					 .st_other = 0x10,
					 .st_shndx = 4 } };
	const struct {
		Elf64_Nhdr header;
		char owner[12];
		uint16_t fields[4];
	} note = { { 12, 8, 1000 }, "NVIDIA Corp", { 2, (uint16_t)sm, (uint16_t)mark } };
	AUTO(free) void *code = memory_zeroed(style->padding + 64, 1);
	Elf64_Shdr sections[5] = { 0 };

	names[0] = '\0';
	add_zeros(ret, sizeof(Elf64_Ehdr));
	sections[1] = add_section(ret, 0, SHT_STRTAB, names, names_size);
	sections[2] = add_section(ret, 0, SHT_SYMTAB, symbols,
				  *style->kernel ? sizeof(symbols) : sizeof(*symbols));
	sections[2].sh_link = 1;
	sections[2].sh_entsize = sizeof(*symbols);
	sections[3] = add_section(ret, 0, SHT_NOTE, &note, abi8 ? sizeof(note) : 0);
	sections[4] = add_section(ret, 1, SHT_PROGBITS, code, style->padding + 64);

	const Elf64_Ehdr header = {
		.e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
			     abi8 ? 0x41 : 0x33, abi8 ? 8 : 7 },
		.e_type = ET_EXEC,
		.e_machine = 190,
		.e_version = abi8 ? 1 : mark,
		.e_shoff = ret->size,
		.e_flags = abi8 ? sm << 8 : sm,
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = COUNT_OF(sections),
		.e_shstrndx = 1,
	};
	text_add(ret, sections, sizeof(sections));
	memcpy(ret->data, &header, sizeof(header));
}

static void write_ptx(const struct style *style, struct arch arch, unsigned isa, struct text *ret)
{
	text_printf(ret, "\n.version %s\n.target %s\n.address_size 64\n",
		    version_label(style->text_isa ? style->text_isa : isa).text,
		    style->target ? label_printf("sm_%s", style->target).text :
				    arch_label("sm_", arch).text);
	if (*style->kernel)
		text_printf(ret, ".visible .entry %s()\n{\n\tret;\n}\n", style->kernel);
	add_zeros(ret, 1);
}

static void add_payload(const struct style *style, const struct text *payload, size_t entry,
			struct text *ret)
{
	size_t room = 2 * payload->size + 128, size = payload->size;
	AUTO(free) char *packed = memory_zeroed(room, 1);

	if (style->codec == CODEC_LZ4)
		size = (size_t)LZ4_compress_default(payload->data, packed, (int)size, (int)room);
	else if (style->codec == CODEC_ZSTD)
		size = ZSTD_compress(packed, room, payload->data, size, 1);
	text_add(ret, style->codec ? packed : payload->data, size);
	add_zeros(ret, -size & 7);
	put(ret, entry + 8, size + (-size & 7), 8);
	if (style->codec) {
		put(ret, entry + 16, size, 4);
		put(ret, entry + 56, style->claim ? style->claim : payload->size, 8);
	}
}

static void add_entry(const struct style *style, unsigned kind, const char *rest, struct text *ret)
{
	static const uint64_t codec_flags[] = { [CODEC_LZ4] = 0x2000, [CODEC_ZSTD] = 0x8000 };
	SCOPED(text_deinit) struct text payload = { 0 };
	unsigned version = kind == 1 ? release_at_most(style->toolkit)->ptx_isa : style->toolkit;
	size_t entry = add_zeros(ret, 64);
	struct arch arch;

	if (!arch_skip(&rest, &arch) ||
	    (skip_prefix(&rest, "@") && !version_skip(&rest, &version)) || *rest)
		abort();
	if (kind == 1)
		write_ptx(style, arch, version, &payload);
	else if (kind == 2)
		write_cubin(style, style->cubin_sm ? style->cubin_sm : arch.sm, version, &payload);
	else
		text_printf(&payload, "neither SASS nor PTX");
	put(ret, entry, kind | 0x01010000, 4);
	if (style->source) {
		put(ret, entry + 32, 64, 4);
		put(ret, entry + 36, strlen(style->source), 4);
		text_printf(ret, "%s", style->source);
		add_zeros(ret, 8 - strlen(style->source) % 8);
	}
	put(ret, entry + 4, ret->size - entry, 4);
	put(ret, entry + 24, kind == 1 ? version_minor(version) : 7 + (version >= VERSION(13, 0)),
	    2);
	put(ret, entry + 26, kind == 1 ? version_major(version) : 1, 2);
	put(ret, entry + 28, arch.sm, 4);
	put(ret, entry + 40,
	    0x11 | codec_flags[style->codec] | (arch.suffix == 'a') << 20 |
		    (arch.suffix == 'f') << 21,
	    8);
	add_payload(style, &payload, entry, ret);
}

static void take_word(struct style *style, const char *word, struct text *ret)
{
	static const char *const codecs[] = { "raw", "lz4", "zstd" };
	static const struct {
		const char *prefix;
		unsigned kind;
	} kinds[] = {
		{ "compute_", 1 }, { "sm_", 2 }, { "lto_", 8 }, { "odd_", 0x20 }, { "tile_", 0x80 }
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (skip_prefix(&word, kinds[i].prefix)) {
			add_entry(style, kinds[i].kind, word, ret);
			style->claim = style->cubin_sm = style->text_isa = 0;
			style->target = NULL;
			return;
		}
	}
	if (name_index(codecs, COUNT_OF(codecs), word) >= 0)
		style->codec = (enum codec)name_index(codecs, COUNT_OF(codecs), word);
	else if (skip_prefix(&word, "toolkit="))
		style->toolkit = version_parse(word);
	else if (skip_prefix(&word, "kernel="))
		style->kernel = word;
	else if (skip_prefix(&word, "source="))
		style->source = word;
	else if (skip_prefix(&word, "target="))
		style->target = word;
	else if (skip_prefix(&word, "version="))
		style->text_isa = version_parse(word);
	else if (skip_prefix(&word, "padding="))
		skip_number(&word, &style->padding);
	else if (skip_prefix(&word, "cubin="))
		skip_number(&word, &style->cubin_sm);
	else if (skip_prefix(&word, "claim="))
		style->claim = strtoull(word, NULL, 10);
}

void write_containers(const char *words, struct text *ret)
{
	struct style style = { .toolkit = VERSION(12, 0), .kernel = "kernel" };
	AUTO(free) char *copy = memory_string(words);

	for (char *rest = copy, *container; (container = strsep(&rest, "|"));) {
		size_t start = add_zeros(ret, 16);

		for (const char *word; (word = strsep(&container, " "));)
			take_word(&style, word, ret);
		put(ret, start, 0x00100001ba55ed50, 8);
		put(ret, start + 8, ret->size - start - 16, 8);
	}
}
