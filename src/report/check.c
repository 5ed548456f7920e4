/* The result of `fatscan check`, for a terminal or a pull request. */
#include "report/archs.h"
#include "report/finding.h"
#include "report/format.h"

#define ERRORS_SHOWN 10
#define OTHERS_SHOWN 3
#define KERNELS_SHOWN 3
#define TARGETS_SHOWN 4
#define UNUSED_SHOWN 5

/* The waived findings are shown after the notes, as if that were a severity. */
#define WAIVED SEVERITY_COUNT

static int heading_of(const struct finding *finding)
{
	return finding->waived_by ? WAIVED : (int)finding->severity;
}

static const char *heading_name(int heading)
{
	return heading == WAIVED ? "waived" : severity_names[heading];
}

/* Findings of which the very same is said. */
struct entry {
	const struct finding *first;
	size_t count;
	struct wording wording;
};

static void print_place(struct page *page, const struct entry *entry)
{
	static const enum tone tones[WAIVED + 1] = { TONE_BAD, TONE_WARN, TONE_PLAIN, TONE_PLAIN };
	const struct finding *finding = entry->first;
	SCOPED(text_deinit) struct text line = { 0 };
	size_t others =
		entry->count - 1 + (finding->paths.count > 1 ? finding->paths.count - 1 : 0);

	if (*finding->path)
		text_printf(&line, "%s",
			    page->verbose ? finding->path : finding_short_path(finding));
	if (others)
		text_join(&line, " ", "and %s alike", words_count(others).text);
	text_join(&line, " ", "[%s]", rule_facts(finding->rule).name);
	if (finding->waived_by)
		text_printf(&line, ", by %s", finding->waived_by);
	page_tagged(page, tones[heading_of(finding)], heading_name(heading_of(finding)), "%s",
		    line.data);
}

static void print_entry(struct page *page, const struct entry *entry, bool with_fix)
{
	const struct wording *wording = &entry->wording;
	size_t shown =
		page->verbose ? wording->kernels.count : MIN(wording->kernels.count, KERNELS_SHOWN);

	print_place(page, entry);
	page_detail(page, "%s", wording->message);
	if (entry->first->waived_by && !page->verbose)
		return;
	for (size_t i = 0; i < shown; i++)
		page_detail(page, "%s: %s", words_kernel_label(entry->first),
			    page->verbose ? wording->kernels.at[i] :
					    words_head(wording->kernels.at[i], 80).text);
	if (wording->kernel_count > shown)
		page_detail(page, "and %s more", words_count(wording->kernel_count - shown).text);
	if (wording->fix && with_fix)
		page_detail(page, "Fix: %s.", wording->fix);
}

static size_t most_shown(const struct page *page, int heading)
{
	size_t on_screen = heading == SEVERITY_ERROR ? ERRORS_SHOWN : OTHERS_SHOWN;

	if (page->verbose)
		return SIZE_MAX;
	return page->format == OUTPUT_TEXT ? on_screen : 5 * on_screen;
}

static void print_findings(struct page *page, const struct naming *naming,
			   const struct check *check, int heading)
{
	bool folds = !page->verbose && (heading == SEVERITY_WARNING || heading == SEVERITY_NOTE);
	SCOPED(vec_deinit) VEC(struct entry) entries = { 0 };
	SCOPED(index_deinit) struct index messages = { 0 };
	size_t limit = most_shown(page, heading), left_out = 0, number;

	vec_each(finding, &check->findings) {
		struct entry entry = { finding, 1 };

		if (heading_of(finding) != heading)
			continue;
		if (!folds && entries.count == limit) {
			left_out++;
			continue;
		}
		wording_init(&entry.wording, naming, check, finding);
		if (!folds || index_add_text(&messages, entry.wording.message, &number)) {
			*vec_push(&entries) = entry;
			continue;
		}
		if (number < entries.count)
			entries.at[number].count++;
		wording_deinit(&entry.wording);
	}
	for (size_t i = 0; i < entries.count; i++) {
		if (i < limit)
			print_entry(page, &entries.at[i],
				    !i || !same_text(entries.at[i].wording.fix,
						     entries.at[i - 1].wording.fix));
		else
			left_out += entries.at[i].count;
	}
	vec_each(entry, &entries)
		wording_deinit(&entry->wording);
	if (left_out)
		page_tagged(page, TONE_PLAIN, heading_name(heading),
			    "and %s more; -v shows them all", words_count(left_out).text);
}

void unused_waivers(const struct check *check, size_t most_of_baseline, name_list *ret,
		    struct arena *arena)
{
	const struct check_options *options = check->options;
	size_t count = 0;

	vec_each(ignore, &check->waivers->ignores)
		if (!ignore->used)
			*vec_push(ret) =
				arena_printf(arena, "--ignore %s waives nothing", ignore->text);
	for (size_t i = 0; i < options->overrides.count; i++)
		if (!check->override_was_used[i])
			*vec_push(ret) =
				arena_printf(arena, "the %s of %s (%s) matches nothing",
					     options->overrides.at[i].label, options->settings_path,
					     override_first_pattern(&options->overrides.at[i]));
	vec_each(entry, &check->waivers->baseline)
		if (!entry->used && count++ < most_of_baseline)
			*vec_push(ret) =
				arena_printf(arena, "the baseline's %s [%s] %s waives nothing",
					     entry->file, entry->rule, entry->subject);
	if (count > most_of_baseline)
		*vec_push(ret) = arena_printf(arena, "and %s more of the baseline",
					      words_count(count - most_of_baseline).text);
}

struct phrase words_check_counts(const struct check *check)
{
	SCOPED(text_deinit) struct text text = { 0 };
	size_t counts[WAIVED + 1] = { 0 };

	vec_each(finding, &check->findings)
		counts[heading_of(finding)]++;
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		if (counts[severity])
			text_join(&text, ", ", "%s",
				  words_counted(counts[severity], severity_names[severity]).text);
	if (counts[WAIVED])
		text_join(&text, ", ", "%s waived", words_count(counts[WAIVED]).text);
	return phrase_printf("%s with device code; %s",
			     words_counted(check->stacks->totals.files_with_code, "file").text,
			     text.size ? text.data : "no findings");
}

static void print_question(struct page *page, const struct results *results)
{
	const struct check *check = results->check;
	const target_list *targets = check->stacks->targets;
	struct phrase anywhere = words_conditions(check->stacks->without_target);
	size_t shown = page->verbose ? targets->count : MIN(targets->count, TARGETS_SHOWN);

	if (check->options->settings_path)
		page_say(page, "Settings: %s%s%s", check->options->settings_path,
			 check->options->overrides.count ? ", with " : "",
			 check->options->overrides.count ?
				 words_counted(check->options->overrides.count, "override").text :
				 "");
	if (check->options->archs)
		page_list_reading(page, check->options->archs, check->toolkit_for_all);
	for (size_t i = 0; i < shown; i++)
		page_say(page, "Target: %s", words_target(&targets->at[i]).text);
	if (targets->count > shown)
		page_say(page, "and %s", words_counted(targets->count - shown, "more target").text);
	if (anywhere.text[0] && targets->count)
		page_say(page, "It loads only %s.", anywhere.text);
	vec_each(note, &results->notes)
		page_say(page, "Note: %s.", *note);
}

void text_check(struct page *page, const struct results *results)
{
	SCOPED(naming_deinit) struct naming naming;
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list unused = { 0 };

	naming_init_for_check(&naming, results->check, page->verbose);
	print_question(page, results);
	page_gap(page);
	for (int heading = 0; heading <= WAIVED; heading++)
		print_findings(page, &naming, results->check, heading);
	unused_waivers(results->check, page->verbose ? SIZE_MAX : UNUSED_SHOWN, &unused, &arena);
	vec_each(line, &unused)
		page_tagged(page, TONE_WARN, "unused", "%s", *line);
	page_gap(page);
	page_tagged(page, results->has_passed ? TONE_GOOD : TONE_BAD,
		    results->has_passed ? "PASSED" : "FAILED", "%s",
		    words_check_counts(results->check).text);
}
