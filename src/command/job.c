#include "command/job.h"

#include "command/settings.h"
#include "fix/fix.h"
#include "result/complete.h"

#define PROBLEMS_SHOWN 10

struct error *job_prepare(struct job *job)
{
	TRY(options_check(&job->options));
	if ((job->options.command != COMMAND_CHECK && job->options.command != COMMAND_SIZE) ||
	    option_given(&job->options, OPTION_INIT))
		return NULL;
	TRY(settings_read(&job->options, &job->config));
	return options_check(&job->options);
}

struct error *job_run(struct job *job)
{
	if (option_given(&job->options, OPTION_FETCH) && !job->helper)
		return error_new(
			ERROR_UNSUPPORTED,
			"this build has no network code; --fetch is in fatscan's Python package (pip install fatscan)");
	if (option_given(&job->options, OPTION_RUN) && !job->helper)
		return error_new(
			ERROR_UNSUPPORTED,
			"--run is in fatscan's Python package: pip install fatscan && python -m fatscan --run");
	job->page.format = job->options.format;
	job->page.leaves_nothing_out = job->options.values[OPTION_VERBOSE].count > 1;
	job->page.verbose = option_given(&job->options, OPTION_VERBOSE);
	return command_table[job->options.command].run(job);
}

void job_raise(struct job *job, enum exit_status status)
{
	job->status = MAX(job->status, status);
}

void job_raise_for(struct job *job, const struct answer *answer)
{
	bool is_strict = option_given(&job->options, OPTION_STRICT);

	if (answer->kind == ANSWER_UNKNOWN)
		job_raise(job, EXIT_UNDECIDED);
	if (answer->kind == ANSWER_FAILS ||
	    (is_strict && (answer->kind == ANSWER_LIMITED || answer->has_partial)))
		job_raise(job, EXIT_FINDING);
}

void job_warn(struct job *job, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *message = memory_vprintf(format, arguments);
	va_end(arguments);
	job->caller.warn(job->caller.context, message);
}

void job_note(struct job *job, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *message = memory_vprintf(format, arguments);
	va_end(arguments);
	if (output_table[job->options.format].shows_notes)
		*vec_push(&job->notes) = arena_string(&job->arena, message);
	else
		job->caller.warn(job->caller.context, message);
}

void job_warn_of_problems(struct job *job, const struct file *file, size_t *count)
{
	vec_each(problem, &file->problems) {
		job_raise(job, EXIT_UNDECIDED);
		if ((*count)++ < PROBLEMS_SHOWN || job->page.verbose)
			job_warn(job, "%s: %s", file->path, problem->message);
	}
}

void job_warn_of_more_problems(struct job *job, size_t count)
{
	if (count > PROBLEMS_SHOWN && !job->page.verbose)
		job_warn(job, "and %s; -v shows them all",
			 words_counted(count - PROBLEMS_SHOWN, "more problem").text);
}

void job_warn_of_unread(struct job *job, const struct stacks *stacks)
{
	size_t count = 0;

	vec_each(file, &stacks->files)
		if (stack_file_is_asked(file))
			job_warn_of_problems(job, file->file, &count);
	vec_each(file, &stacks->other_files)
		if ((*file)->file->place.is_supplier)
			job_warn_of_problems(job, (*file)->file, &count);
	job_warn_of_more_problems(job, count);
}

bool job_is_together(const struct job *job, const struct inventory *inventory)
{
	bool is_such_a_report = inventory->arguments.count == 1 && inventory->systems.count &&
				inventory->systems.at[0]->is_one_installation;

	return option_given(&job->options, OPTION_TOGETHER) || job->uses_default_paths ||
	       is_such_a_report;
}

struct error *job_open_catalog(struct job *job)
{
	if (job->catalog.date)
		return NULL;
	catalog_add_built_in(&job->catalog);
	vec_each(path, &job->options.values[OPTION_CATALOG])
		TRY(catalog_add_file(&job->catalog, *path));
	return NULL;
}

void job_build_stacks(struct job *job, const struct inventory *inventory,
		      const target_list *targets, struct stacks *ret)
{
	const struct options *options = &job->options;
	struct stack_options chosen = {
		.each = option_given(options, OPTION_EACH),
		.together = job_is_together(job, inventory),
		.matches = option_given(options, OPTION_MATCH),
		.for_builder = options->command == COMMAND_CHECK,
		.arguments = inventory->arguments,
		.variables = job->variables,
		.gpu_packages = job->catalog.gpu_packages,
		.experiments = job->catalog.experiments,
		.troubled = targets->count ? NULL : machine_if_troubled(&job->machine, &job->arena),
	};

	/* In check, --ignore waives findings, and leaves nothing out. */
	if (options->command != COMMAND_CHECK)
		chosen.ignores = options->values[OPTION_IGNORE];
	stacks_init(ret, inventory, targets, &chosen);
}

void job_judge(struct job *job, const struct inventory *inventory, const target_list *targets,
	       struct stacks *ret)
{
	job_build_stacks(job, inventory, targets, ret);
	fixes_find(ret, &job->catalog);
}

void job_write(struct job *job, struct results *results)
{
	size_t count = job->roots.roots.count;

	if (count)
		results->title =
			count == 1 ? job->roots.roots.at[0].path :
				     arena_string(&job->arena, words_counted(count, "input").text);
	if (job->has_probed)
		results->machine = &job->machine;
	results->notes = job->notes;
	/* What a program asked for in so many words is still printed. */
	if (option_given(&job->options, OPTION_QUIET) && job->options.format == OUTPUT_TEXT &&
	    !results->rewritten)
		return;
	output_table[job->options.format].write[command_table[job->options.command].document](
		&job->page, results);
}

void job_write_with_page(struct job *job, struct results *results, const target_list *shown_targets)
{
	SCOPED(stacks_deinit) struct stacks shown = { 0 };
	SCOPED(sizes_deinit) struct sizes sizes = { 0 };
	SCOPED(waivers_deinit) struct waivers no_waivers = { 0 };
	SCOPED(check_deinit) struct check check = { 0 };
	const struct check_options no_question = { 0 };

	if (job->options.format == OUTPUT_HTML) {
		/* The page's own targets are only shown: they set no exit status. */
		if (shown_targets != &job->targets)
			job_judge(job, &job->inventory, shown_targets, &shown);
		if (!results->check)
			check_init(&check, &no_question, &no_waivers, &job->stacks);
		sizes_init(&sizes, SIZE_BY_ARCH, &job->stacks);
		results->shown = shown_targets != &job->targets ? &shown : &job->stacks;
		if (results->shown == &shown || job->options.command == COMMAND_CHECK)
			result_complete(results->shown == &shown ? &shown : &job->stacks, true);
		results->check = results->check ? results->check : &check;
		results->sizes = &sizes;
	}
	job_write(job, results);
}

void job_deinit(struct job *job)
{
	stacks_deinit(&job->stacks);
	inventory_deinit(&job->inventory);
	catalog_deinit(&job->catalog);
	root_list_deinit(&job->roots);
	machine_deinit(&job->machine);
	target_list_deinit(&job->targets);
	vec_deinit(&job->notes);
	config_deinit(&job->config);
	options_deinit(&job->options);
	arena_deinit(&job->arena);
}
