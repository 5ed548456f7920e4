/* fatscan archs */
#include "report/archs.h"

#include "command/job.h"

static bool has_ptx(const arch_entries *entries)
{
	vec_each(entry, entries)
		if (entry->ptx)
			return true;
	return false;
}

/* What is printed for a build to read: the list filtered, converted, or both. */
static void rewrite(struct job *job, const struct arch_list *list, unsigned toolkit,
		    struct text *ret)
{
	enum dialect dialect = (enum dialect)option_choice(&job->options, OPTION_AS, dialect_names,
							   DIALECT_COUNT, DIALECT_AUTO);
	bool filters = option_given(&job->options, OPTION_FILTER);
	SCOPED(vec_deinit) arch_entries kept = { 0 };

	if (filters)
		arch_list_filter(list, toolkit, ret, &kept);
	vec_each(entry, &list->entries)
		if (toolkit && !arch_entry_buildable(entry, toolkit) &&
		    (!filters || !kept.count || job->page.verbose))
			job_warn(job, "%s", words_unbuildable(entry, toolkit).text);
	if (dialect || !kept.count)
		ret->size = 0;
	if (dialect && (!filters || kept.count) &&
	    !arch_entries_spell(filters ? &kept : &list->entries, dialect, ret))
		job_warn(
			job,
			"the %s syntax cannot say exactly this list; \"fatscan archs\" shows what the result builds",
			dialect_names[dialect]);
	if (kept.count && has_ptx(&list->entries) && !has_ptx(&kept))
		job_warn(
			job,
			"the list's PTX went with what CUDA %s cannot build, so later GPUs get no code",
			version_label(toolkit).text);
	if (!ret->size)
		job_raise(job, EXIT_FINDING);
}

struct error *command_archs(struct job *job)
{
	struct options *options = &job->options;
	bool filters = option_given(options, OPTION_FILTER),
	     rewrites = filters || option_given(options, OPTION_AS);
	SCOPED(text_deinit) struct text rewritten = { 0 };
	SCOPED(arch_list_deinit) struct arch_list list = { 0 };
	unsigned toolkit;

	TRY(job_toolkit(job, &toolkit));
	if (!options->operands.count && rewrites)
		return error_new(
			ERROR_USAGE,
			"--filter and --as need a list; \"all\" is everything that the toolkit builds");
	if (!options->operands.count) {
		job_write(job, &(struct results){ .toolkit = toolkit ? toolkit :
								       release_newest()->cuda });
		return NULL;
	}
	TRY(job_arch_list(job, options_join(options, &options->operands), &list));
	if (!toolkit && (filters || list.needs_toolkit))
		return error_new(ERROR_USAGE,
				 "%s depends on the toolkit; name one with --toolkit X.Y",
				 filters ? "--filter" : "\"all\"");
	if (toolkit && !filters && !toolkit_builds_all(&list.entries, toolkit))
		job_raise(job, EXIT_FINDING);
	if (rewrites)
		rewrite(job, &list, toolkit, &rewritten);
	job_write(job, &(struct results){ .list = &list,
					  .toolkit = toolkit,
					  .rewritten = rewrites ? text_string(&rewritten) : NULL });
	return NULL;
}
