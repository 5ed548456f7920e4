#include "cli/audit.h"

#include "report/finding.h"
#include "report/html.h"

void audit_run(struct run *run, struct check *check)
{
	bool makes_page = run->page.format == OUTPUT_HTML;
	SCOPED(vec_deinit) target_list usual = { 0 };
	SCOPED(audit_page_deinit) struct audit_page page = { .targets = run->targets.count ?
										&run->targets :
										&usual };
	SCOPED(tally_deinit) struct tally tally;

	/* The page's own targets are only shown: they set no exit status. */
	if (makes_page && !run->targets.count)
		audit_page_default_targets(&usual);
	tally_init(&tally, page.targets->count, false);
	run_start(run, DEPTH_VERDICT);
	check->workers = run_workers(run);
	while (run_next(run)) {
		if (run->package) {
			check_package(check, run->package);
			continue;
		}
		check_file(check, &run->assessment);
		if (makes_page) {
			SCOPED(assessment_deinit) struct assessment shown;

			assessment_init(&shown, run->assessment.file, page.targets);
			audit_page_add(&page, &shown);
			tally_add(&tally, &shown);
		}
	}
	check_finish(check);
	tally_finish(&tally);
	if (makes_page)
		audit_page_print(stdout, &page, &tally, check,
				 run->roots.roots.count == 1 ?
					 run->roots.roots.at[0].path :
					 words_counted(run->roots.roots.count, "input").text);
}

struct error *audit_scan(struct run *run)
{
	SCOPED(waivers_deinit) struct waivers waivers = { 0 };

	TRY(run_gather_targets(run, false));
	TRY(run_gather_roots(run));

	SCOPED(check_deinit) struct check check;
	check_init(&check,
		   &(struct check_options){ .waivers = &waivers, .describe = describe_finding },
		   run->targets.count);
	audit_run(run, &check);
	run_judge(run, &check.tally);
	return NULL;
}
