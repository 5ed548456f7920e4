#include "report/words.h"

#include <inttypes.h>

static struct phrase phrase_of(const struct text *text)
{
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s", text_string(text));
	return phrase;
}

struct label words_size(uint64_t bytes)
{
	static const char *const units[] = { "kB", "MB", "GB", "TB" };
	double value = (double)bytes / 1000;
	size_t unit = 0;

	if (bytes < 1000)
		return label_printf("%" PRIu64 " B", bytes);
	for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1000;
	return label_printf("%.*f %s", value < 99.95, value, units[unit]);
}

struct label words_count(uint64_t count)
{
	struct label digits = label_printf("%" PRIu64, count), grouped = { 0 };
	size_t size = strlen(digits.text);

	for (size_t from = 0, to = 0; from < size; from++) {
		if (from && (size - from) % 3 == 0)
			grouped.text[to++] = ',';
		grouped.text[to++] = digits.text[from];
	}
	return grouped;
}

struct label words_counted(uint64_t count, const char *noun)
{
	return label_printf("%s %s%s", words_count(count).text, noun, plural(count));
}

struct label words_branch(unsigned cuda)
{
	return cuda ? label_printf("%u", release_at_most(cuda)->branch) : label_printf("-");
}

struct label words_toolkits(unsigned oldest, unsigned newest)
{
	if (oldest == newest)
		return newest ? version_label(newest) : label_printf("-");
	return label_printf("%s to %s", version_label(oldest).text, version_label(newest).text);
}

static struct label gpu_word(size_t row, bool named)
{
	const char *examples = arch_table[row].examples;

	if (!named)
		return cc_label(arch_table[row].sm);
	skip_prefix(&examples, "Jetson ");
	return label_printf("%s (%.*s)", cc_label(arch_table[row].sm).text,
			    (int)strcspn(examples, ","), examples);
}

/* Adds the runs among the discrete GPUs, later ones being the last of them. */
static void add_runs(struct text *text, uint64_t gpus, bool named)
{
	unsigned rows[ARCH_LATER + 1], count = 0;

	each_gpu(row, gpus_discrete())
		rows[count++] = row;
	for (unsigned first = 0, last; first < count; first = last + 1) {
		last = first;
		if (!(gpus & ARCH_BIT(rows[first])))
			continue;
		while (last + 1 < count && gpus & ARCH_BIT(rows[last + 1]))
			last++;
		if (rows[first] == ARCH_LATER)
			text_join(text, ", ", "later GPUs");
		else if (rows[last] == ARCH_LATER)
			text_join(text, ", ", first ? "%s and later" : "every GPU%.0s",
				  gpu_word(rows[first], named).text);
		else if (!first && last)
			text_join(text, ", ", "%s and older", gpu_word(rows[last], named).text);
		else if (last - first >= 3)
			text_join(text, ", ", "%s to %s", gpu_word(rows[first], named).text,
				  gpu_word(rows[last], named).text);
		else
			text_join(text, ", ", "%s", gpu_word(rows[last = first], named).text);
	}
}

struct phrase words_gpus(uint64_t gpus, bool named)
{
	SCOPED(text_deinit) struct text text = { 0 };
	uint64_t jetsons = gpus & gpus_all() & ~gpus_discrete();
	bool first = true;

	add_runs(&text, gpus, named);
	each_gpu(row, jetsons) {
		text_join(&text, first ? "; " : ", ", "%s%s", first ? "Jetson " : "",
			  gpu_word(row, named).text);
		first = false;
	}
	if (!text.size)
		text_printf(&text, "no GPU");
	return phrase_of(&text);
}

struct phrase words_gpus_briefly(uint64_t gpus)
{
	return words_gpus(gpus & gpus_discrete() ? gpus & gpus_discrete() : gpus, false);
}

struct label words_driver(const struct driver *driver)
{
	struct label number = driver_label(driver);

	if (driver->newer_than_tables && driver->cuda <= release_newest()->cuda)
		return label_printf("driver %s (newer than fatscan's tables)", number.text);
	if (!number.text[0])
		return label_printf("a CUDA %s driver", version_label(driver->cuda).text);
	return label_printf("driver %s (CUDA %s)", number.text, version_label(driver->cuda).text);
}

static bool goes_by_cuda(const struct target *target)
{
	const struct arch_facts *facts = arch_find(target->sm);

	return !driver_label(&target->driver).text[0] ||
	       (facts && facts->isolated && !target->driver.number[0]);
}

struct phrase words_target(const struct target *target)
{
	SCOPED(text_deinit) struct text text = { 0 };
	const struct settings *settings = &target->settings;

	if (target->count > 1)
		text_printf(&text, "%u x ", target->count);
	if (target->gpu[0])
		text_printf(&text, "%s (%s)", target->gpu, cc_label(target->sm).text);
	else
		text_printf(&text, "capability %s", cc_label(target->sm).text);
	if (goes_by_cuda(target))
		text_printf(&text, ", a CUDA %s driver", version_label(target->driver.cuda).text);
	else
		text_printf(&text, ", %s", words_driver(&target->driver).text);
	text_printf(&text, "%s%s", settings->force_jit ? ", JIT forced" : "",
		    settings->disable_jit ? ", JIT disabled" : "");
	if (settings->loading)
		text_printf(&text, ", %s loading", loading_names[settings->loading]);
	return phrase_of(&text);
}

struct label words_target_briefly(const struct target *target)
{
	const char *gpu = target->gpu;

	skip_prefix(&gpu, "NVIDIA ");
	skip_prefix(&gpu, "GeForce ");
	skip_prefix(&gpu, "Jetson ");

	struct label name =
		*gpu && strlen(gpu) <= 16 ? label_printf("%s", gpu) : cc_label(target->sm);
	if (goes_by_cuda(target))
		return label_printf("%s@cuda%s", name.text,
				    version_label(target->driver.cuda).text);
	return label_printf("%s@%.*s", name.text,
			    (int)strcspn(driver_label(&target->driver).text, "."),
			    driver_label(&target->driver).text);
}

struct label words_floor(const struct coverage *coverage)
{
	return label_printf(
		"%s or newer%s%s%s%s", words_branch(coverage->floor).text,
		coverage->floor_is_lower_bound ? ", at the least" : "",
		coverage->jit_floor > coverage->floor ? "; " : "",
		coverage->jit_floor > coverage->floor ? words_branch(coverage->jit_floor).text : "",
		coverage->jit_floor > coverage->floor ? " for JIT" : "");
}

static bool continues_character(char byte)
{
	return ((uint8_t)byte & 0xc0) == 0x80;
}

struct phrase words_tail(const char *text, size_t width)
{
	size_t size = strlen(text);
	struct phrase phrase;

	width = MIN(width, sizeof(phrase.text) - 1);

	const char *start = size > width ? text + size - (width - 3) : text;
	while (start > text && continues_character(*start))
		start++;
	snprintf(phrase.text, sizeof(phrase.text), "%s%s", start > text ? "..." : "", start);
	return phrase;
}

struct phrase words_head(const char *text, size_t width)
{
	struct phrase phrase;

	width = MIN(width, sizeof(phrase.text) - 1);

	size_t size = strnlen(text, width + 1);
	bool cut = size > width;
	for (size = cut ? width - 3 : size; cut && size && continues_character(text[size]);)
		size--;
	snprintf(phrase.text, sizeof(phrase.text), "%.*s%s", (int)size, text, cut ? "..." : "");
	return phrase;
}

enum tone verdict_tone(enum verdict_kind kind)
{
	static const enum tone tones[VERDICT_COUNT] = { TONE_GOOD, TONE_GOOD, TONE_WARN,
							TONE_WARN, TONE_BAD,  TONE_PLAIN };

	return tones[kind];
}

struct label verdict_tag(enum verdict_kind kind)
{
	struct label tag = label_printf("%s", verdict_names[kind]);

	for (char *at = tag.text; *at; at++)
		*at = (char)(*at - 'a' + 'A');
	return tag;
}

void page_coverage(struct page *page, const struct coverage *coverage)
{
	uint64_t possible = coverage_served(coverage) | coverage->unknown,
		 unserved = gpus_all() & ~possible;

	/* "7.0 and older" says enough about the Jetsons of that age. */
	for (unsigned row = 0; row < arch_count && !(possible & gpus_discrete() & ARCH_BIT(row));
	     row++)
		unserved &= gpus_discrete() | ~ARCH_BIT(row);
	if (coverage->native)
		page_fact(page, "Native", "%s", words_gpus(coverage->native, true).text);
	if (coverage->jit)
		page_fact(page, "JIT", "%s", words_gpus(coverage->jit, true).text);
	if (coverage->partial)
		page_fact(page, "Partly", "%s", words_gpus(coverage->partial, true).text);
	if (coverage->unknown)
		page_fact(page, "Unknown", "%s", words_gpus(coverage->unknown, true).text);
	if (unserved)
		page_fact(page, "No code", "%s", words_gpus(unserved, true).text);
}
