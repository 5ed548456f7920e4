/* fatscan PATH...: the summary, and the verdict on each target. */
#include "cli/audit.h"
#include "fatbin/kernels.h"
#include "probe/trial.h"
#include "report/file.h"
#include "report/machine.h"
#include "report/overview.h"
#include "report/summary_tsv.h"

/* The JIT compiler can take minutes over a large module. */
#define TRIAL_TIMEOUT_S 120

/* A page that is written now and printed later, once it is known whether it is wanted. */
struct draft {
	struct page page;
	char *data;
	size_t size;
};

struct summary {
	struct run *run;
	struct tally tally;
	struct trials trials;
	bool verifies;
	/* One of these, by the format. */
	struct report_writer json;
	struct table tsv;
	struct overview overview;

	struct draft only_file, verified;
	size_t files_shown, named_files, package_count;
	char *package_words;
};

static void draft_open(struct draft *draft, const struct page *like)
{
	draft->page = *like;
	draft->page.has_content = false;
	draft->page.out = open_memstream(&draft->data, &draft->size);
	if (!draft->page.out)
		memory_exhausted();
}

/* Prints it on @page, unless that is NULL. */
static void draft_close(struct draft *draft, struct page *page)
{
	fclose(draft->page.out);
	if (page && draft->size) {
		fprintf(page->out, "%s%s", page->has_content ? "\n" : "", draft->data);
		page->has_content = page->wants_gap = true;
	}
	free(draft->data);
}

static void verify(struct summary *summary, struct assessment *assessment)
{
	struct run *run = summary->run;
	AUTO(error_free) struct error *error = trials_run(&summary->trials, assessment);

	if (error) {
		run_warn(run, "%s: %s", assessment->file->path, error->message);
		run_raise(run, EXIT_UNDECIDED);
	}
	for (size_t i = 0; i < assessment->target_count; i++) {
		vec_each(container, &assessment->file->containers) {
			enum agreement agreement = judgement_agreement(
				assessment->file, &assessment->judgements[i], container);

			run_raise(run, agreement == AGREEMENT_NO_ANSWER ? EXIT_UNDECIDED :
				       agreement == AGREEMENT_DISAGREES ? EXIT_FINDING :
									  EXIT_CLEAN);
		}
	}
	report_trials(&summary->verified.page, assessment);
}

static void add_for_people(struct summary *summary, const struct assessment *assessment)
{
	struct run *run = summary->run;
	const struct file *file = assessment->file;

	summary->named_files += file->reach == REACH_NAMED;
	overview_add(&summary->overview, assessment);
	if (!file->containers.count && !file->problems.count && file->reach != REACH_NAMED)
		return;
	if (run->page.verbose) {
		kernels_load(assessment->file, container_is_stranded, assessment, run_workers(run));
		page_gap(&run->page);
		report_file(&run->page, assessment);
	} else if (!summary->files_shown) {
		report_file(&summary->only_file.page, assessment);
	}
	summary->files_shown++;
}

static void add_file(struct summary *summary, struct assessment *assessment)
{
	struct run *run = summary->run;

	if (summary->verifies)
		verify(summary, assessment);
	if (run->page.format == OUTPUT_JSON) {
		if (summary->json.with_kernels)
			kernels_load(assessment->file, NULL, NULL, run_workers(run));
		report_add_file(&summary->json, assessment);
	} else if (run->page.format == OUTPUT_TSV) {
		summary_tsv_add(&summary->tsv, assessment);
		table_flush(&summary->tsv, &run->page);
	} else {
		add_for_people(summary, assessment);
	}
	tally_add(&summary->tally, assessment);
}

static void add_package(struct summary *summary, const struct package *package)
{
	if (summary->run->page.format == OUTPUT_JSON)
		report_add_package(&summary->json, package);
	if (!summary->package_count++ && package->name)
		summary->package_words = memory_printf("%s %s (%s)", package->name,
						       package->version ? package->version : "",
						       package_format_names[package->format]);
}

static void print_heading(struct summary *summary)
{
	const struct tally *tally = &summary->tally;
	struct run *run = summary->run;
	SCOPED(text_deinit) struct text line = { 0 };

	if (summary->package_count == 1 && summary->package_words && run->roots.roots.count == 1)
		text_printf(&line, "%s: ", summary->package_words);
	else if (run->roots.roots.count == 1)
		text_printf(&line, "%s: ", run->roots.roots.at[0].path);
	if (tally->files_with_code)
		text_printf(&line, "%s of device code in %s of %s",
			    words_size(tally->whole.device_code_size).text,
			    words_count(tally->files_with_code).text,
			    words_counted(run->examined, "file").text);
	else
		text_printf(&line, "no device code in %s%s",
			    words_counted(run->examined, "file").text,
			    tally->files_with_problems ? ", as far as they could be read" : "");
	page_gap(&run->page);
	page_say(&run->page, "%s", line.data);
}

static void finish_for_people(struct summary *summary)
{
	struct run *run = summary->run;
	struct page *page = &run->page;
	bool one_file = summary->files_shown == 1 && summary->tally.whole.file_count == 1;

	if (!one_file || !summary->named_files || run->examined > 1)
		print_heading(summary);
	draft_close(&summary->only_file, one_file ? page : NULL);
	if (!one_file) {
		overview_print_files(page, &summary->overview, &summary->tally);
		overview_print_whole(page, &run->targets, &summary->tally);
	}
	draft_close(&summary->verified, page);
	page_gap(page);
	if (run->probed && !run->targets.count &&
	    (summary->tally.files_with_code || run->machine.state != MACHINE_NO_DRIVER))
		page_say(page, "%s. To judge another machine: --on GPU[@DRIVER]",
			 words_machine_trouble(&run->machine).text);
}

static void finish(struct summary *summary)
{
	struct run *run = summary->run;

	tally_finish(&summary->tally);
	run_judge(run, &summary->tally);
	if (run->page.format == OUTPUT_TEXT || run->page.format == OUTPUT_MARKDOWN) {
		finish_for_people(summary);
		return;
	}
	if (run->page.format == OUTPUT_JSON)
		report_end(&summary->json, &summary->tally, run->examined);
	else
		table_flush(&summary->tsv, &run->page);
	draft_close(&summary->only_file, NULL);
	draft_close(&summary->verified, NULL);
	if (run->probed && !run->targets.count && run->machine.state != MACHINE_NO_DRIVER)
		run_warn(run, "%s", words_machine_trouble(&run->machine).text);
}

static struct error *check_usage(const struct options *options)
{
	if (option_given(options, OPTION_VERIFY) &&
	    (option_given(options, OPTION_ON) || option_given(options, OPTION_MACHINE)))
		return error_new(
			ERROR_USAGE,
			"--verify asks this machine's driver, so it does not go with --on or --machine");
	if (option_given(options, OPTION_VERIFY) &&
	    (options->format == OUTPUT_HTML || options->format == OUTPUT_TSV))
		return error_new(ERROR_USAGE,
				 "--verify's answers are shown as text, Markdown or JSON");
	if (option_given(options, OPTION_KERNELS) && options->format != OUTPUT_JSON)
		return error_new(
			ERROR_USAGE,
			"--kernels goes with --json here; \"fatscan list --kernels\" prints them as text");
	return NULL;
}

struct error *command_scan(struct run *run)
{
	struct summary summary = { .run = run, .overview = { .targets = &run->targets } };
	enum output_format format = run->page.format;

	TRY(check_usage(run->options));
	if (format == OUTPUT_HTML)
		return audit_scan(run);
	TRY(run_gather_targets(run, run->options->operands.count ||
					    option_given(run->options, OPTION_FILES_FROM) ||
					    option_given(run->options, OPTION_PID)));
	TRY(run_gather_roots(run));
	summary.verifies = option_given(run->options, OPTION_VERIFY) && run->targets.count;
	if (option_given(run->options, OPTION_VERIFY) && !summary.verifies) {
		run_warn(run, "--verify needs a GPU. %s",
			 words_machine_trouble(&run->machine).text);
		run_raise(run, EXIT_UNDECIDED);
	}
	tally_init(&summary.tally, run->targets.count, false);
	trials_init(&summary.trials, run->targets.count,
		    option_number(run->options, OPTION_TIMEOUT, TRIAL_TIMEOUT_S));
	draft_open(&summary.only_file, &run->page);
	draft_open(&summary.verified, &run->page);
	summary.json = (struct report_writer){ .out = stdout,
					       .with_kernels =
						       option_given(run->options, OPTION_KERNELS) };
	if (format == OUTPUT_JSON)
		report_begin(&summary.json, &run->targets, run->probed ? &run->machine : NULL);
	summary_tsv_headings(&summary.tsv);

	/* Only what parsed cleanly to its last byte may be handed to a driver. */
	run_start(run, summary.verifies	     ? DEPTH_BYTES :
		       format == OUTPUT_JSON ? DEPTH_IMAGES :
					       DEPTH_VERDICT);
	while (run_next(run)) {
		if (run->package)
			add_package(&summary, run->package);
		else
			add_file(&summary, &run->assessment);
	}
	finish(&summary);

	trials_deinit(&summary.trials);
	table_deinit(&summary.tsv);
	overview_deinit(&summary.overview);
	tally_deinit(&summary.tally);
	free(summary.package_words);
	return NULL;
}
