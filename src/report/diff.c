#include "report/change.h"

#define MAX_ROWS 10

struct shift_part {
	const char *label, *remark, *verb;
	uint64_t gpus;
};

/* clang-format off */
#define SHIFT_PARTS(shift) {									\
	{ "Lost", "", "lost", (shift)->lost },							\
	{ "Partly", ": lost for some containers", "partly lost", (shift)->partly_lost },	\
	{ "GPUs", ": they need a newer driver than before", "newer driver for", (shift)->needs_newer_driver },	\
	{ "To JIT", ": demoted from SASS", "demoted to JIT", (shift)->demoted },		\
	{ "Gained", "", "gained", (shift)->gained },						\
	{ "To SASS", "", "now native", (shift)->promoted },					\
	{ "Unknown", "", "unknown", (shift)->unknown },						\
}
/* clang-format on */

bool page_shift(struct page *page, const struct shift *shift)
{
	const struct shift_part parts[] = SHIFT_PARTS(shift);
	bool any = false;

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (parts[i].gpus)
			page_fact(page, parts[i].label, "%s%s",
				  words_gpus(parts[i].gpus, false).text, parts[i].remark);
		any |= parts[i].gpus != 0;
	}
	return any;
}

static struct label from_to(const char *before, const char *after)
{
	return same_text(before, after) ? label_printf("%s", before) :
					  label_printf("%s -> %s", before, after);
}

static struct phrase shift_words(const struct change *change, const struct shift *whole)
{
	const struct shift_part parts[] = SHIFT_PARTS(&change->shift),
				whole_parts[] = SHIFT_PARTS(whole);
	SCOPED(text_deinit) struct text text = { 0 };
	bool as_whole = true;

	if (!change->before || !change->after)
		return words_head(
			change->before ? "removed, or no longer has device code" : "added", 100);
	if (change->before->has_kernels && !change->after->device_code_size)
		return words_head("lost all: it has no device code now", 100);
	if (change->after->lacks_device_link && !change->before->lacks_device_link)
		return words_head("lost all: its device link is missing", 100);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (parts[i].gpus)
			text_join(&text, "; ", "%s %s", parts[i].verb,
				  words_gpus_briefly(parts[i].gpus).text);
		as_whole &= parts[i].gpus == whole_parts[i].gpus;
	}
	return words_head(!text.size ? "the same" : as_whole ? "as below" : text.data, 300);
}

static int oddness(const struct change *change)
{
	const struct shift *shift = &change->shift;

	if (shift->lost || shift->partly_lost || shift->floor_rose || shift->needs_newer_driver ||
	    shift->unknown)
		return 2;
	return !change->before || !change->after || shift->demoted || shift->gained ||
	       shift->promoted;
}

static void add_row(struct table *table, const struct page *page, const struct diff *diff,
		    const struct change *change)
{
	const struct unit *before = change->before ? change->before : change->after,
			  *after = change->after ? change->after : change->before;

	if (!after)
		return;
	table_text(table, page->verbose || strlen(after->inner_path) <= 44 ?
				  after->inner_path :
				  words_head(base_name(after->inner_path), 44).text);
	table_text(table, from_to(words_size(before->device_code_size).text,
				  words_size(after->device_code_size).text)
				  .text);
	table_text(table, from_to(words_branch(before->coverage.floor).text,
				  words_branch(after->coverage.floor).text)
				  .text);
	table_text(table, shift_words(change, &diff->whole.shift).text);
}

static void print_files(struct page *page, const struct diff *diff)
{
	SCOPED(table_deinit) struct table table = { 0 };
	size_t count = 0, limit = page->verbose		      ? SIZE_MAX :
				  page->format == OUTPUT_TEXT ? MAX_ROWS :
								5 * MAX_ROWS;

	table_headings(&table, "file|>device code|driver|GPUs");
	for (int wanted = 2; wanted >= 0; wanted--)
		vec_each(change, &diff->files)
			if (oddness(change) == wanted && count++ < limit)
				add_row(&table, page, diff, change);
	if (count)
		table_flush(&table, page);
	if (count > limit)
		page_say(page, "  and %s more; -v shows every file",
			 words_count(count - limit).text);
}

void report_diff(struct page *page, const struct diff *diff, bool lost_support)
{
	const struct unit *before = diff->whole.before, *after = diff->whole.after;

	print_files(page, diff);
	page_gap(page);
	if (!page_shift(page, &diff->whole.shift))
		page_fact(page, "GPUs", "the same for the whole: %s",
			  words_gpus(coverage_served(&after->coverage), false).text);
	if (before->coverage.floor && after->coverage.floor &&
	    before->coverage.floor != after->coverage.floor)
		page_fact(page, "Driver", "the floor %s from %s to %s",
			  diff->whole.shift.floor_rose ? "rises" : "falls",
			  words_branch(before->coverage.floor).text,
			  words_branch(after->coverage.floor).text);
	else if (after->coverage.floor)
		page_fact(page, "Driver", "%s or newer", words_branch(after->coverage.floor).text);
	page_fact(page, "Toolkit", "%s",
		  from_to(words_toolkits(before->oldest_toolkit, before->newest_toolkit).text,
			  words_toolkits(after->oldest_toolkit, after->newest_toolkit).text)
			  .text);
	page_fact(page, "Code", "%s",
		  from_to(words_size(before->device_code_size).text,
			  words_size(after->device_code_size).text)
			  .text);
	page_gap(page);
	if (lost_support)
		page_tagged(page, TONE_BAD, "LOST",
			    "some machines that loaded the old will not load the new");
	else if (diff_is_undecided(diff))
		page_tagged(page, TONE_WARN, "UNKNOWN", "not everything could be read or decided");
	else
		page_tagged(page, TONE_GOOD, "KEPT", "no support was lost");
}
