#include "target/arch_list.h"

#include "cuda/release.h"

#define MAX_LIST_SIZE (64 * KIB)
#define SEPARATORS " \t\r\n,;|[]()'\"\\"

const char *const dialect_names[DIALECT_COUNT] = {
	"auto", "cmake", "torch", "nvcc", "arch-list", "easybuild", "spack", "cupy", "wheelnext",
};

/* What may stand before a list, and the spelling that it gives away. */
static const struct {
	const char *name;
	enum dialect dialect;
} assignments[] = {
	{ "-DCMAKE_CUDA_ARCHITECTURES", DIALECT_CMAKE },
	{ "CMAKE_CUDA_ARCHITECTURES", DIALECT_CMAKE },
	{ "CUDAARCHS", DIALECT_CMAKE },
	{ "TORCH_CUDA_ARCH_LIST", DIALECT_TORCH },
	{ "NVCC_GENCODE", DIALECT_NVCC },
	{ "cuda_arch", DIALECT_SPACK },
	{ "CUPY_NVCC_GENERATE_CODE", DIALECT_CUPY },
	{ "--cuda-compute-capabilities", DIALECT_EASYBUILD },
	{ "cuda_compute_capabilities", DIALECT_EASYBUILD },
	{ "EASYBUILD_CUDA_COMPUTE_CAPABILITIES", DIALECT_EASYBUILD },
};

/* As torch.utils.cpp_extension expands them. */
static const struct {
	const char *name;
	unsigned sms[4];
	bool ptx_for_last;
} torch_names[] = {
	{ "Kepler+Tesla", { 37 }, false },
	{ "Maxwell+Tegra", { 53 }, false },
	{ "Volta+Tegra", { 72 }, false },
	{ "Ampere+Tegra", { 87 }, false },
	{ "Blackwell+Tegra", { 110 }, false },
	{ "Kepler", { 35 }, true },
	{ "Maxwell", { 50, 52 }, true },
	{ "Pascal", { 60, 61 }, true },
	{ "Volta", { 70 }, true },
	{ "Turing", { 75 }, true },
	{ "Ampere", { 80, 86 }, true },
	{ "Ada", { 89 }, true },
	{ "Hopper", { 90 }, true },
	{ "Blackwell", { 100, 103, 120, 121 }, true },
	{ "Rubin", { 107 }, true },
};

struct parser {
	struct arch_list *list;
	unsigned toolkit;
	const char *at;
	const char *word; /* the start of what is being read, for errors */
	struct arch_item *item;
	/* nvcc keeps only its last -arch, which each -code refers to wherever that stands. */
	const char *last_arch_option;
	struct arch last_arch;
	bool has_code_option;
};

void arch_entries_add(arch_entries *entries, struct arch_entry entry)
{
	size_t at = 0;

	while (at < entries->count && arch_compare(entries->at[at].arch, entry.arch) < 0)
		at++;
	if (at == entries->count || !arch_equal(entries->at[at].arch, entry.arch)) {
		(void)vec_push(entries);
		memmove(entries->at + at + 1, entries->at + at,
			(entries->count - 1 - at) * sizeof(entry));
		entries->at[at] = entry;
	}
	entries->at[at].sass |= entry.sass;
	entries->at[at].ptx |= entry.ptx;
	entries->at[at].ptx_spelled_out |= entry.ptx_spelled_out;
	entries->at[at].lto |= entry.lto;
	if (entry.compiled_from.sm && entry.compiled_from.sm != entry.arch.sm)
		entries->at[at].compiled_from = entry.compiled_from;
}

struct arch arch_entry_obstacle(const struct arch_entry *entry, unsigned toolkit)
{
	if (!arch_buildable(entry->arch, toolkit))
		return entry->arch;
	return arch_buildable(entry->compiled_from, toolkit) ? (struct arch){ 0 } :
							       entry->compiled_from;
}

const struct arch_entry *arch_entries_find(const arch_entries *entries, struct arch arch)
{
	vec_each(entry, entries)
		if (arch_equal(entry->arch, arch))
			return entry;
	return NULL;
}

static struct error *wrong_word(const struct parser *parser, const char *why)
{
	SCOPED(text_deinit) struct text shown = { 0 };
	const char *text = parser->list->text, *from = parser->word - MIN(parser->word - text, 40);
	int size = (int)MIN(MAX(strcspn(parser->word, SEPARATORS), 1), 30);

	for (const char *at = from; *at && at < parser->word + size + 20; at++)
		text_add(&shown, *at < ' ' || *at > '~' ? " " : at, 1);
	return error_new(ERROR_USAGE, "\"%.*s\" %s\n  %s\n  %*s%.*s", size,
			 shown.size ? shown.data + (parser->word - from) : "", why,
			 text_string(&shown), (int)(parser->word - from), "", size,
			 "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^");
}

static bool at_word_end(const char *at)
{
	return !*at || strchr(SEPARATORS, *at);
}

static bool skip_word(struct parser *parser, const char *word)
{
	const char *at = parser->at;

	if (!skip_prefix(&at, word) || !at_word_end(at))
		return false;
	parser->at = at;
	return true;
}

static struct error *read_arch(struct parser *parser, struct arch *ret)
{
	if (!arch_skip(&parser->at, ret) || is_alnum(*parser->at))
		return wrong_word(parser, "is not an architecture");
	if (!arch_find(ret->sm) && !arch_may_be_new(ret->sm))
		return wrong_word(parser, "is not an architecture that any toolkit has built");
	if (arch_find(ret->sm) && !arch_first_toolkit(*ret))
		return wrong_word(parser, "has a suffix that this architecture does not come with");
	return NULL;
}

static void add(struct parser *parser, struct arch arch, bool sass, bool ptx, bool spelled_out)
{
	arch_entries_add(&parser->item->entries,
			 (struct arch_entry){ arch, sass, ptx, ptx && spelled_out, false });
}

/* As nvcc does: SASS for every plain target or every major's first, and PTX for the last major's
 * first. */
static void add_all(struct parser *parser, bool majors_only)
{
	unsigned last_major = 0;

	parser->list->depends_on_toolkit = parser->item->is_name = true;
	parser->list->needs_toolkit = !parser->toolkit;
	for (size_t i = 0; i < arch_count; i++) {
		struct arch arch = { arch_table[i].sm, 0 };

		if (!arch_buildable(arch, parser->toolkit))
			continue;
		if (!majors_only || arch.sm / 10 != last_major / 10)
			add(parser, arch, true, false, false);
		if (arch.sm / 10 != last_major / 10)
			last_major = arch.sm;
	}
	if (last_major)
		add(parser, (struct arch){ last_major, 0 }, false, true, false);
}

/* Sets @ret_found if a word stood for architectures. */
static struct error *read_name(struct parser *parser, bool *ret_found)
{
	static const char *const unknowable[] = { "native", "current", "Auto",
						  "Common", "RAPIDS",  "OFF" };

	*ret_found = true;
	for (size_t i = 0; i < COUNT_OF(unknowable); i++)
		if (skip_word(parser, unknowable[i]))
			return wrong_word(
				parser,
				"depends on the machine or tools of the build; give the list that it stood for");

	bool majors_only = skip_word(parser, "all-major");
	if (majors_only || skip_word(parser, "all")) {
		if (parser->list->dialect == DIALECT_TORCH)
			return wrong_word(
				parser,
				"depends on the version of PyTorch; give the list that it stood for");
		add_all(parser, majors_only);
		return NULL;
	}
	for (size_t i = 0; i < COUNT_OF(torch_names); i++) {
		const unsigned *sms = torch_names[i].sms;

		bool says_ptx = skip_word(parser, label_printf("%s+PTX", torch_names[i].name).text);

		if (!says_ptx && !skip_word(parser, torch_names[i].name))
			continue;
		parser->item->is_name = true;
		for (size_t j = 0; j < 4 && sms[j]; j++)
			add(parser, (struct arch){ sms[j], 0 }, true,
			    (torch_names[i].ptx_for_last || says_ptx) && (j == 3 || !sms[j + 1]),
			    true);
		return NULL;
	}
	*ret_found = false;
	return NULL;
}

/* PyTorch's CMake reads "8.6(8.0)" as SASS for 8.6, compiled from compute_80. */
static struct error *read_torch_pair(struct parser *parser, struct arch arch)
{
	struct arch_entry entry = { .arch = arch, .sass = true };

	parser->at++;
	TRY(read_arch(parser, &entry.compiled_from));
	if (!skip_prefix(&parser->at, ")"))
		return wrong_word(parser, "lacks its closing bracket");
	arch_entries_add(&parser->item->entries, entry);
	if (skip_word(parser, "+PTX"))
		add(parser, entry.compiled_from, false, true, true);
	return NULL;
}

static struct error *read_plain_item(struct parser *parser)
{
	enum dialect dialect = parser->list->dialect;
	struct arch arch;
	bool found;

	TRY(read_name(parser, &found));
	if (found)
		return NULL;

	bool ptx_only = skip_prefix(&parser->at, "compute_"),
	     lto = !ptx_only && skip_prefix(&parser->at, "lto_");
	bool sass_only = !ptx_only && !lto &&
			 (skip_prefix(&parser->at, "sm_") || skip_prefix(&parser->at, "sm") ||
			  skip_prefix(&parser->at, "cc"));
	TRY(read_arch(parser, &arch));
	if (dialect == DIALECT_TORCH && parser->at[0] == '(' && is_digit(parser->at[1]))
		return read_torch_pair(parser, arch);
	if (lto)
		arch_entries_add(&parser->item->entries,
				 (struct arch_entry){ .arch = arch, .lto = true });
	else if (ptx_only || skip_word(parser, "-virtual") || skip_word(parser, "_virtual"))
		add(parser, arch, false, true, true);
	else if (skip_word(parser, "+PTX"))
		add(parser, arch, true, true, true);
	else if (skip_word(parser, "-real") || skip_word(parser, "_real") || sass_only)
		add(parser, arch, true, false, false);
	else
		add(parser, arch, true,
		    dialect == DIALECT_CMAKE || dialect == DIALECT_SPACK || dialect == DIALECT_NVCC,
		    false);
	return at_word_end(parser->at) ? NULL : wrong_word(parser, "is not an architecture");
}

static void skip_any(struct parser *parser, const char *bytes)
{
	parser->at += strspn(parser->at, bytes);
}

/* Steps over an option and the "=" or space after it. */
static bool skip_option(struct parser *parser, const char *short_name, const char *long_name)
{
	const char *at = parser->at;

	if (!(skip_prefix(&at, short_name) || skip_prefix(&at, long_name)) ||
	    (*at != '=' && !at_word_end(at)))
		return false;
	parser->at = at;
	skip_any(parser, "=" SEPARATORS);
	return true;
}

static bool at_code(const char *at)
{
	return skip_prefix(&at, "sm_") || skip_prefix(&at, "compute_") || skip_prefix(&at, "lto_");
}

/* Code for one GPU's or one family's features compiles for nothing else. */
static bool keeps_features(struct arch virtual, struct arch code)
{
	if (virtual.suffix == 'a')
		return code.sm == virtual.sm && code.suffix != 'f';
	return virtual.suffix != 'f' || code.sm / 10 == virtual.sm / 10;
}

/* "sm_80,compute_80", perhaps in brackets or quotes. SASS takes its suffix from the virtual
 * architecture. */
static struct error *read_codes(struct parser *parser, struct arch virtual)
{
	const char *opening = parser->at;

	skip_any(parser, "[\"'\\");
	for (size_t wrapping = (size_t)(parser->at - opening);; skip_any(parser, ", ")) {
		struct arch_entry entry = { .compiled_from = virtual };

		parser->word = parser->at;
		entry.sass = skip_prefix(&parser->at, "sm_");
		entry.ptx = entry.ptx_spelled_out =
			!entry.sass && skip_prefix(&parser->at, "compute_");
		entry.lto = !entry.sass && !entry.ptx && skip_prefix(&parser->at, "lto_");
		TRY(read_arch(parser, &entry.arch));
		if (!at_code(parser->word) || !at_word_end(parser->at))
			return wrong_word(parser, "is not sm_N, compute_N or lto_N");
		if (entry.arch.sm < virtual.sm)
			return wrong_word(
				parser,
				"is older than the architecture that it is compiled from, which nvcc refuses");
		if (!keeps_features(virtual, entry.arch))
			return wrong_word(
				parser,
				"lacks the features of the architecture that it is compiled from, which nvcc refuses");
		if (entry.sass && !entry.arch.suffix && virtual.suffix)
			entry.arch.suffix = virtual.suffix;
		arch_entries_add(&parser->item->entries, entry);
		if (*parser->at != ',' || !at_code(parser->at + strspn(parser->at, ", "))) {
			parser->at += MIN(strspn(parser->at, "]\"'\\"), wrapping);
			return NULL;
		}
	}
}

static struct error *read_gencode(struct parser *parser)
{
	struct arch virtual;

	parser->word = parser->at;
	if (!skip_prefix(&parser->at, "arch=compute_") && !skip_prefix(&parser->at, "arch=lto_"))
		return wrong_word(parser, "should be arch=compute_N,code=...");
	TRY(read_arch(parser, &virtual));
	skip_any(parser, ", \"'\\");
	if (!skip_prefix(&parser->at, "code="))
		return wrong_word(parser, "should be followed by ,code=...");
	return read_codes(parser, virtual);
}

/* -arch=sm_90a builds that SASS, its PTX, and plain PTX besides. With -code, it only names the
 * source of what that builds. */
static struct error *read_arch_option(struct parser *parser)
{
	bool builds = parser->at == parser->last_arch_option && !parser->has_code_option;
	struct arch arch;
	bool found;

	parser->word = parser->at;
	TRY(read_name(parser, &found));
	if (found) {
		if (!builds)
			parser->item->entries.count = 0;
		return NULL;
	}

	bool real = skip_prefix(&parser->at, "sm_");
	if (!real && !skip_prefix(&parser->at, "compute_"))
		return wrong_word(parser, "is not sm_N or compute_N");
	TRY(read_arch(parser, &arch));
	if (!at_word_end(parser->at))
		return wrong_word(parser, "is not an architecture");

	/* The two make one item where they stand together, so that a filter drops both. */
	const char *end = parser->at;
	skip_any(parser, SEPARATORS);
	if (skip_option(parser, "-code", "--gpu-code"))
		return read_codes(parser, parser->last_arch);
	parser->at = end;
	if (!builds)
		return NULL;
	add(parser, arch, real, true, !real);
	if (arch.suffix)
		add(parser, (struct arch){ arch.sm, 0 }, false, true, false);
	return NULL;
}

static void find_arch_and_code_options(struct parser *parser)
{
	struct parser ahead = *parser;

	while (*ahead.at) {
		if (skip_option(&ahead, "-arch", "--gpu-architecture")) {
			parser->last_arch_option = ahead.at;
			if (skip_prefix(&ahead.at, "sm_") || skip_prefix(&ahead.at, "compute_"))
				arch_skip(&ahead.at, &parser->last_arch);
		}
		parser->has_code_option |= skip_option(&ahead, "-code", "--gpu-code");
		ahead.at += strcspn(ahead.at, SEPARATORS);
		skip_any(&ahead, SEPARATORS);
	}
}

/* A whole command line may be pasted, so other flags and file names are passed over. */
static struct error *read_nvcc_item(struct parser *parser)
{
	if (skip_option(parser, "-gencode", "--generate-code") ||
	    !strncasecmp(parser->at, "arch=", strlen("arch=")))
		return read_gencode(parser);
	if (skip_option(parser, "-arch", "--gpu-architecture"))
		return read_arch_option(parser);
	if (parser->last_arch.sm && skip_option(parser, "-code", "--gpu-code"))
		return read_codes(parser, parser->last_arch);

	size_t size = strcspn(parser->at, SEPARATORS);
	struct label word = label_printf("%.*s", (int)MIN(size, 90), parser->at);
	if (at_code(parser->at))
		return read_plain_item(parser);
	if (strstr(word.text, "compute_") || strstr(word.text, "=sm_"))
		return wrong_word(parser, "is not a flag that nvcc takes architectures from");
	parser->at += size;
	return NULL;
}

static const char *skip_assignment(const char *text, enum dialect *dialect)
{
	const char *start = text + strspn(text, SEPARATORS);

	if (skip_prefix(&start, "export ") || skip_prefix(&start, "set "))
		start = skip_spaces(start);
	for (size_t i = 0; i < COUNT_OF(assignments); i++) {
		const char *at = start;

		if (!skip_prefix(&at, assignments[i].name))
			continue;
		skip_prefix(&at, ":STRING");
		if (*dialect == DIALECT_AUTO)
			*dialect = assignments[i].dialect;
		return at + strspn(at, " :=");
	}
	return text;
}

static enum dialect guess_dialect(const char *text)
{
	const char *first = text + strspn(text, SEPARATORS);

	if (strcasestr(text, "-gencode") || strcasestr(text, "-generate-code") ||
	    strcasestr(text, "-arch") || strcasestr(text, "-gpu-architecture"))
		return DIALECT_NVCC;
	if (strcasestr(text, "arch="))
		return DIALECT_CUPY;
	if (strstr(text, "::") || strcasestr(text, "_real") || strcasestr(text, "_virtual"))
		return DIALECT_WHEELNEXT;
	if (strcasestr(text, "-real") || strcasestr(text, "-virtual"))
		return DIALECT_CMAKE;
	if (at_code(first))
		return DIALECT_ARCH_LIST;
	if (skip_prefix(&(const char *){ first }, "cc"))
		return DIALECT_EASYBUILD;
	for (size_t i = 0; i < COUNT_OF(torch_names); i++)
		if (strcasestr(text, torch_names[i].name))
			return DIALECT_TORCH;
	return strchr(text, '.') || strcasestr(text, "+PTX") ? DIALECT_TORCH : DIALECT_CMAKE;
}

static struct error *read_item(struct parser *parser)
{
	enum dialect dialect = parser->list->dialect;

	if (dialect == DIALECT_NVCC || dialect == DIALECT_CUPY) {
		if (skip_word(parser, "current"))
			return wrong_word(
				parser,
				"depends on the machine of the build; give the list that it stood for");
		return read_nvcc_item(parser);
	}
	if (skip_prefix(&parser->at, "nvidia")) {
		skip_any(parser, " :");
		if (!skip_prefix(&parser->at, "sm_arch"))
			return wrong_word(parser, "should be followed by :: sm_arch ::");
		skip_any(parser, " :");
		parser->word = parser->at;
	}
	return read_plain_item(parser);
}

struct error *arch_list_parse(const char *text, enum dialect dialect, unsigned toolkit,
			      struct arch_list *ret)
{
	struct parser parser = { .list = ret, .toolkit = toolkit };

	*ret = (struct arch_list){ .text = text };
	if (strnlen(text, MAX_LIST_SIZE + 1) > MAX_LIST_SIZE)
		return error_new(ERROR_USAGE, "the list is longer than the limit of 64 KiB");
	/* A list read from a file may start with a byte order mark. */
	parser.at = skip_assignment(text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0), &dialect);
	ret->dialect = dialect ? dialect : guess_dialect(parser.at);
	find_arch_and_code_options(&parser);
	for (skip_any(&parser, SEPARATORS); *parser.at; skip_any(&parser, SEPARATORS)) {
		parser.word = parser.at;
		parser.item = vec_push(&ret->items);
		parser.item->start = (size_t)(parser.at - text);
		TRY(read_item(&parser));
		parser.item->end = (size_t)(parser.at - text);
		vec_each(entry, &parser.item->entries)
			arch_entries_add(&ret->entries, *entry);
	}
	if (!ret->entries.count && !ret->needs_toolkit)
		return error_new(ERROR_USAGE, "the list names no architecture");
	/* EasyBuild wants PTX for the highest. */
	if (ret->dialect == DIALECT_EASYBUILD && ret->entries.count) {
		struct arch_entry *highest = &ret->entries.at[ret->entries.count - 1];

		highest->ptx = highest->ptx_spelled_out = true;
	}
	return NULL;
}

void arch_list_deinit(struct arch_list *list)
{
	vec_each(item, &list->items)
		vec_deinit(&item->entries);
	vec_deinit(&list->items);
	vec_deinit(&list->entries);
}
