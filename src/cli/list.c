/* fatscan list */
#include "report/list.h"

#include "cli/run.h"
#include "fatbin/kernels.h"
#include "report/words.h"

struct error *command_list(struct run *run)
{
	bool with_kernels = option_given(run->options, OPTION_KERNELS);
	struct report_writer json = { .out = stdout, .with_kernels = with_kernels };
	enum output_format format = run->page.format;

	TRY(run_gather_targets(run, false));
	TRY(run_gather_roots(run));

	SCOPED(table_deinit) struct table tsv = { 0 };
	SCOPED(tally_deinit) struct tally tally;
	tally_init(&tally, run->targets.count, false);
	list_tsv_headings(&tsv, &run->targets, with_kernels);
	if (format == OUTPUT_JSON)
		report_begin(&json, &run->targets, NULL);
	for (run_start(run, DEPTH_IMAGES); run_next(run);) {
		const struct assessment *assessment = &run->assessment;

		if (run->package) {
			if (format == OUTPUT_JSON)
				report_add_package(&json, run->package);
			continue;
		}
		if (with_kernels)
			kernels_load(assessment->file, NULL, NULL, run_workers(run));
		if (format == OUTPUT_JSON) {
			report_add_file(&json, assessment);
		} else if (format == OUTPUT_TSV) {
			list_tsv_add(&tsv, assessment, with_kernels);
			table_flush(&tsv, &run->page);
		} else if (assessment->file->containers.count ||
			   assessment->file->reach == REACH_NAMED) {
			report_list(&run->page, assessment, with_kernels);
		}
		tally_add(&tally, assessment);
	}
	tally_finish(&tally);
	run_judge(run, &tally);
	if (format == OUTPUT_JSON)
		report_end(&json, &tally, run->examined);
	else if (format == OUTPUT_TSV)
		table_flush(&tsv, &run->page);
	else if (!run->page.has_content && !tally.files_with_problems)
		page_say(&run->page, "No device code in %s.",
			 words_counted(run->examined, "file").text);
	return NULL;
}
