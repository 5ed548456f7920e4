/* fatscan check */
#include "cli/audit.h"
#include "input/lines.h"
#include "report/finding.h"
#include "store/audit.h"
#include "target/parse.h"

#define MAX_BASELINE_SIZE (64 * MIB)

static struct error *read_selection(const struct options *options, uint32_t *ret)
{
	SCOPED(text_deinit) struct text names = { 0 };

	words_join(&options->values[OPTION_SELECT], &names);
	for (char *rest = names.data, *name; (name = strsep(&rest, ",; \t\r\n"));) {
		enum rule rule;

		if (!*name)
			continue;
		TRY(error_at(rule_from_name(name, &rule), "--select"));
		*ret |= 1U << rule;
	}
	return names.size && !*ret ? error_new(ERROR_USAGE, "--select names no rule") : NULL;
}

static struct error *read_waivers(const struct options *options, struct waivers *ret)
{
	vec_each(text, &options->values[OPTION_IGNORE])
		TRY(error_at(waivers_add_ignore(ret, *text), "--ignore"));
	vec_each(path, &options->values[OPTION_BASELINE]) {
		SCOPED(text_deinit) struct text text = { 0 };

		TRY(error_at(text_read_file(*path, MAX_BASELINE_SIZE, &text), "%s", *path));
		TRY(error_at(store_read_baseline(reader_of(text_string(&text), text.size), ret),
			     "%s", *path));
	}
	return NULL;
}

/* A gate that checks nothing must not look like one that passed. */
static struct error *check_usage(const struct options *options, const struct check *check)
{
	if (!check->options.archs &&
	    (check->options.exact || check->options.accept_jit ||
	     option_given(options, OPTION_FROM) || option_given(options, OPTION_TOOLKIT)))
		return error_new(ERROR_USAGE,
				 "--exact, --accept-jit, --from and --toolkit go with --arch");
	for (enum rule rule = 0; rule < RULE_COUNT; rule++)
		if (check->options.selected >> rule & 1 && !check_runs_rule(check, rule))
			return error_new(
				ERROR_USAGE,
				"--select %s needs that rule's option too; fatscan-check(1) names it",
				rule_names[rule]);
	return NULL;
}

static struct error *write_baseline(const char *path, const struct check *check)
{
	FILE *out = fopen(path, "we");

	if (!out)
		return error_at(error_from_errno("create it"), "%s", path);
	store_print(store_baseline(check), out);

	bool failed = ferror(out);
	if (fclose(out) || failed)
		return error_at(error_from_errno("write it"), "%s", path);
	return NULL;
}

static void warn_of_unread(struct run *run, const struct check *check)
{
	vec_each(finding, &check->findings)
		if (finding->rule == RULE_UNREADABLE && *finding->path && !finding->waived_by)
			run_warn(run, "%s: %s", finding->path, finding->message);
}

static struct error *run_and_report(struct run *run, struct check *check)
{
	const char *baseline = option_value(run->options, OPTION_WRITE_BASELINE);
	bool warn_only = option_given(run->options, OPTION_WARN_ONLY);

	TRY(check_usage(run->options, check));
	TRY(run_gather_roots(run));
	run->reports_problems = true;
	/* A CI server shows the report, and not the exit status or standard error. */
	if (run->status == EXIT_UNDECIDED)
		check_add_unread(
			check,
			"--machine or --deps was not understood in full; standard error has the cause");
	audit_run(run, check);
	if (option_given(run->options, OPTION_QUIET))
		warn_of_unread(run, check);
	if (baseline)
		TRY(write_baseline(baseline, check));
	if (check_count(check, SEVERITY_ERROR) && !warn_only)
		run_raise(run, EXIT_FINDING);
	if (check_is_undecided(check))
		run_raise(run, EXIT_UNDECIDED);

	if (run->page.format == OUTPUT_JSON)
		store_print(store_check(check, &run->targets, run->status == EXIT_CLEAN), stdout);
	else if (run->page.format == OUTPUT_JUNIT)
		report_junit(stdout, check, warn_only);
	else if (run->page.format != OUTPUT_HTML)
		report_check(&run->page, check, &run->targets, run->status == EXIT_CLEAN);
	return NULL;
}

struct error *command_check(struct run *run)
{
	static const char *const scopes[] = { "container", "file" };
	const struct options *given = run->options;
	SCOPED(text_deinit) struct text list_text = { 0 };
	SCOPED(arch_list_deinit) struct arch_list list = { 0 };
	SCOPED(waivers_deinit) struct waivers waivers = { 0 };
	struct driver min_driver;
	struct check_options options = {
		.exact = option_given(given, OPTION_EXACT),
		.per_file = option_choice(given, OPTION_PER, scopes, COUNT_OF(scopes), 0),
		.strict = option_given(given, OPTION_STRICT),
		.accept_jit = option_given(given, OPTION_ACCEPT_JIT),
		.consistent = option_given(given, OPTION_CONSISTENT),
		.has_targets =
			option_given(given, OPTION_ON) || option_given(given, OPTION_MACHINE),
		.writes_baseline = option_given(given, OPTION_WRITE_BASELINE),
		.waivers = &waivers,
		.describe = describe_finding,
	};

	words_join(&given->values[OPTION_ARCH], &list_text);
	if (list_text.size) {
		TRY(error_at(run_arch_list(run, list_text.data, &list), "--arch"));
		options.archs = &list;
	}
	if (option_given(given, OPTION_MIN_DRIVER)) {
		TRY(error_at(driver_parse(option_value(given, OPTION_MIN_DRIVER), &min_driver),
			     "--min-driver"));
		options.min_driver = &min_driver;
	}
	TRY(read_selection(given, &options.selected));
	TRY(read_waivers(given, &waivers));
	TRY(run_gather_targets(run, false));

	SCOPED(check_deinit) struct check check;
	check_init(&check, &options, run->targets.count);
	return run_and_report(run, &check);
}
