/* fatscan size */
#include "cli/run.h"
#include "report/archs.h"
#include "report/change.h"
#include "store/audit.h"

struct error *command_size(struct run *run)
{
	SCOPED(sizes_deinit) struct sizes sizes = { .by = (enum size_by)option_choice(
							    run->options, OPTION_BY, size_by_names,
							    SIZE_BY_COUNT, SIZE_BY_ARCH) };
	SCOPED(text_deinit) struct text list_text = { 0 };
	SCOPED(arch_list_deinit) struct arch_list list = { 0 };
	bool drops = option_given(run->options, OPTION_DROP);

	words_join(&run->options->values[OPTION_DROP], &list_text);
	if (drops)
		TRY(error_at(run_arch_list(run, list_text.data, &list), "--drop"));
	if (list.needs_toolkit || (drops && run->page.format == OUTPUT_TSV))
		return error_new(
			ERROR_USAGE,
			"--drop takes architectures by number, and is shown as text, Markdown or JSON");
	TRY(run_gather_roots(run));

	SCOPED(drop_deinit) struct drop drop;
	SCOPED(diff_deinit) struct diff diff;
	drop_init(&drop, &list.entries);
	for (run_start(run, DEPTH_VERDICT); run_next(run);) {
		if (run->assessed)
			sizes_add(&sizes, run->assessment.file, run_workers(run));
		if (run->assessed && drops)
			drop_add(&drop, &run->assessment);
	}
	sizes_sort(&sizes);
	drop_finish(&drop);
	diff_init(&diff, &drop.before, &drop.after);

	if (run->page.format == OUTPUT_JSON) {
		store_print(store_sizes(&sizes, drops ? &drop : NULL, &diff), stdout);
		return NULL;
	}
	if (sizes.rows.count || run->status == EXIT_CLEAN)
		report_sizes(&run->page, &sizes);
	if (drops) {
		page_gap(&run->page);
		report_list_reading(&run->page, &list, 0);
		report_drop(&run->page, &sizes, &drop, &diff);
	}
	return NULL;
}
