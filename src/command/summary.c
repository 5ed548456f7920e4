/* fatscan PATH... and fatscan list: the stacks, and their answer on each target. */
#include <unistd.h>

#include "audit/match.h"
#include "command/helper.h"
#include "command/job.h"
#include "fatbin/kernels.h"
#include "report/answers.h"
#include "result/complete.h"

/* The JIT compiler can take minutes over a large module. */
#define TRIAL_TIMEOUT_S 120
/* Of the containers that an answer rests on, and that do not name their source. */
#define CONTAINERS_NAMED 3

struct reading {
	struct job *job;
	const target_list *targets;
	bool verifies;
	VEC(struct error *) trial_errors;
};

struct wanted {
	const struct file *file;
	bool *containers;
};

static bool is_wanted(const struct container *container, const void *context)
{
	const struct wanted *wanted = context;

	return wanted->containers[container - wanted->file->containers.at];
}

static void want_kernels_on(const struct stack_file *file, const struct target *target,
			    bool of_all_stranded, struct wanted *wanted)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	size_t count = 0;

	if (!of_all_stranded && code_answer_on(file, target).extent != EXTENT_KERNELS)
		return;
	struct file_account account = code_account_on(file, target, &arena);
	vec_each(container, &file->file->containers) {
		bool *is_marked = &wanted->containers[container - file->file->containers.at];

		if (of_all_stranded)
			*is_marked |= account_of(&account, container)->is_stranded;
		else if (account_of(&account, container)->is_blamed && !container_source(container))
			*is_marked |= count++ < CONTAINERS_NAMED;
	}
}

/* The answer names what cannot be used, and -vv names every kernel of it, as -v does for a file
 * that was named. */
static void read_stranded_kernels(const struct reading *reading, struct file *file,
				  struct workers *workers)
{
	bool is_verbose = (reading->job->page.leaves_nothing_out ||
			   (reading->job->page.verbose && file->place.reach == REACH_NAMED)) &&
			  command_table[reading->job->options.command].document == DOCUMENT_SUMMARY;
	AUTO(free) bool *marks = memory_zeroed(file->containers.count, sizeof(*marks));
	struct wanted wanted = { file, marks };
	struct stack_file alone;

	stack_file_init(&alone, file);
	vec_each(target, reading->targets)
		want_kernels_on(&alone, target, is_verbose, &wanted);
	stack_file_deinit(&alone);
	if (memchr(marks, true, file->containers.count))
		kernels_load(file, is_verbose ? OF_EVERY_IMAGE : OF_ONE_IMAGE, is_wanted, &wanted,
			     workers);
}

static void read_bytes(struct file *file, struct workers *workers, void *context)
{
	struct reading *reading = context;
	const struct job *job = reading->job;
	const struct options *options = &job->options;

	if (option_given(options, OPTION_KERNELS))
		kernels_load(file, OF_EVERY_IMAGE, NULL, NULL, workers);
	if (option_given(options, OPTION_MATCH))
		containers_match(file, &options->values[OPTION_MATCH], workers);
	if (reading->targets->count)
		read_stranded_kernels(reading, file, workers);
	if (reading->verifies)
		*vec_push(&reading->trial_errors) =
			error_at(job->caller.verify(job->caller.context, file, &job->targets,
						    (struct trial_options){
							    option_number(options, OPTION_TIMEOUT,
									  TRIAL_TIMEOUT_S),
							    option_number(options, OPTION_JOBS, 0),
							    option_given(options, OPTION_DEEP) },
						    workers),
				 "%s", file->path);
}

static struct error *check_usage(const struct job *job)
{
	const struct options *options = &job->options;

	if (option_given(options, OPTION_VERIFY) && !job->caller.verify)
		return error_new(ERROR_USAGE,
				 "only the tool can --verify; the library never loads libcuda");
	bool names_machine = option_given(options, OPTION_ON) ||
			     option_given(options, OPTION_MACHINE) ||
			     option_given(options, OPTION_DRIVER);
	if (option_given(options, OPTION_VERIFY) && names_machine)
		return error_new(
			ERROR_USAGE,
			"--verify asks this machine's driver, so it does not go with --on, --machine or --driver");
	if (option_given(options, OPTION_RUN) &&
	    (names_machine || option_given(options, OPTION_SYSTEM) ||
	     option_given(options, OPTION_ENV)))
		return error_new(
			ERROR_USAGE,
			"--run tries this machine as it is, so it does not go with --on, --machine, --driver, --system or --env");
	if (option_given(options, OPTION_VERIFY) &&
	    (options->format == OUTPUT_HTML || options->format == OUTPUT_TSV))
		return error_new(ERROR_USAGE,
				 "--verify's answers are shown as text, Markdown or JSON");
	if (option_given(options, OPTION_KERNELS) && options->command == COMMAND_SCAN &&
	    options->format != OUTPUT_JSON)
		return error_new(
			ERROR_USAGE,
			"--kernels goes with --json here; \"fatscan list --kernels\" prints them as text");
	return NULL;
}

static void match_reports(struct job *job)
{
	vec_each(file, &job->inventory.files)
		if ((*file)->is_from_report)
			containers_match(*file, &job->options.values[OPTION_MATCH], NULL);
}

static void warn_of_idle_patterns(struct job *job)
{
	const name_list *ignores = &job->stacks.options.ignores;
	bool has_match = false, has_report = false;

	for (size_t i = 0; i < ignores->count; i++)
		if (!job->stacks.ignore_was_used[i])
			job_warn(job, "--ignore %s matches no file or package", ignores->at[i]);
	vec_each(file, &job->stacks.files) {
		has_report |= file->file->is_from_report;
		vec_each(container, &file->file->containers)
			has_match |= !container->unmatched && stack_file_is_asked(file);
	}
	if (!job->stacks.options.matches || has_match)
		return;
	job_warn(job, "--match: no source file or kernel matches \"%.200s\"%s",
		 option_value(&job->options, OPTION_MATCH),
		 has_report ? "; a saved report names kernels only if it was made with --kernels" :
			      "");
	job_raise(job, EXIT_UNDECIDED);
}

static void judge_trials(struct job *job, struct reading *reading)
{
	vec_each(error, &reading->trial_errors) {
		if (*error) {
			job_warn(job, "%s", (*error)->message);
			job_raise(job, EXIT_UNDECIDED);
		}
	}
	vec_each(item, &job->inventory.files) {
		const struct file *file = *item;

		if (file->is_from_report && file->containers.count) {
			job_warn(
				job,
				"%s: --verify needs the file itself, and a saved report does not hold its bytes",
				file->path);
			job_raise(job, EXIT_UNDECIDED);
		}
		for (size_t i = 0;
		     file->measured.trials && i < job->targets.count * file->containers.count;
		     i++) {
			if (file->measured.trials[i].agreement == AGREEMENT_NO_ANSWER)
				job_raise(job, EXIT_UNDECIDED);
			if (file->measured.trials[i].agreement == AGREEMENT_DISAGREES)
				job_raise(job, EXIT_FINDING);
		}
	}
}

/* "Nothing here can use a GPU" is no answer for a project whose dependencies are only written down.
 */
static void warn_of_unread_pins(struct job *job)
{
	static const char *const names[] = { "uv.lock", "pylock.toml", "poetry.lock", "pixi.lock",
					     "requirements.txt" };

	vec_each(stack, &job->stacks.each)
		if ((job->targets.count ? (*stack)->answers : (*stack)->without_target)->kind !=
		    ANSWER_NONE)
			return;
	vec_each(folder, &job->options.operands)
		for (size_t i = 0; i < COUNT_OF(names); i++) {
			AUTO(free) char *path = memory_printf(
				"%s%s%s", *folder, ends_with(*folder, "/") ? "" : "/", names[i]);

			if (access(path, F_OK))
				continue;
			job_warn(job, "%s was not read; name it, to judge what it would install",
				 path);
			job_raise(job, EXIT_UNDECIDED);
		}
}

/* A target that certainly fails is decided, whatever else is unknown about it. */
static void judge_answers(struct job *job)
{
	vec_each(stack, &job->stacks.each)
		for (size_t i = 0;
		     i < MAX(job->targets.count, job->options.command == COMMAND_SCAN); i++)
			job_raise_for(job, job->targets.count ? &(*stack)->answers[i] :
								(*stack)->without_target);
}

static void warn_of_machine(struct job *job, bool wants_to_verify)
{
	const struct machine *machine = &job->machine;
	bool is_shown = output_table[job->options.format].shows_notes &&
			!option_given(&job->options, OPTION_QUIET);

	if (wants_to_verify && machine->state != MACHINE_READY) {
		job_warn(job, "--verify needs a GPU. %s", words_machine_trouble(machine).text);
		job_raise(job, EXIT_UNDECIDED);
	} else if (job->has_probed && !machine->targets.count &&
		   machine->state != MACHINE_NO_DRIVER && !is_shown) {
		job_warn(job, "%s", words_machine_trouble(machine).text);
	}
}

static void reading_deinit(struct reading *reading)
{
	vec_each(error, &reading->trial_errors)
		error_free(*error);
	vec_deinit(&reading->trial_errors);
}

struct error *command_summary(struct job *job)
{
	const struct options *options = &job->options;
	bool has_input = options->operands.count || option_given(options, OPTION_FILES_FROM) ||
			 option_given(options, OPTION_PID) || job->default_paths;
	SCOPED(target_list_deinit) target_list usual = { 0 };

	TRY(check_usage(job));
	TRY(job_find_targets(job, options->command == COMMAND_SCAN && has_input &&
					  !output_table[options->format].shows_usual_targets));
	TRY(job_find_roots(job));
	warn_of_machine(job, option_given(options, OPTION_VERIFY));

	SCOPED(reading_deinit) struct reading reading = { job, job_shown_targets(job, &usual),
							  option_given(options, OPTION_VERIFY) &&
								  job->targets.count &&
								  job->machine.state ==
									  MACHINE_READY };
	TRY(job_gather(job, &job->roots,
		       (struct byte_reader){ read_bytes, &reading, reading.targets },
		       &job->inventory));
	if (option_given(options, OPTION_MATCH))
		match_reports(job);

	if (option_given(options, OPTION_RUN))
		TRY(job_run_packages(job));
	job_judge(job, &job->inventory, &job->targets, &job->stacks);
	job_warn_of_unread(job, &job->stacks);
	warn_of_idle_patterns(job);
	if (options->command == COMMAND_SCAN)
		warn_of_unread_pins(job);
	if (reading.verifies)
		judge_trials(job, &reading);
	judge_answers(job);
	result_complete(&job->stacks, job->page.verbose || options->command == COMMAND_LIST ||
					      !output_table[options->format].shows_notes ||
					      options->format == OUTPUT_HTML);
	job_write_with_page(
		job,
		&(struct results){ .stacks = &job->stacks,
				   .with_kernels = option_given(options, OPTION_KERNELS) },
		reading.targets);
	return NULL;
}
