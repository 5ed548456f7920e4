/* The result of `fatscan check` as JUnit XML, which most CI systems show as a test report. */
#include "report/finding.h"
#include "report/format.h"

static void print_escaped(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	escape_print(out, text, OUTPUT_JUNIT);
	fputs(after, out);
}

static const char *element_of(const struct check *check, const struct finding *finding)
{
	if (finding->waived_by)
		return "skipped";
	if (rule_facts(finding->rule).need == RUNS_ALWAYS)
		return "error";
	return check_fails_on(check, finding) ? "failure" : "system-out";
}

static void print_case(FILE *out, const struct naming *naming, const struct check *check,
		       const struct finding *finding)
{
	AUTO(free) char *name =
		memory_printf("%s %s %s", *finding->path ? finding->path : "(all)",
			      finding->source ? finding->source : "", finding->subject);
	const char *element = element_of(check, finding);
	SCOPED(wording_deinit) struct wording wording;

	wording_init(&wording, naming, check, finding);
	fprintf(out, "    <testcase classname=\"fatscan.%s\"", rule_facts(finding->rule).name);
	print_escaped(out, " name=\"", trim(name), "\">\n");
	fprintf(out, "      <%s", element);
	if (!same_text(element, "system-out"))
		print_escaped(out, " message=\"", wording.message, "\"");
	print_escaped(out, ">", wording.message, "");
	vec_each(kernel, &wording.kernels) {
		fprintf(out, "\n%s: ", words_kernel_label(finding));
		print_escaped(out, "", *kernel, "");
	}
	if (wording.fix)
		print_escaped(out, "\nFix: ", wording.fix, "");
	fprintf(out, "</%s>\n    </testcase>\n", element);
}

void junit_check(struct page *page, const struct results *results)
{
	const struct check *check = results->check;
	SCOPED(naming_deinit) struct naming naming;
	size_t failures = 0, errors = 0, skipped = 0, clean_count = 0;
	struct rule_set broken = { 0 };

	naming_init_for_check(&naming, check, page->verbose);
	vec_each(finding, &check->findings) {
		failures += same_text(element_of(check, finding), "failure");
		errors += same_text(element_of(check, finding), "error");
		skipped += same_text(element_of(check, finding), "skipped");
		broken.has[finding->rule] = true;
	}
	each_rule(rule)
		clean_count += check_runs_rule(check->options, rule) && !broken.has[rule];
	fprintf(page->out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
		"  <testsuite name=\"fatscan check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		check->findings.count + clean_count, failures, errors, skipped);
	if (check->options->settings_path)
		print_escaped(page->out, "    <properties><property name=\"settings\" value=\"",
			      check->options->settings_path, "\"/></properties>\n");
	vec_each(finding, &check->findings)
		print_case(page->out, &naming, check, finding);
	each_rule(rule)
		if (check_runs_rule(check->options, rule) && !broken.has[rule])
			fprintf(page->out,
				"    <testcase classname=\"fatscan.%s\" name=\"(all)\"/>\n",
				rule_facts(rule).name);
	fputs("  </testsuite>\n</testsuites>\n", page->out);
}
