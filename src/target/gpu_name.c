#include "target/gpu_name.h"

#include <pthread.h>

#include "base/index.h"
#include "cuda/arch.h"

#define MAX_WORDS 24
#define MAX_SUGGESTIONS 6

/* A name's words in lower case, run together, without its brand words. */
struct spelling {
	char text[96];
	struct word_end {
		size_t in_text, in_name;
	} ends[MAX_WORDS];
	size_t word_count;
	bool has_brand;
};

/* What one spelling stands for. */
struct meaning {
	const struct gpu *gpu;
	bool is_whole; /* no leading word was left out */
	bool is_ambiguous;
};

static struct index spellings;
static VEC(struct meaning) meanings;

/* People leave these out: "3090", "A6000", "Orin Nano". */
static const char *const optional_words[] = { "rtx", "gtx", "quadro", "jetson", "agx", "dgx" };

static bool is_brand(const char *word, const char *rest)
{
	static const char *const brands[] = { "nvidia", "geforce", "tesla", "grid", "with" };

	/* One product is called just "GeForce GPU". */
	if (same_text(word, "geforce") && !strcasecmp(rest, " gpu"))
		return false;
	return name_index(brands, COUNT_OF(brands), word) >= 0;
}

/* Splits at anything but letters and digits, and reads at most @size bytes. */
static struct spelling spell(const char *name, size_t size)
{
	struct spelling spelling = { 0 };
	size_t length = 0, start = 0;

	for (size_t at = 0;; at++) {
		if (at < size && is_alnum(name[at]) && length < sizeof(spelling.text) - 1) {
			spelling.text[length++] = (char)to_lower(name[at]);
			continue;
		}
		if (is_brand(spelling.text + start, name + at)) {
			spelling.has_brand |= !start && !same_text(spelling.text, "with");
			memset(spelling.text + start, 0, length - start);
			length = start;
		}
		if (length > start && spelling.word_count < MAX_WORDS)
			spelling.ends[spelling.word_count++] = (struct word_end){ length, at };
		start = length;
		if (at >= size || !name[at])
			return spelling;
	}
}

static struct spelling spell_whole(const char *name)
{
	return spell(name, SIZE_MAX);
}

static bool skip_optional_word(const char **text)
{
	for (size_t i = 0; i < COUNT_OF(optional_words); i++)
		if (skip_prefix(text, optional_words[i]))
			return true;
	return false;
}

/* A whole name counts for more than one with words left out. */
static void add_meaning(const char *spelling, const struct gpu *gpu, bool is_whole)
{
	struct meaning *meaning = index_text_item(&spellings, &meanings, spelling);

	if (!meaning->gpu || is_whole > meaning->is_whole) {
		*meaning = (struct meaning){ gpu, is_whole };
	} else if (is_whole == meaning->is_whole) {
		meaning->is_ambiguous |= gpu->sm != meaning->gpu->sm;
		if (strlen(gpu->name) < strlen(meaning->gpu->name))
			meaning->gpu = gpu;
	}
}

static void index_names(void)
{
	for (const struct gpu *gpu = gpu_table; gpu < gpu_table + gpu_count; gpu++) {
		struct spelling known = spell_whole(gpu->name);
		const char *rest = known.text;

		do
			add_meaning(rest, gpu, rest == known.text);
		while (skip_optional_word(&rest));
	}
	/* "RTX 6000" is a Quadro's name without its first word, and the start of later cards'
	 * names. */
	for (const struct gpu *gpu = gpu_table; gpu < gpu_table + gpu_count; gpu++) {
		struct spelling known = spell_whole(gpu->name);
		size_t number;

		for (size_t i = 0; i + 1 < known.word_count; i++)
			if (index_find(&spellings, known.text, known.ends[i].in_text, &number) &&
			    !meanings.at[number].is_whole && meanings.at[number].gpu->sm != gpu->sm)
				meanings.at[number].is_ambiguous = true;
	}
}

static const struct meaning *meaning_of(const char *text, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	size_t number;

	pthread_once(&once, index_names);
	return index_find(&spellings, text, size, &number) ? &meanings.at[number] : NULL;
}

/* What may follow a product's name without making it another product. */
static bool is_decoration(struct label word)
{
	static const char *const words[] = {
		"sxm",	   "pcie",	 "pci",	       "nvl",	  "hbm",    "gpu",	   "laptop",
		"mobile",  "generation", "super",      "maxq",	  "design", "workstation", "server",
		"edition", "developer",	 "devkit",     "kit",	  "nvgpu",  "tensor",	   "core",
		"dgxs",	   "fhhl",	 "mig",	       "oem",	  "black",  "embedded",	   "active",
		"sff",	   "boost",	 "collectors", "special", "jhh",    "pascal",	   "bit",
		"mega",	   "gb",	 "mb",	       "ac",	  "ls",	    "lc",	   "dc",
		"pg",	   "se",	 "le",	       "a",	  "b",	    "c",	   "d",
		"e",	   "g",		 "h",	       "q",	  "v",	    "x",	   "i",
		"s",
	};
	bool after_number = false;

	for (const char *text = word.text; *text;) {
		size_t i = 0;

		if (is_digit(*text)) {
			text += strspn(text, "0123456789");
			after_number = true;
			continue;
		}
		while (i < COUNT_OF(words) &&
		       !((words[i][1] || after_number || strchr("dvs", *words[i])) &&
			 skip_prefix(&text, words[i])))
			i++;
		if (i == COUNT_OF(words))
			return false;
		/* A letter may follow a size as it may a number: "32GB-H". */
		after_number = same_text(words[i], "gb");
	}
	return true;
}

/* The word within which the first @size letters end. */
static const struct word_end *word_at(const struct spelling *given, size_t size)
{
	const struct word_end *end = given->ends;

	while (end + 1 < given->ends + given->word_count && end->in_text < size)
		end++;
	return end;
}

static bool has_word_end(const struct gpu *gpu, size_t letters_after)
{
	struct spelling known = spell_whole(gpu->name);
	size_t size = strlen(known.text) - letters_after;

	return word_at(&known, size)->in_text == size;
}

/* "A10" is not the start of "A100", and "A10 0" does not spell it; but "P104-100" is two numbers.
 */
static bool keeps_numbers_whole(const struct spelling *given, size_t size, const struct gpu *gpu)
{
	const char *text = given->text;

	for (const struct word_end *end = given->ends; end < word_at(given, size); end++)
		if (is_digit(text[end->in_text - 1]) && is_digit(text[end->in_text]) &&
		    !has_word_end(gpu, size - end->in_text))
			return false;
	return word_at(given, size)->in_text == size || !is_digit(text[size]);
}

/* The longest known start, after which only decoration follows: to the end, or to that of its word.
 */
static const struct meaning *longest_name(const struct spelling *given, bool in_running_text,
					  size_t *ret_size)
{
	for (size_t size = strlen(given->text); size; size--) {
		const struct meaning *meaning = meaning_of(given->text, size);
		size_t end = in_running_text ? word_at(given, size)->in_text : strlen(given->text);

		if (meaning && end >= size && keeps_numbers_whole(given, size, meaning->gpu) &&
		    is_decoration(label_printf("%.*s", (int)(end - size), given->text + size))) {
			*ret_size = word_at(given, size)->in_name;
			return meaning;
		}
	}
	return NULL;
}

/* A vGPU is named by its board's stem and a profile: "H100L-94C", "V100DX-32Q", "RTX6000P-24Q". */
static const struct gpu *from_vgpu_profile(const char *name)
{
	const char *dash = strrchr(name, '-'), *series = dash ? dash + 1 : "";
	unsigned size;

	if (!skip_number(&series, &size) || !*series || series[1] ||
	    !strchr("abcq", to_lower(*series)))
		return NULL;

	struct spelling stem = spell(name, (size_t)(dash - name));
	while (stem.word_count > 1 && is_digit(stem.text[stem.ends[stem.word_count - 2].in_text]))
		stem.text[stem.ends[--stem.word_count - 1].in_text] = '\0';
	for (size_t length = strlen(stem.text); length; length--) {
		const struct meaning *meaning = meaning_of(stem.text, length);

		/* Later cards add a word to "RTX6000" in their profiles, so it is the Quadro. */
		if (meaning)
			return meaning->gpu;
		if (!strchr("dlmpx", stem.text[length - 1]))
			break;
	}
	return NULL;
}

const struct gpu *gpu_find(const char *name)
{
	struct spelling given = spell_whole(name);
	const struct gpu *board = from_vgpu_profile(name);
	size_t size;
	const struct meaning *meaning = board ? NULL : longest_name(&given, false, &size);

	return meaning && !meaning->is_ambiguous ? meaning->gpu : board;
}

struct gpu_mention gpu_at(const char *text)
{
	size_t room = 0, size = 0;

	while (room < 60 && (is_alnum(text[room]) || text[room] == ' ' || text[room] == '-' ||
			     text[room] == '_'))
		room++;

	struct spelling given = spell(text, room);
	const struct meaning *meaning = longest_name(&given, true, &size);
	struct gpu_mention mention = {
		.has_brand = given.has_brand || starts_with(given.text, "titan") ||
			     skip_optional_word(&(const char *){ given.text }),
	};

	if (is_digit(given.text[0]) && !given.has_brand)
		return mention;
	if (!meaning || meaning->is_ambiguous) {
		size_t end = given.word_count ? given.ends[0].in_name : 0;

		end += strcspn(text + end, " ,;|\t)\"");
		mention.gpu =
			from_vgpu_profile(label_printf("%.*s", (int)MIN(end, room), text).text);
		if (mention.gpu)
			size = MIN(end, room);
	} else {
		mention.gpu = meaning->gpu;
	}
	mention.size = size;
	return mention;
}

/* 0 for a name that contains the given one. The same model number is as near as two typos. */
static unsigned distance(const struct spelling *given, const struct gpu *gpu)
{
	struct spelling known = spell_whole(gpu->name);
	const char *model = given->text + strcspn(given->text, "0123456789");
	unsigned edits = edit_distance(given->text, known.text);

	if (strstr(known.text, given->text))
		return 0;
	return strlen(model) >= 4 && strstr(known.text, model) ? MIN(edits, 2) : edits;
}

static struct error *no_such_gpu(const char *name)
{
	SCOPED(text_deinit) struct text near = { 0 };
	AUTO(free) unsigned *distances = memory_zeroed(gpu_count, sizeof(*distances));
	struct spelling given = spell_whole(name);
	size_t count = 0, containing = 0;

	for (size_t i = 0; i < gpu_count; i++)
		distances[i] = distance(&given, &gpu_table[i]);
	for (unsigned wanted = 0;
	     wanted <= 2 + strlen(given.text) / 3 && count < 2 && given.text[0]; wanted++) {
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
			 "%s GPU \"%.80s\"%s%s. A compute capability such as 8.6 will do as well",
			 containing > 1 ? "ambiguous" : "unknown", name,
			 count ? "; the nearest are " : "", text_string(&near));
}

struct error *gpu_from_name(const char *name, const struct gpu **ret)
{
	*ret = gpu_find(name);
	return *ret ? NULL : no_such_gpu(name);
}

const struct gpu *gpu_from_cut_name(const char *start)
{
	struct spelling given = spell_whole(start);
	const struct gpu *found = NULL;
	bool found_whole = false;

	for (const struct gpu *gpu = gpu_table; given.text[0] && gpu < gpu_table + gpu_count;
	     gpu++) {
		struct spelling known = spell_whole(gpu->name);
		size_t size = strlen(known.text);
		bool is_whole = starts_with(given.text, known.text) &&
				word_at(&given, size)->in_text == size;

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
