/* The result of `fatscan check`, for a terminal, a pull request or a CI system's test report. */
#include "report/archs.h"
#include "report/finding.h"

/* Of each severity, unless the report is verbose. */
#define MAX_SHOWN(severity) ((severity) == SEVERITY_ERROR ? 10 : 3)
#define KERNELS_SHOWN 3

static void print_finding(struct page *page, const struct finding *finding, size_t alike,
			  bool with_fix)
{
	static const enum tone tones[SEVERITY_COUNT] = { TONE_BAD, TONE_WARN, TONE_PLAIN };
	size_t shown =
		page->verbose ? finding->kernels.count : MIN(finding->kernels.count, KERNELS_SHOWN);
	const char *path = page->verbose ? finding->path : finding->shown_path;

	page_tagged(page, finding->waived_by ? TONE_PLAIN : tones[finding->severity],
		    finding->waived_by ? "waived" : severity_names[finding->severity],
		    "%s%s[%s]%s%s", path,
		    alike ? label_printf(" and %s alike ", words_count(alike).text).text :
		    *path ? " " :
			    "",
		    rule_names[finding->rule], finding->waived_by ? ", by " : "",
		    finding->waived_by ? finding->waived_by : "");
	page_detail(page, "%s", finding->message);
	if (finding->waived_by && !page->verbose)
		return;
	for (size_t i = 0; i < shown; i++)
		page_detail(page, "Stranded: %s",
			    page->verbose ? finding->kernels.symbols[i] :
					    words_head(finding->kernels.symbols[i], 80).text);
	if (finding->kernel_count > shown)
		page_detail(page, "and %s more", words_count(finding->kernel_count - shown).text);
	if (finding->fix && with_fix)
		page_detail(page, "Fix: %s.", finding->fix);
}

/* Gives how many there are. A @severity of SEVERITY_COUNT stands for the waived. */
static size_t print_findings(struct page *page, const struct check *check, enum severity severity)
{
	size_t limit = page->verbose ?
			       SIZE_MAX :
			       (size_t)MAX_SHOWN(severity) * (page->format == OUTPUT_TEXT ? 1 : 5);
	bool folds = !page->verbose && (severity == SEVERITY_WARNING || severity == SEVERITY_NOTE);
	SCOPED(vec_deinit) VEC(struct entry {
		const struct finding *first;
		size_t count;
	}) entries = { 0 };
	SCOPED(index_deinit) struct index messages = { 0 };
	size_t count = 0, shown = 0;

	vec_each(finding, &check->findings) {
		if ((finding->waived_by ? SEVERITY_COUNT : finding->severity) != severity)
			continue;

		struct entry *entry = folds ? index_item(&messages, &entries, finding->message,
							 strlen(finding->message)) :
					      vec_push(&entries);
		// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a known key has its item
		if (!entry->count++)
			entry->first = finding;
		count++;
	}
	for (size_t i = 0; i < MIN(entries.count, limit); i++) {
		const struct entry *entry = &entries.at[i];

		print_finding(page, entry->first, entry->count - 1,
			      !i || !same_text(entry->first->fix, entry[-1].first->fix));
		shown += entry->count;
	}
	if (count > shown)
		page_tagged(page, TONE_PLAIN,
			    severity == SEVERITY_COUNT ? "waived" : severity_names[severity],
			    "and %s more; -v shows them all", words_count(count - shown).text);
	return count;
}

static void print_unused(struct page *page, const struct waivers *waivers)
{
	size_t count = 0;

	vec_each(ignore, &waivers->ignores)
		if (!ignore->used)
			page_tagged(page, TONE_WARN, "unused", "--ignore %s waives nothing",
				    ignore->text);
	vec_each(entry, &waivers->baseline)
		if (!entry->used && (count++ < 5 || page->verbose))
			page_tagged(page, TONE_WARN, "unused",
				    "the baseline's %s [%s] %s waives nothing", entry->file,
				    entry->rule, entry->subject);
	if (count > 5 && !page->verbose)
		page_tagged(page, TONE_WARN, "unused", "and %s more of the baseline",
			    words_count(count - 5).text);
}

void report_check(struct page *page, const struct check *check, const target_list *targets,
		  bool passed)
{
	SCOPED(text_deinit) struct text counts = { 0 };

	if (check->options.archs)
		report_list_reading(page, check->options.archs, check->toolkit_for_all);
	for (size_t i = 0; i < MIN(targets->count, page->verbose ? SIZE_MAX : 4); i++)
		page_say(page, "Target: %s", words_target(&targets->at[i]).text);
	if (targets->count > 4 && !page->verbose)
		page_say(page, "and %s more", words_counted(targets->count - 4, "target").text);
	page_gap(page);
	for (enum severity severity = 0; severity <= SEVERITY_COUNT; severity++) {
		size_t count = print_findings(page, check, severity);

		if (count)
			text_join(&counts, ", ", "%s",
				  severity == SEVERITY_COUNT ?
					  label_printf("%s waived", words_count(count).text).text :
					  words_counted(count, severity_names[severity]).text);
	}
	print_unused(page, check->options.waivers);
	page_gap(page);
	page_tagged(page, passed ? TONE_GOOD : TONE_BAD, passed ? "PASSED" : "FAILED",
		    "%s with device code; %s",
		    words_counted(check->tally.files_with_code, "file").text,
		    counts.size ? counts.data : "no findings");
}

static void print_attribute(FILE *out, const char *name, const char *value)
{
	fprintf(out, " %s=\"", name);
	escape_print(out, value, OUTPUT_JUNIT);
	fputc('"', out);
}

/* NULL for a finding that is only told of. */
static const char *junit_element(const struct finding *finding, bool warn_only)
{
	if (finding->waived_by)
		return "skipped";
	if (finding->rule == RULE_UNREADABLE || finding->rule == RULE_UNDECIDED)
		return "error";
	return finding->severity == SEVERITY_ERROR && !warn_only ? "failure" : NULL;
}

static void print_junit_case(FILE *out, const struct finding *finding, const char *element)
{
	AUTO(free) char *name =
		memory_printf("%s %s %s", *finding->path ? finding->path : "(all)",
			      finding->source ? finding->source : "", finding->subject);

	fprintf(out, "    <testcase classname=\"fatscan.%s\"", rule_names[finding->rule]);
	print_attribute(out, "name", trim(name));
	fprintf(out, ">\n      <%s", element ? element : "system-out");
	if (element)
		print_attribute(out, "message", finding->message);
	fputc('>', out);
	escape_print(out, finding->message, OUTPUT_JUNIT);
	for (size_t i = 0; i < finding->kernels.count; i++) {
		fputs("\nStranded: ", out);
		escape_print(out, finding->kernels.symbols[i], OUTPUT_JUNIT);
	}
	if (finding->fix) {
		fputs("\nFix: ", out);
		escape_print(out, finding->fix, OUTPUT_JUNIT);
	}
	fprintf(out, "</%s>\n    </testcase>\n", element ? element : "system-out");
}

void report_junit(FILE *out, const struct check *check, bool warn_only)
{
	size_t failures = 0, errors = 0, skipped = 0;
	uint32_t clean_rules = 0;

	for (enum rule rule = 0; rule < RULE_COUNT; rule++)
		clean_rules |= (uint32_t)check_runs_rule(check, rule) << rule;
	vec_each(finding, &check->findings) {
		const char *element = junit_element(finding, warn_only);

		failures += same_text(element, "failure");
		errors += same_text(element, "error");
		skipped += same_text(element, "skipped");
		clean_rules &= ~(1U << finding->rule);
	}
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
		"  <testsuite name=\"fatscan check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		check->findings.count + (size_t)__builtin_popcount(clean_rules), failures, errors,
		skipped);
	vec_each(finding, &check->findings)
		print_junit_case(out, finding, junit_element(finding, warn_only));
	for (enum rule rule = 0; rule < RULE_COUNT; rule++)
		if (clean_rules >> rule & 1)
			fprintf(out, "    <testcase classname=\"fatscan.%s\" name=\"(all)\"/>\n",
				rule_names[rule]);
	fputs("  </testsuite>\n</testsuites>\n", out);
}
