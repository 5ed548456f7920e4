/* `fatscan diff` in words. */
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "report/change.h"
#include "report/format.h"

#define ROWS_SHOWN 10
#define LINES_SHOWN 4
#define NAME_WIDTH 44

struct shift_part {
	const char *label, *remark, *verb;
	uint64_t gpus;
};

struct shift_parts {
	struct shift_part at[7];
};

static struct shift_parts parts_of(const struct shift *shift)
{
	return (struct shift_parts){ {
		{ "Lost", "", "lost", shift->lost },
		{ "Partly", ": lost for some source files or kernels", "partly lost",
		  shift->partly_lost },
		{ "GPUs", ": they need a newer driver than before", "newer driver for",
		  shift->needs_newer_driver },
		{ "To JIT", ": demoted from SASS", "demoted to JIT", shift->demoted },
		{ "Gained", "", "gained", shift->gained },
		{ "To SASS", "", "now native", shift->promoted },
		{ "Unknown", "", "unknown", shift->unknown },
	} };
}

bool page_shift(struct page *page, const struct shift *shift)
{
	struct shift_parts parts = parts_of(shift);
	bool any = false;

	for (size_t i = 0; i < COUNT_OF(parts.at); i++) {
		if (parts.at[i].gpus)
			page_fact(page, parts.at[i].label, "%s%s",
				  words_gpus(parts.at[i].gpus, false).text, parts.at[i].remark);
		any |= parts.at[i].gpus != 0;
	}
	return any;
}

static size_t most_lines(const struct page *page, size_t on_screen)
{
	if (page->verbose)
		return SIZE_MAX;
	return page->format == OUTPUT_TEXT ? on_screen : 5 * on_screen;
}

/* Names that lost the same GPUs share a line.  */
static size_t print_losses_of(struct page *page, const struct change *change, bool of_kernels,
			      size_t room)
{
	const struct naming naming = { .most_named = page->verbose ? SIZE_MAX : 3,
				       .is_verbose = page->verbose };
	SCOPED(vec_deinit) VEC(name_list) groups = { 0 };
	SCOPED(index_deinit) struct index gpu_sets = { 0 };
	SCOPED(arena_deinit) struct arena arena = { 0 };

	vec_each(loss, &change->losses) {
		if (loss->is_kernel != of_kernels || !*loss->name)
			continue;

		name_list *names = index_item(&gpu_sets, &groups, &loss->gpus, sizeof(loss->gpus));
		AUTO(free) char *name = of_kernels && names->count < naming.most_named ?
						demangle(loss->name) :
						NULL;
		*vec_push(names) = name ? arena_string(&arena, name) : loss->name;
	}
	for (size_t i = 0; i < groups.count; i++) {
		SCOPED(text_deinit) struct text text = { 0 };
		uint64_t gpus;

		memcpy(&gpus, gpu_sets.keys.at[i].bytes, sizeof(gpus));
		add_names(&text, &naming, &groups.at[i], groups.at[i].count,
			  of_kernels ? "kernel" : "source file");
		if (i < room)
			page_fact(page, of_kernels ? "Kernels" : "Sources", "%s lost %s, in %s",
				  text.data, words_gpus_briefly(gpus).text,
				  base_name(change->after->path));
		vec_deinit(&groups.at[i]);
	}
	return groups.count;
}

void page_losses(struct page *page, const struct diff *diff)
{
	size_t limit = most_lines(page, LINES_SHOWN), left_out = 0;

	for (int of_kernels = 0; of_kernels <= 1; of_kernels++) {
		size_t count = 0;

		vec_each(change, &diff->files)
			count += print_losses_of(page, change, of_kernels,
						 limit - MIN(count, limit));
		left_out += count - MIN(count, limit);
	}
	if (left_out)
		page_fact(page, "", "and %s; -v shows them all",
			  words_counted(left_out, "more such line").text);
}

static struct phrase from_to(const char *before, const char *after)
{
	return same_text(before, after) ? phrase_printf("%s", before) :
					  phrase_printf("%s -> %s", before, after);
}

static struct phrase shift_words(const struct change *change, const struct shift *whole)
{
	struct shift_parts parts = parts_of(&change->shift), whole_parts = parts_of(whole);
	SCOPED(text_deinit) struct text text = { 0 };
	bool is_as_whole = true;

	if (!change->before || !change->after)
		return phrase_printf(change->before ? "removed, or no longer has device code" :
						      "added");
	if (change->before->has_kernels && !change->after->device_code_size &&
	    !change->shift.unknown)
		return phrase_printf("lost all: it has no device code now");
	if (change->after->lacks_device_link && !change->before->lacks_device_link)
		return phrase_printf("lost all: its device link is missing");
	for (size_t i = 0; i < COUNT_OF(parts.at); i++) {
		if (parts.at[i].gpus)
			text_join(&text, "; ", "%s %s", parts.at[i].verb,
				  words_gpus_briefly(parts.at[i].gpus).text);
		is_as_whole &= parts.at[i].gpus == whole_parts.at[i].gpus;
	}
	if (!text.size)
		return phrase_printf("the same");
	return words_head(is_as_whole ? "as below" : text.data, 300);
}

enum interest { INTEREST_LOSS, INTEREST_CHANGE, INTEREST_NONE, INTEREST_COUNT };

static enum interest interest_of(const struct change *change)
{
	const struct shift *shift = &change->shift;

	if (change_is_loss(change, false) || shift->unknown)
		return INTEREST_LOSS;
	return !change->before || !change->after || shift->demoted || shift->gained ||
			       shift->promoted ?
		       INTEREST_CHANGE :
		       INTEREST_NONE;
}

static void add_row(struct table *table, const struct page *page, const struct diff *diff,
		    const struct change *change)
{
	const struct side *before = change->before ? change->before : change->after,
			  *after = change->after ? change->after : change->before;

	if (!after)
		return;
	if (page->verbose || strlen(after->inner_path) <= NAME_WIDTH)
		table_text(table, after->inner_path);
	else
		table_text(table, words_head(base_name(after->inner_path), NAME_WIDTH).text);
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
	size_t count = 0, limit = most_lines(page, ROWS_SHOWN);

	table_headings(&table, "file|>device code|driver|GPUs");
	for (enum interest interest = 0; interest < INTEREST_COUNT; interest++)
		vec_each(change, &diff->files)
			if (interest_of(change) == interest && count++ < limit)
				add_row(&table, page, diff, change);
	if (count)
		table_flush(&table, page);
	if (count > limit)
		page_say(page, "  and %s more; -v shows every file",
			 words_count(count - limit).text);
}

static struct phrase ptx_of(const struct side *side)
{
	SCOPED(text_deinit) struct text text = { 0 };

	vec_each(entry, &side->ptx)
		text_join(&text, " ", "%s", arch_label("compute_", entry->arch).text);
	if (text.size)
		text_printf(&text, " (ISA %s)", version_label(side->ptx_isa).text);
	return words_head(text.size ? text.data : "none", 200);
}

static struct phrase codecs_of(const struct side *side)
{
	static const char *const words[CODEC_COUNT] = { "uncompressed", "LZ4", "zstd", "unknown" };
	SCOPED(text_deinit) struct text text = { 0 };

	for (enum codec codec = 0; codec < CODEC_COUNT; codec++)
		if (side->codecs >> codec & 1)
			text_join(&text, " and ", "%s", words[codec]);
	return phrase_printf("%s", text_string(&text));
}

/* Files that changed in the same way share a line. */
static void print_moves(struct page *page, const struct diff *diff, const char *label,
			struct phrase (*describe)(const struct side *side))
{
	const struct naming naming = { .most_named = page->verbose ? SIZE_MAX : 2,
				       .is_verbose = page->verbose };
	SCOPED(vec_deinit) VEC(name_list) groups = { 0 };
	SCOPED(index_deinit) struct index moves = { 0 };

	vec_each(change, &diff->files) {
		if (!change->before || !change->after || !change->before->codecs ||
		    !change->after->codecs ||
		    same_text(describe(change->before).text, describe(change->after).text))
			continue;

		struct phrase move =
			from_to(describe(change->before).text, describe(change->after).text);
		name_list *names = index_text_item(&moves, &groups, move.text);
		*vec_push(names) = base_name(change->after->path);
	}
	for (size_t i = 0; i < groups.count; i++) {
		SCOPED(text_deinit) struct text names = { 0 };

		add_names(&names, &naming, &groups.at[i], groups.at[i].count, "file");
		if (i < most_lines(page, 2))
			page_fact(page, label, "%s, in %s", moves.keys.at[i].bytes, names.data);
		vec_deinit(&groups.at[i]);
	}
}

static void print_new_needs(struct page *page, const struct diff *diff)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	vec_each(change, &diff->files)
		vec_each(need, &change->new_needs)
			if (index_add_text(&seen, *need, NULL) &&
			    seen.keys.count <= most_lines(page, LINES_SHOWN))
				page_fact(page, "Needs", "%s, which %s did not before", *need,
					  base_name(change->after->path));
}

static void print_growth(struct page *page, const growth_list *rows)
{
	SCOPED(text_deinit) struct text text = { 0 };

	for (size_t i = 0; i < MIN(rows->count, most_lines(page, 3)); i++)
		text_join(&text, ", ", "%s by %s", rows->at[i].name,
			  words_size(rows->at[i].after - rows->at[i].before).text);
	if (text.size)
		page_fact(page, "Grew", "%s", text.data);
}

static void print_floor(struct page *page, const struct change *whole)
{
	unsigned before = whole->before->coverage.floor, after = whole->after->coverage.floor;

	if (!after)
		return;
	if (whole->shift.floor_rose && before)
		page_fact(page, "Driver", "the floor rises from %s to %s",
			  words_branch(before).text, words_branch(after).text);
	else if (whole->shift.floor_rose)
		page_fact(page, "Driver", "the floor rises to %s, from none",
			  words_branch(after).text);
	else if (after < before)
		page_fact(page, "Driver", "the floor falls from %s to %s",
			  words_branch(before).text, words_branch(after).text);
	else if (before && after > before)
		page_fact(page, "Driver", "%s -> %s, because of what was added",
			  words_branch(before).text, words_branch(after).text);
	else
		page_fact(page, "Driver", "%s or newer", words_branch(after).text);
}

static void print_new_causes(struct page *page, const struct diff *diff)
{
	SCOPED(naming_deinit) struct naming naming;

	naming_init(&naming, diff->later, page->verbose);
	for (size_t i = 0; i < MIN(diff->new_causes.count, most_lines(page, 2)); i++) {
		SCOPED(explanation_deinit) struct explanation words;

		explain_cause(&words, &naming, diff->later->without_target,
			      &diff->new_causes.at[i]);
		page_fact(page, "Cause", "%s", words.sentences);
	}
}

static void print_whole(struct page *page, const struct diff *diff)
{
	const struct side *before = diff->whole.before, *after = diff->whole.after;

	if (!page_shift(page, &diff->whole.shift))
		page_fact(page, "GPUs", "the same for the whole");
	page_losses(page, diff);
	print_new_causes(page, diff);
	print_floor(page, &diff->whole);
	print_new_needs(page, diff);
	print_moves(page, diff, "PTX", ptx_of);
	print_moves(page, diff, "Codec", codecs_of);
	page_fact(page, "Toolkit", "%s",
		  from_to(words_toolkits(before->oldest_toolkit, before->newest_toolkit).text,
			  words_toolkits(after->oldest_toolkit, after->newest_toolkit).text)
			  .text);
	page_fact(page, "Code", "%s",
		  from_to(words_size(before->device_code_size).text,
			  words_size(after->device_code_size).text)
			  .text);
	if (after->device_code_size > before->device_code_size) {
		print_growth(page, &diff->by_arch);
		print_growth(page, &diff->by_source);
	}
}

static void print_kept(struct page *page, const struct diff *diff)
{
	size_t gone = 0;

	vec_each(change, &diff->files)
		gone += !change->after && change_is_loss(change, true);
	if (gone)
		page_tagged(
			page, TONE_GOOD, "KEPT",
			"no support was lost in what remains, but %s with kernels gave way to others; --strict counts that as a loss",
			words_counted(gone, "file").text);
	else
		page_tagged(page, TONE_GOOD, "KEPT", "no support was lost");
}

static void print_releases(struct page *page, const struct results *results)
{
	const struct diff *diff = results->diff;
	const char *old = base_name(results->old_path), *new = base_name(results->new_path);
	bool names_tell = *old && *new && !same_text(old, new);

	page_say(page, "From %s to %s", names_tell ? old : results->old_path,
		 names_tell ? new : results->new_path);
	page_gap(page);
	print_files(page, diff);
	page_gap(page);
	print_whole(page, diff);
	vec_each(note, &results->notes)
		page_fact(page, "Note", "%s", *note);
	page_gap(page);
	if (diff_lost_support(diff))
		page_tagged(page, TONE_BAD, "LOST",
			    "some machines that loaded the old will not load the new");
	else if (diff_is_undecided(diff))
		page_tagged(page, TONE_WARN, "UNKNOWN", "not everything could be read or decided");
	else
		print_kept(page, diff);
}

void text_diff(struct page *page, const struct results *results)
{
	if (results->machines_diff)
		page_machines_diff(page, results->machines_diff);
	else
		print_releases(page, results);
}
