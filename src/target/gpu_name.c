#include "target/gpu_name.h"

#include "cuda/arch.h"

#define MAX_WORDS 24
#define MAX_SUGGESTIONS 6

/* A name's words in lower case, run together, with the places where a word ends. */
struct spelling {
	char text[96];
	size_t ends[MAX_WORDS];
	size_t word_count;
};

static bool is_brand(const char *word)
{
	static const char *const brands[] = { "nvidia", "geforce", "tesla", "grid", "with" };

	return name_index(brands, COUNT_OF(brands), word) >= 0;
}

/* Splits at anything but letters and digits. */
static struct spelling spell(const char *name)
{
	struct spelling spelling = { 0 };
	size_t size = 0, start = 0;

	for (;; name++) {
		if (is_alnum(*name) && size < sizeof(spelling.text) - 1) {
			spelling.text[size++] = (char)to_lower(*name);
			continue;
		}
		if (is_brand(spelling.text + start))
			memset(spelling.text + (size = start), 0, sizeof(spelling.text) - start);
		if (size > start && spelling.word_count < MAX_WORDS)
			spelling.ends[spelling.word_count++] = start = size;
		if (!*name)
			return spelling;
	}
}

/* What may follow a product's name without making it another product. */
static bool is_decoration(const char *text)
{
	static const char *const words[] = {
		"sxm",	   "pcie",	 "pci",	   "nvl",  "hbm",    "gpu",	    "laptop",
		"mobile",  "generation", "super",  "maxq", "design", "workstation", "server",
		"edition", "developer",	 "devkit", "kit",  "nvgpu",  "tensor",	    "core",
		"dgxs",	   "fhhl",	 "mig",	   "oem",  "black",  "gb",	    "mb",
		"ac",	   "ls",	 "dc",	   "pg",   "a",	     "b",	    "c",
		"d",	   "e",		 "g",	   "q",	   "v",	     "x",	    "i",
	};
	bool after_number = false;

	while (*text) {
		size_t i = 0;

		if (is_digit(*text)) {
			text += strspn(text, "0123456789");
			after_number = true;
			continue;
		}
		while (i < COUNT_OF(words) &&
		       !((words[i][1] || after_number || *words[i] == 'd' || *words[i] == 'v') &&
			 skip_prefix(&text, words[i])))
			i++;
		if (i == COUNT_OF(words))
			return false;
		after_number = false;
	}
	return true;
}

/* How much of @given the known name accounts for, if only decoration follows; else 0. */
static size_t match(const struct spelling *given, const char *known)
{
	size_t size = strlen(known);
	bool at_word_end = !is_digit(given->text[MIN(size, strlen(given->text))]);

	for (size_t i = 0; i < given->word_count; i++)
		at_word_end |= given->ends[i] == size;
	return starts_with(given->text, known) && at_word_end && is_decoration(given->text + size) ?
		       size :
		       0;
}

/* People leave out a name's first words: "3090", "A6000", "Orin Nano". A whole name counts for
 * more. */
static size_t score(const struct spelling *given, const struct gpu *gpu)
{
	static const char *const optional[] = { "rtx", "gtx", "quadro", "jetson", "agx", "dgx" };
	struct spelling known = spell(gpu->name);
	const char *rest = known.text;
	size_t best = 0;

	for (size_t words_left_out = 0;; words_left_out++) {
		size_t matched = match(given, rest), i = 0;

		best = MAX(best, matched ? matched * 2 + !words_left_out : 0);
		while (i < COUNT_OF(optional) && !skip_prefix(&rest, optional[i]))
			i++;
		if (i == COUNT_OF(optional))
			return best;
	}
}

/* 0 for a name that contains the given one. The same model number is as near as two typos. */
static unsigned distance(const struct spelling *given, const struct gpu *gpu)
{
	struct spelling known = spell(gpu->name);
	const char *model = given->text + strcspn(given->text, "0123456789");
	unsigned edits = edit_distance(given->text, known.text);

	if (strstr(known.text, given->text))
		return 0;
	return strlen(model) >= 4 && strstr(known.text, model) ? MIN(edits, 2) : edits;
}

static struct error *no_such_gpu(const char *name, const struct spelling *given)
{
	SCOPED(text_deinit) struct text near = { 0 };
	AUTO(free) unsigned *distances = memory_zeroed(gpu_count, sizeof(*distances));
	size_t count = 0, containing = 0;

	for (size_t i = 0; i < gpu_count; i++)
		distances[i] = distance(given, &gpu_table[i]);
	for (unsigned wanted = 0;
	     wanted <= 2 + strlen(given->text) / 3 && count < 2 && given->text[0]; wanted++) {
		for (size_t i = gpu_count; i-- && count < MAX_SUGGESTIONS;) {
			if (distances[i] != wanted)
				continue;
			text_join(&near, ", ", "%s (%s)", gpu_table[i].name,
				  cc_label(gpu_table[i].sm).text);
			containing += !wanted;
			count++;
		}
	}
	return error_new(ERROR_USAGE,
			 "%s GPU \"%.80s\"%s%s. A capability such as 8.6 will do as well",
			 containing > 1 ? "ambiguous" : "unknown", name,
			 count ? "; near ones: " : "", text_string(&near));
}

/* "RTX 6000" is a Quadro's name without its first word, and also the start of later cards' names.
 */
static bool starts_other_names(const struct spelling *given, const struct gpu *found)
{
	for (size_t i = 0; i < gpu_count; i++) {
		struct spelling known = spell(gpu_table[i].name);

		if (gpu_table[i].sm != found->sm && starts_with(known.text, given->text) &&
		    !is_digit(known.text[strlen(given->text)]))
			return true;
	}
	return false;
}

const struct gpu *gpu_find(const char *name)
{
	struct spelling given = spell(name);
	const struct gpu *found = NULL;
	bool ambiguous = false;
	size_t best = 0;

	for (const struct gpu *gpu = gpu_table; gpu < gpu_table + gpu_count; gpu++) {
		size_t points = score(&given, gpu);

		if (points > best) {
			best = points;
			found = gpu;
			ambiguous = false;
		} else if (found && points == best) {
			ambiguous |= gpu->sm != found->sm;
			found = strlen(gpu->name) < strlen(found->name) ? gpu : found;
		}
	}
	return !found || ambiguous || (best % 2 == 0 && starts_other_names(&given, found)) ? NULL :
											     found;
}

struct error *gpu_from_name(const char *name, const struct gpu **ret)
{
	struct spelling given = spell(name);

	*ret = gpu_find(name);
	return *ret ? NULL : no_such_gpu(name, &given);
}

const struct gpu *gpu_from_cut_name(const char *start)
{
	struct spelling given = spell(start);
	const struct gpu *found = NULL;
	bool found_whole = false;

	for (const struct gpu *gpu = gpu_table; given.text[0] && gpu < gpu_table + gpu_count;
	     gpu++) {
		struct spelling known = spell(gpu->name);
		bool is_whole = false;

		for (size_t i = 0; i < given.word_count; i++)
			is_whole |= given.ends[i] == strlen(known.text) &&
				    starts_with(given.text, known.text);
		if (!is_whole && !starts_with(known.text, given.text))
			continue;
		if (found && found->sm != gpu->sm)
			return NULL;
		if (!found || (is_whole && !found_whole))
			found = gpu;
		found_whole |= is_whole;
	}
	return found;
}

struct error *capability_check(unsigned sm)
{
	SCOPED(text_deinit) struct text near = { 0 };

	if (arch_find(sm) || arch_may_be_new(sm))
		return NULL;
	for (size_t i = 0; i < arch_count; i++)
		if (arch_table[i].sm / 10 == sm / 10 || (sm < 20 && arch_table[i].sm == sm * 10))
			text_join(&near, ", ", "%s", cc_label(arch_table[i].sm).text);
	return error_new(ERROR_USAGE, "no GPU has compute capability %s%s%s", cc_label(sm).text,
			 near.size ? "; near ones: " : "", text_string(&near));
}

struct error *capability_from_text(const char *text, unsigned *ret)
{
	struct arch arch;
	bool prefixed = skip_prefix(&text, "sm") || skip_prefix(&text, "compute") ||
			skip_prefix(&text, "cc");

	*ret = 0;
	text += prefixed && (*text == '_' || *text == ' ' || *text == '-');
	/* A larger bare number is a product's: "3090". */
	if (!arch_skip(&text, &arch) || *text || (!prefixed && arch.sm >= 300))
		return NULL;
	TRY(capability_check(arch.sm));
	*ret = arch.sm;
	return NULL;
}
