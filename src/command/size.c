/* fatscan size */
#include "command/job.h"

static void read_bytes(struct file *file, struct workers *workers, void *options)
{
	size_read_bytes(options, file, workers);
}

static struct error *read_dropped(struct job *job, struct arch_list *ret)
{
	struct options *options = &job->options;

	TRY(error_in_option(
		job_arch_list(job, options_join(options, &options->values[OPTION_DROP]), ret),
		options, OPTION_DROP));
	if (ret->needs_toolkit || options->format == OUTPUT_TSV)
		return error_new(
			ERROR_USAGE,
			"--drop takes architectures by number, and is shown as text, Markdown or JSON");
	return NULL;
}

static void mind_reports(struct job *job, enum size_by by)
{
	bool has_report = false;

	vec_each(file, &job->inventory.files) {
		if (!(*file)->is_from_report || !(*file)->containers.count)
			continue;
		has_report = true;
		if (by == SIZE_BY_KERNEL)
			file_add_problem(
				*file,
				error_new(
					ERROR_UNSUPPORTED,
					"a saved report does not hold kernels' sizes; scan the file itself"));
	}
	if (has_report && by != SIZE_BY_KERNEL && output_table[job->options.format].shows_notes)
		job_note(
			job,
			"a saved report has no bytes to sample, so download sizes are rough, and there is no advice on zstd or duplicates");
}

struct error *command_size(struct job *job)
{
	const struct options *given = &job->options;
	struct size_options options = { option_choice(given, OPTION_BY, size_by_names,
						      SIZE_BY_COUNT, SIZE_BY_ARCH),
					given->format != OUTPUT_TSV };
	SCOPED(arch_list_deinit) struct arch_list list = { 0 };
	SCOPED(sizes_deinit) struct sizes sizes = { 0 };
	SCOPED(vec_deinit) advice_list advice = { 0 };
	SCOPED(drop_deinit) struct drop drop = { 0 };
	struct driver min_driver = { .cuda = release_newest()->cuda };

	if (option_given(given, OPTION_MIN_DRIVER))
		TRY(error_in_option(
			driver_parse(option_value(given, OPTION_MIN_DRIVER), &min_driver), given,
			OPTION_MIN_DRIVER));
	if (option_given(given, OPTION_DROP)) {
		TRY(read_dropped(job, &list));
		options.dropped = &list.entries;
	}
	TRY(job_find_targets(job, false));
	TRY(job_find_roots(job));
	TRY(job_gather(job, &job->roots,
		       (struct byte_reader){ read_bytes, &options, &job->targets,
					     options.by == SIZE_BY_KERNEL },
		       &job->inventory));
	mind_reports(job, options.by);

	job_judge(job, &job->inventory, &job->targets, &job->stacks);
	job_warn_of_unread(job, &job->stacks);
	sizes_init(&sizes, options.by, &job->stacks);
	if (options.dropped)
		drop_init(&drop, &job->stacks, options.dropped, false);
	if (options.advises)
		advice_find(&job->stacks, min_driver.cuda, &advice);
	job_write(job, &(struct results){ .stacks = &job->stacks,
					  .sizes = &sizes,
					  .drop = options.dropped ? &drop : NULL,
					  .advice = &advice,
					  .list = &list,
					  .has_passed = job->status == EXIT_CLEAN });
	return NULL;
}
