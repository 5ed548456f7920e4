/*
 * The result of `fatscan check` as GitHub Actions' workflow commands, which become annotations. A
 * command ends with its line, and escaping leaves no line end in a name, so no input can start
 * another.
 */
#include "report/finding.h"
#include "report/format.h"

#define KERNELS_SHOWN 3
#define NEW_LINE "%0A"

static void print_data(FILE *out, const char *before, const char *text)
{
	fputs(before, out);
	escape_print(out, text, OUTPUT_GITHUB);
}

/* In a property, ':' and ',' would end the value. */
static void print_property(FILE *out, const char *before, const char *value)
{
	SCOPED(text_deinit) struct text escaped = { 0 };

	escape_into(&escaped, value, OUTPUT_GITHUB);
	fputs(before, out);
	for (const char *at = text_string(&escaped); *at; at++)
		fprintf(out, strchr(":,", *at) ? "%%%02X" : "%c", *at);
}

static const char *level_of(const struct check *check, const struct finding *finding)
{
	if (check_fails_on(check, finding) || rule_facts(finding->rule).need == RUNS_ALWAYS)
		return "error";
	return finding->severity == SEVERITY_NOTE ? "notice" : "warning";
}

static void print_annotation(FILE *out, const struct naming *naming, const struct check *check,
			     const struct finding *finding)
{
	SCOPED(wording_deinit) struct wording wording;

	wording_init(&wording, naming, check, finding);
	fprintf(out, "::%s ", level_of(check, finding));
	if (finding->source)
		print_property(out, "file=", finding->source);
	print_property(out, finding->source ? ",title=" : "title=",
		       label_printf("fatscan %s", rule_facts(finding->rule).name).text);
	print_data(out, "::", finding->path);
	print_data(out, *finding->path ? ": " : "", wording.message);
	for (size_t i = 0; i < MIN(wording.kernels.count, KERNELS_SHOWN); i++) {
		fprintf(out, "%s%s: ", NEW_LINE, words_kernel_label(finding));
		print_data(out, "", words_head(wording.kernels.at[i], 120).text);
	}
	if (wording.fix)
		print_data(out, NEW_LINE "Fix: ", wording.fix);
	fputc('\n', out);
}

void github_check(struct page *page, const struct results *results)
{
	const struct check *check = results->check;
	SCOPED(naming_deinit) struct naming naming;
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list unused = { 0 };

	naming_init_for_check(&naming, check, page->verbose);
	if (check->options->settings_path)
		page_say(page, "Settings: %s", check->options->settings_path);
	vec_each(finding, &check->findings)
		if (!finding->waived_by)
			print_annotation(page->out, &naming, check, finding);
	unused_waivers(check, 5, &unused, &arena);
	vec_each(line, &unused) {
		print_data(page->out, "::notice title=fatscan unused::", *line);
		fputc('\n', page->out);
	}
	page_say(page, "%s: %s", results->has_passed ? "PASSED" : "FAILED",
		 words_check_counts(check).text);
}
