/* fatscan diff */
#include "cli/run.h"
#include "report/change.h"
#include "store/audit.h"

static void read_side(struct run *run, const char *path, struct tally *ret)
{
	root_list_deinit(&run->roots);
	root_list_add(&run->roots, path, REACH_NAMED);
	tally_init(ret, 0, true);
	for (run_start(run, DEPTH_VERDICT); run_next(run);)
		if (run->assessed)
			tally_add(ret, &run->assessment);
	tally_finish(ret);
}

struct error *command_diff(struct run *run)
{
	const word_list *paths = &run->options->operands;

	if (paths->count != 2)
		return error_new(
			ERROR_USAGE,
			"name the old release and the new: two files, packages, directories or saved reports");

	SCOPED(tally_deinit) struct tally before;
	SCOPED(tally_deinit) struct tally after;
	SCOPED(diff_deinit) struct diff diff;
	read_side(run, paths->at[0], &before);
	read_side(run, paths->at[1], &after);
	diff_init(&diff, &before, &after);

	bool lost_support = diff_lost_support(&diff, option_given(run->options, OPTION_STRICT));
	run_raise(run, diff_is_undecided(&diff) ? EXIT_UNDECIDED :
		       lost_support		? EXIT_FINDING :
						  EXIT_CLEAN);
	if (run->page.format == OUTPUT_JSON) {
		store_print(store_diff(&diff, lost_support), stdout);
		return NULL;
	}

	const char *old = base_name(paths->at[0]), *new = base_name(paths->at[1]);
	bool names_tell = *old && *new && !same_text(old, new);
	page_say(&run->page, "From %s to %s", names_tell ? old : paths->at[0],
		 names_tell ? new : paths->at[1]);
	page_gap(&run->page);
	report_diff(&run->page, &diff, lost_support);
	return NULL;
}
