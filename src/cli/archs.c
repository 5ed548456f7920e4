/* fatscan archs */
#include "report/archs.h"

#include "cli/run.h"
#include "store/audit.h"

static bool has_ptx(const arch_entries *entries)
{
	vec_each(entry, entries)
		if (entry->ptx)
			return true;
	return false;
}

/* What is printed for a build to read: the list filtered, converted, or both. */
static void rewrite(struct run *run, const struct arch_list *list, unsigned toolkit,
		    struct text *ret)
{
	enum dialect dialect = (enum dialect)option_choice(run->options, OPTION_AS, dialect_names,
							   DIALECT_COUNT, DIALECT_AUTO);
	bool filters = option_given(run->options, OPTION_FILTER);
	SCOPED(vec_deinit) arch_entries kept = { 0 };

	if (filters)
		arch_list_filter(list, toolkit, ret, &kept);
	vec_each(entry, &list->entries)
		if (toolkit && !arch_entry_buildable(entry, toolkit) &&
		    (!filters || !kept.count || run->page.verbose))
			run_warn(run, "%s", words_unbuildable(entry, toolkit).text);
	if (dialect || !kept.count)
		ret->size = 0;
	if (dialect && (!filters || kept.count) &&
	    !arch_entries_spell(filters ? &kept : &list->entries, dialect, ret))
		run_warn(
			run,
			"the %s spelling cannot say exactly this list; \"fatscan archs\" shows what the result builds",
			dialect_names[dialect]);
	if (kept.count && has_ptx(&list->entries) && !has_ptx(&kept))
		run_warn(
			run,
			"the list's PTX went with what CUDA %s cannot build, so later GPUs get no code",
			version_label(toolkit).text);
	if (!ret->size)
		run_raise(run, EXIT_FINDING);
}

static struct error *describe_toolkit(struct run *run, unsigned toolkit)
{
	const struct release *release = toolkit ? release_find(toolkit) : release_newest();
	SCOPED(vec_deinit) arch_entries entries = { 0 };

	if (option_given(run->options, OPTION_FILTER) || option_given(run->options, OPTION_AS))
		return error_new(
			ERROR_USAGE,
			"--filter and --as need a list; \"all\" is everything that the toolkit builds");
	toolkit_entries(release->cuda, &entries);
	if (run->page.format == OUTPUT_JSON)
		store_print(store_archs(&entries, DIALECT_AUTO, release->cuda, NULL), stdout);
	else
		report_toolkit(&run->page, release);
	return NULL;
}

struct error *command_archs(struct run *run)
{
	bool filters = option_given(run->options, OPTION_FILTER),
	     rewrites = filters || option_given(run->options, OPTION_AS);
	SCOPED(text_deinit) struct text text = { 0 };
	SCOPED(text_deinit) struct text rewritten = { 0 };
	SCOPED(arch_list_deinit) struct arch_list list = { 0 };
	unsigned toolkit;

	TRY(run_toolkit(run, &toolkit));
	if (!run->options->operands.count)
		return describe_toolkit(run, toolkit);
	words_join(&run->options->operands, &text);
	TRY(run_arch_list(run, text_string(&text), &list));
	if (!toolkit && (filters || list.needs_toolkit))
		return error_new(ERROR_USAGE,
				 "%s depends on the toolkit; name one with --toolkit X.Y",
				 filters ? "--filter" : "\"all\"");
	if (toolkit && !filters && !toolkit_builds_all(&list.entries, toolkit))
		run_raise(run, EXIT_FINDING);
	if (rewrites)
		rewrite(run, &list, toolkit, &rewritten);

	if (run->page.format == OUTPUT_JSON)
		store_print(store_archs(&list.entries, list.dialect, toolkit,
					rewrites ? text_string(&rewritten) : NULL),
			    stdout);
	else if (!rewrites)
		report_archs(&run->page, &list, toolkit);
	else if (rewritten.size)
		puts(rewritten.data); /* the user's own words, or ours */
	return NULL;
}
