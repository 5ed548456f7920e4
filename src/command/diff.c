/* fatscan diff */
#include "command/job.h"

struct release_read {
	struct root_list roots;
	struct inventory inventory;
	struct stacks stacks;
};

static void release_read_deinit(struct release_read *side)
{
	stacks_deinit(&side->stacks);
	inventory_deinit(&side->inventory);
	root_list_deinit(&side->roots);
}

static void read_bytes(struct file *file, struct workers *workers, void *context)
{
	(void)context;
	diff_read_bytes(file, workers);
}

static struct error *read_side(struct job *job, const char *path, struct release_read *ret)
{
	root_list_add(&ret->roots, path, REACH_NAMED);
	return job_gather(job, &ret->roots, (struct byte_reader){ read_bytes, NULL, &job->targets },
			  &ret->inventory);
}

static void build_stacks(struct job *job, struct release_read *side)
{
	job_judge(job, &side->inventory, &job->targets, &side->stacks);
	job_warn_of_unread(job, &side->stacks);
}

/* A machine that is certainly worse off decides it, whatever else is unknown. */
static void compare_on_machines(struct job *job, const struct stacks *before,
				const struct stacks *after)
{
	SCOPED(machines_diff_deinit) struct machines_diff diff;

	machines_diff_init(&diff, before, after);
	if (diff.worse_count || diff.unknown_count)
		job_raise(job, diff.worse_count ? EXIT_FINDING : EXIT_UNDECIDED);
	job_write(job, &(struct results){ .machines_diff = &diff });
}

struct error *command_diff(struct job *job)
{
	const name_list *paths = &job->options.operands;
	SCOPED(release_read_deinit) struct release_read before = { 0 };
	SCOPED(release_read_deinit) struct release_read after = { 0 };
	SCOPED(diff_deinit) struct diff diff = { 0 };

	if (paths->count != 2)
		return error_new(
			ERROR_USAGE,
			"name the old release and the new: two files, packages, images, directories or saved reports");
	TRY(job_find_targets(job, false));
	if (!job->targets.count && option_given(&job->options, OPTION_MACHINE))
		return error_new(ERROR_UNREADABLE, "there is no machine to compare them on");
	TRY(read_side(job, paths->at[0], &before));
	TRY(read_side(job, paths->at[1], &after));

	unsigned facts = diff_level_facts(&before.inventory, &after.inventory);

	if (facts != FACTS_ALL)
		job_note(
			job,
			"a report from an earlier fatscan lacks some facts, so %s were not compared",
			facts & FACTS_LOADER ? "imports" :
			facts & FACTS_LINKS  ? "symbol versions and installed files" :
					       "links and driver functions");
	build_stacks(job, &before);
	build_stacks(job, &after);
	if (job->targets.count) {
		compare_on_machines(job, &before.stacks, &after.stacks);
		return NULL;
	}
	diff_init(&diff, &before.stacks, &after.stacks, option_given(&job->options, OPTION_STRICT));
	if (diff_lost_support(&diff))
		job_raise(job, EXIT_FINDING);
	if (diff_is_undecided(&diff))
		job_raise(job, EXIT_UNDECIDED);
	job_write(job, &(struct results){
			       .diff = &diff, .old_path = paths->at[0], .new_path = paths->at[1] });
	return NULL;
}
