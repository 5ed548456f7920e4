/* fatscan check */
#include <fcntl.h>
#include <unistd.h>

#include "command/settings.h"
#include "input/lines.h"
#include "report/answers.h"
#include "report/finding.h"
#include "store/baseline.h"

#define MAX_BASELINE_SIZE (64 * MIB)

/* The options of a check, with what they point to. */
struct question {
	struct check_options options;
	struct arch_list archs;
	struct driver min_driver;
	struct waivers waivers;
	const target_list *targets;
};

static void question_deinit(struct question *question)
{
	override_list_deinit(&question->options.overrides);
	arch_list_deinit(&question->archs);
	waivers_deinit(&question->waivers);
}

/* "100MB" is 100,000,000 bytes, as PyPI and GitHub count; "100MiB" is 104,857,600. */
static struct error *parse_size(const char *text, uint64_t *ret)
{
	static const char units[] = "kmgt";
	const char *at = text;
	unsigned whole = 0;
	double size, step = 1;

	size = skip_number(&at, &whole) ? whole : 0;
	if (skip_prefix(&at, "."))
		for (; is_digit(*at); at++)
			size += (*at - '0') * (step /= 10);
	at = skip_spaces(at);

	const char *unit = *at ? strchr(units, to_lower(*at)) : NULL;
	at += unit != NULL;

	double base = unit && skip_prefix(&at, "i") ? 1024 : 1000;
	for (const char *smaller = units; unit && smaller <= unit; smaller++)
		size *= base;
	skip_prefix(&at, "b");
	*ret = size < 1e18 ? (uint64_t)(size + 0.5) : 0;
	return *ret && !*at ?
		       NULL :
		       error_new(ERROR_USAGE,
				 "it takes a size such as 100MB, 1.5GB or 95MiB, not \"%.40s\"",
				 text);
}

static struct error *read_waivers(const struct options *options, struct waivers *ret)
{
	vec_each(text, &options->values[OPTION_IGNORE])
		TRY(error_in_option(waivers_add_ignore(ret, *text), options, OPTION_IGNORE));
	vec_each(path, &options->values[OPTION_BASELINE]) {
		SCOPED(text_deinit) struct text text = { 0 };

		TRY(error_at(text_read_file(*path, MAX_BASELINE_SIZE, &text), "%s", *path));
		TRY(error_at(store_read_baseline(reader_of(text_string(&text), text.size), ret),
			     "%s", *path));
	}
	return NULL;
}

/* A gate that checks nothing must not look like one that passed. */
static struct error *check_usage(const struct options *given, const struct check_options *options)
{
	bool has_list = check_runs_rule(
		&(struct check_options){ options->archs, options->overrides }, RULE_ARCH_MISSING);

	if (!has_list && (options->exact || options->accept_jit ||
			  option_given(given, OPTION_FROM) || option_given(given, OPTION_TOOLKIT)))
		return error_new(ERROR_USAGE,
				 "--exact, --accept-jit, --from and --toolkit go with --arch");
	each_rule(rule)
		if (options->selected.has[rule] && !check_runs_rule(options, rule))
			return error_in_option(
				error_new(
					ERROR_USAGE,
					"%s needs that rule's option too; fatscan-check(1) names it",
					rule_facts(rule).name),
				given, OPTION_SELECT);
	return NULL;
}

static struct error *read_question(struct job *job, struct question *question)
{
	static const char *const scopes[] = { "container", "file" };
	struct options *given = &job->options;
	struct check_options *options = &question->options;

	*options = (struct check_options){
		.exact = option_given(given, OPTION_EXACT),
		.per_file = option_choice(given, OPTION_PER, scopes, COUNT_OF(scopes), 0),
		.strict = option_given(given, OPTION_STRICT),
		.accept_jit = option_given(given, OPTION_ACCEPT_JIT),
		.consistent = option_given(given, OPTION_CONSISTENT),
		.has_targets =
			option_given(given, OPTION_ON) || option_given(given, OPTION_MACHINE),
		.writes_baseline = option_given(given, OPTION_WRITE_BASELINE),
		.fails_on_warning =
			option_choice(given, OPTION_FAIL_ON, severity_names, SEVERITY_COUNT,
				      SEVERITY_ERROR) == SEVERITY_WARNING,
		.warns_only = option_given(given, OPTION_WARN_ONLY),
		.settings_path = given->settings_path,
		.required_files = given->values[OPTION_REQUIRE],
	};
	if (option_given(given, OPTION_ARCH)) {
		TRY(error_in_option(job_arch_list(job,
						  options_join(given, &given->values[OPTION_ARCH]),
						  &question->archs),
				    given, OPTION_ARCH));
		options->archs = &question->archs;
	}
	if (option_given(given, OPTION_MIN_DRIVER)) {
		TRY(error_in_option(
			driver_parse(option_value(given, OPTION_MIN_DRIVER), &question->min_driver),
			given, OPTION_MIN_DRIVER));
		options->min_driver = &question->min_driver;
	}
	if (option_given(given, OPTION_MAX_SIZE))
		TRY(error_in_option(
			parse_size(option_value(given, OPTION_MAX_SIZE), &options->max_size), given,
			OPTION_MAX_SIZE));
	if (option_given(given, OPTION_SELECT))
		TRY(error_in_option(
			rules_from_names(options_join(given, &given->values[OPTION_SELECT]),
					 &options->selected),
			given, OPTION_SELECT));
	const char *misnamed = job->config.path ? NULL : config_find_misnamed();
	if (misnamed)
		job_warn(job, "%s was not read; name it " CONFIG_NAME ", or give it with --config",
			 misnamed);
	TRY(settings_read_overrides(job, &options->overrides));
	TRY(read_waivers(given, &question->waivers));
	return check_usage(given, options);
}

static struct error *close_written(FILE *out, const char *path)
{
	bool has_failed = ferror(out);

	return fclose(out) || has_failed ? error_at(error_from_errno("write it"), "%s", path) :
					   NULL;
}

static struct error *write_baseline(const char *path, const struct check *check)
{
	FILE *out = fopen(path, "we");

	if (!out)
		return error_at(error_from_errno("create it"), "%s", path);
	store_print(store_baseline(check), out);
	return close_written(out, path);
}

static void read_bytes(struct file *file, struct workers *workers, void *context)
{
	const struct question *question = context;

	check_read_bytes(&question->options, question->targets, file, workers);
}

static struct error *build_stacks(struct job *job, struct byte_reader reader)
{
	TRY(job_gather(job, &job->roots, reader, &job->inventory));

	job_judge(job, &job->inventory, &job->targets, &job->stacks);
	return NULL;
}

static struct error *write_settings(const struct proposal *proposal)
{
	FILE *out = fopen(CONFIG_NAME, "wxe");

	if (!out)
		return error_at(error_from_errno("create it"), CONFIG_NAME);
	config_write(proposal, out);

	struct error *error = close_written(out, CONFIG_NAME);
	if (error)
		unlink(CONFIG_NAME);
	return error;
}

static struct error *check_usage_of_init(const struct options *options)
{
	for (enum option_id id = 0; id < OPTION_FILES_FROM; id++)
		if (id != OPTION_INIT && option_given(options, id))
			return error_new(
				ERROR_USAGE,
				"--init writes what it finds, so it does not go with --%s; add that to the file afterwards",
				option_table[id].name);
	if (options->format != OUTPUT_TEXT)
		return error_new(ERROR_USAGE, "--init prints no report, so it takes no format");
	if (!faccessat(AT_FDCWD, CONFIG_NAME, F_OK, AT_SYMLINK_NOFOLLOW))
		return error_new(
			ERROR_USAGE, CONFIG_NAME
			" is here already, and --init overwrites nothing; move it away first");
	return NULL;
}

static struct error *init_settings(struct job *job)
{
	SCOPED(proposal_deinit) struct proposal proposal = { 0 };
	SCOPED(waivers_deinit) struct waivers no_waivers = { 0 };
	SCOPED(check_deinit) struct check check = { 0 };
	const struct check_options no_question = { 0 };

	TRY(check_usage_of_init(&job->options));
	TRY(job_find_roots(job));
	TRY(build_stacks(job, (struct byte_reader){ .targets = &job->targets }));
	job_warn_of_unread(job, &job->stacks);
	proposal_init(&proposal, &job->stacks);
	if (job->status == EXIT_UNDECIDED)
		return error_new(ERROR_UNREADABLE,
				 "not everything could be read, so no settings were written");
	if (!proposal.archs.count && !proposal.overrides.count)
		return error_new(ERROR_UNSUPPORTED,
				 "no kernels were found, so no settings were written");
	TRY(write_settings(&proposal));
	if (option_given(&job->options, OPTION_QUIET))
		return NULL;
	page_say(&job->page, "Wrote " CONFIG_NAME ", with %s. Read it, and commit it.",
		 words_counted(proposal.overrides.count, "override").text);
	check_init(&check, &no_question, &no_waivers, &job->stacks);
	if (check_has_failure(&check))
		page_say(
			&job->page,
			"\"fatscan check\" will still find errors that have nothing to do with architecture lists.");
	return NULL;
}

static void warn_of_unread_findings(struct job *job, const struct check *check)
{
	vec_each(finding, &check->findings)
		if (finding->rule == RULE_UNREADABLE && *finding->path && !finding->waived_by)
			job_warn(job, "%s: %s", finding->path, finding->text);
}

struct error *command_check(struct job *job)
{
	SCOPED(question_deinit) struct question question = { .targets = &job->targets };
	SCOPED(target_list_deinit) target_list usual = { 0 };
	SCOPED(check_deinit) struct check check = { 0 };

	if (option_given(&job->options, OPTION_INIT))
		return init_settings(job);
	TRY(read_question(job, &question));
	TRY(job_find_targets(job, false));
	TRY(job_find_roots(job));
	/* A CI server shows the report, and not the exit status or standard error. */
	if (job->status == EXIT_UNDECIDED)
		question.options.unread =
			"--machine or --deps was not understood in full; standard error has the cause";

	const target_list *shown_targets = job_shown_targets(job, &usual);
	TRY(build_stacks(job, (struct byte_reader){ read_bytes, &question, shown_targets }));
	check_init(&check, &question.options, &question.waivers, &job->stacks);
	if (stacks_facts(&job->stacks) != FACTS_ALL)
		job_note(job, "%s", words_old_report(stacks_facts(&job->stacks)).text);
	if (option_given(&job->options, OPTION_QUIET))
		warn_of_unread_findings(job, &check);
	if (question.options.writes_baseline)
		TRY(write_baseline(option_value(&job->options, OPTION_WRITE_BASELINE), &check));
	if (check_has_failure(&check))
		job_raise(job, EXIT_FINDING);
	if (check_is_undecided(&check))
		job_raise(job, EXIT_UNDECIDED);
	job_write_with_page(job,
			    &(struct results){ .stacks = &job->stacks,
					       .check = &check,
					       .has_passed = job->status == EXIT_CLEAN },
			    shown_targets);
	return NULL;
}
