/* One page of HTML with no scripts and nothing to fetch: the answer, packages against targets, and
 * files on demand. */
#include <stdio.h>
#include <string.h>

#include "model/supplier.h"
#include "report/answers.h"
#include "report/file.h"
#include "report/finding.h"
#include "report/format.h"
#include "report/headline.h"

#define CAUSES_SHOWN 1
#define KERNELS_SHOWN 3
#define PACKAGES_SHOWN 6

/* Each answer has a word and a mark as well as a colour, so that it reads in print and to every
 * eye. */
static const char style[] =
	"body{font:15px/1.45 system-ui,sans-serif;color:#1b1f24;background:#fff;margin:2em auto;padding:0 1.5em;max-width:90em}"
	"h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.15em;margin:1.8em 0 .5em;break-after:avoid}"
	"h3{font-size:1em;margin:1.4em 0 .4em;overflow-wrap:anywhere}p{margin:.3em 0}code{background:#f1f3f5;padding:0 .25em}"
	"table{border-collapse:collapse}th,td{border:1px solid #c8ccd2;padding:.25em .5em;text-align:left;vertical-align:top}"
	"thead th{background:#f1f3f5}tr,li,.answer{break-inside:avoid}small{color:#50565e;font-weight:400}.wide{overflow-x:auto}"
	"tbody th{font-weight:400;overflow-wrap:anywhere;min-width:14em}"
	".answer{display:flex;gap:1em;border-top:1px solid #c8ccd2;padding:.6em 0;max-width:62em}.answer>div{overflow-wrap:anywhere;min-width:0}"
	".tag{flex:0 0 6em;align-self:start;padding:.15em .5em;font-weight:700;border-radius:.25em}"
	".grid td,.grid thead th{white-space:nowrap;font-size:.86em;padding:.3em .4em}.grid a{color:inherit;text-decoration:none}sup{font-size:.72em}"
	".whole th{font-weight:700}.whole{border-bottom:3px double #50565e}"
	".loads{background:#cdeccf}.limited{background:#fdf0bd}.unknown{background:#e4dcf5;font-style:italic}"
	".fails{background:#f8c6c1;font-weight:700}.none{color:#6a7079}.n{text-align:right;white-space:nowrap}"
	".bar{display:block;border-top:.9em solid #41608a;min-width:1px;margin-top:.25em}.bars td:last-child{width:24em}"
	"dt{font-weight:700;float:left;clear:left;width:6em}dd{margin:0 0 .2em 6em}li{margin:.25em 0;overflow-wrap:anywhere}"
	"li:target{outline:2px solid #41608a}summary{cursor:pointer}details{margin:.3em 0}details[open]>.wide{margin:.4em 0 1em}"
	".count{font-size:1.2em;font-weight:700;margin-bottom:.6em}"
	"@media(max-width:40em){body{margin:1em auto;padding:0 .6em}.answer{flex-direction:column;gap:.3em}.tag{flex:none}"
	".grid tbody th{min-width:6em;font-size:.8em;position:sticky;left:0;background:#fff}.grid td,.grid thead th{font-size:.72em;padding:.3em .2em;white-space:normal}}"
	"@page{size:landscape;margin:1cm}@media print{body{margin:0;padding:0;font-size:8pt}"
	"tbody th{min-width:9em}details::details-content{content-visibility:visible}.wide{overflow:visible}}";

static const char *const marks[ANSWER_COUNT] = { [ANSWER_NONE] = "",
						 [ANSWER_LOADS] = "&#10003; ",
						 [ANSWER_LIMITED] = "&#9680; ",
						 [ANSWER_UNKNOWN] = "? ",
						 [ANSWER_FAILS] = "&#10007; " };

struct writing {
	FILE *out;
	const struct results *results;
	const target_list *targets;
	struct naming naming;
	struct index reasons; /* the numbered notes that the files' cells lead to */
};

static void put(const struct writing *writing, const char *before, const char *text,
		const char *after)
{
	fputs(before, writing->out);
	escape_print(writing->out, text, OUTPUT_HTML);
	fputs(after, writing->out);
}

/* The title names the one input, so paths need not repeat it. */
static const char *below_title(const struct writing *writing, const char *path)
{
	const char *title = writing->results->title;
	size_t size = strlen(title);

	return starts_with(path, title) && (path[size] == '!' || path[size] == '/') ?
		       path + size + 1 :
		       path;
}

static void print_cause(const struct writing *writing, const struct answer *answer,
			const struct cause *cause)
{
	SCOPED(explanation_deinit) struct explanation words;

	explain_cause(&words, &writing->naming, answer, cause);
	put(writing, "<p>", words.sentences, "");
	if (words.error)
		put(writing, "<br>Error: <code>", words.error, "</code>");
	if (words.layer)
		put(writing, "<br>From ", words.layer, "");
	if (words.fix)
		put(writing, "<br><b>Fix:</b> ", words.fix, ".");
	if (words.command)
		put(writing,
		    words.command_is_tried ? "<br><b>Run:</b> <code>" : "<br><b>Try:</b> <code>",
		    words.command, "</code>");
	if (words.assumption)
		put(writing, "<br><small>Assumed: ", words.assumption, ".</small>");
	fputs("</p>", writing->out);
}

static void print_causes(const struct writing *writing, const struct stack *stack,
			 const struct answer *answer)
{
	SCOPED(text_deinit) struct text success = { 0 };
	size_t shown = 0;

	if (!answer->causes.count) {
		add_success(&success, &writing->naming, stack, answer);
		put(writing, "<p>", success.data, "</p>");
	}
	while (shown < MIN(answer->causes.count, CAUSES_SHOWN) &&
	       answer->causes.at[shown].fault->weight == answer->kind)
		print_cause(writing, answer, &answer->causes.at[shown++]);
	if (shown == answer->causes.count)
		return;
	fprintf(writing->out, "<details><summary>%s, on ",
		words_counted(answer->causes.count - shown, "more cause").text);
	put(writing, "", words_target_briefly(answer->machine).text, "</summary>");
	while (shown < answer->causes.count)
		print_cause(writing, answer, &answer->causes.at[shown++]);
	fputs("</details>", writing->out);
}

/* Targets of which the same is to be said stand together. */
typedef VEC(const struct answer *) answer_group;

static void print_answer_group(const struct writing *writing, const struct stack *stack,
			       const answer_group *group)
{
	enum answer_kind kind = group->at[0]->kind;

	fprintf(writing->out, "<div class=\"answer\"><span class=\"tag %s\">%s%s</span><div>",
		answer_names[kind], marks[kind], answer_names[kind]);
	vec_each(answer, group) {
		SCOPED(text_deinit) struct text hosts = { 0 };

		add_names(&hosts, &writing->naming, &(*answer)->machine->hosts,
			  (*answer)->machine->hosts.count, "host");
		put(writing, "<b>", words_answered_target(stack, *answer).text, "</b> ");
		put(writing, "<small>", text_string(&hosts), "</small><br>");
	}
	print_causes(writing, stack, group->at[0]);
	fputs("</div></div>\n", writing->out);
}

/* The worst come first. */
static void print_answers(const struct writing *writing, const struct stack *stack)
{
	SCOPED(vec_deinit) VEC(answer_group) groups = { 0 };
	SCOPED(index_deinit) struct index bodies = { 0 };

	for (size_t i = 0; i < writing->targets->count; i++) {
		SCOPED(draft_deinit) struct draft body;
		struct writing aside = *writing;

		draft_init(&body, &(struct page){ 0 });
		aside.out = body.page.out;
		print_causes(&aside, stack, &stack->answers[i]);

		/* Machines fail alike if all that is not folded away is the same. */
		const char *text = draft_text(&body), *folded = strstr(text, "<details>");
		__auto_type group = index_item(&bodies, &groups, text,
					       folded ? (size_t)(folded - text) : strlen(text));

		*vec_push(group) = &stack->answers[i];
	}
	for (int kind = ANSWER_COUNT - 1; kind >= 0; kind--)
		vec_each(group, &groups)
			if ((int)group->at[0]->kind == kind)
				print_answer_group(writing, stack, group);
	vec_each(group, &groups)
		vec_deinit(group);
}

static void start_grid(const struct writing *writing, const char *heading)
{
	fprintf(writing->out,
		"<div class=\"wide\"><table class=\"grid\"><thead><tr><th scope=\"col\">%s</th>",
		heading);
	vec_each(target, writing->targets) {
		put(writing, "<th scope=\"col\">", target->gpu[0] ? target->gpu : "GPU", "<br>");
		fprintf(writing->out, "<small>%s<br>", cc_label(target->sm).text);
		put(writing, "driver ", driver_label(&target->driver).text, "</small></th>");
	}
	fputs("</tr></thead>\n<tbody>", writing->out);
}

static void print_cell(const struct writing *writing, enum answer_kind kind)
{
	fprintf(writing->out, "<td class=\"%s\">%s%s</td>", answer_names[kind], marks[kind],
		answer_names[kind]);
}

static void print_package(const struct writing *writing, const struct stack_package *package)
{
	put(writing, "<tr><th scope=\"row\">",
	    name_of_stack_package(&writing->naming, package).text, "");
	fprintf(writing->out, " <small>%s</small></th>",
		words_size(package->device_code_size).text);
	for (size_t i = 0; i < writing->targets->count; i++)
		print_cell(writing, package->answers[i]);
	fputs("</tr>\n", writing->out);
}

/* Those that people chose come before NVIDIA's, the largest first, and all but a few are folded
 * away. */
static void print_packages(const struct writing *writing, const struct stack *stack)
{
	size_t shown = 0, count = stack->packages.count;

	start_grid(writing, "Package");
	fputs("<tr class=\"whole\"><th scope=\"row\">Everything</th>", writing->out);
	for (size_t i = 0; i < writing->targets->count; i++)
		print_cell(writing, stack->answers[i].kind);
	fputs("</tr>\n", writing->out);
	/* In two rounds, so that NVIDIA's packages come last. */
	for (size_t i = 0; i < 2 * count; i++) {
		struct stack_package *const *package =
			&stack->packages.at[i < count ? i : i - count];
		bool is_nvidias =
			(*package)->package && supplier_is_nvidias((*package)->package->name);

		if (!(*package)->counts || is_nvidias != (i >= count))
			continue;
		if (shown++ == PACKAGES_SHOWN) {
			fputs("</tbody></table></div>\n<details><summary>The other packages</summary>",
			      writing->out);
			start_grid(writing, "Package");
		}
		print_package(writing, *package);
	}
	fputs("</tbody></table></div>\n", writing->out);
	if (shown > PACKAGES_SHOWN)
		fputs("</details>\n", writing->out);
}

static void print_file_cell(struct writing *writing, const struct file_account *account)
{
	SCOPED(explanation_deinit) struct explanation words;
	SCOPED(text_deinit) struct text reason = { 0 };
	enum answer_kind kind = account->kind;
	size_t number;

	explain_verdict(&words, &writing->naming, account);
	text_printf(&reason, "%s: %s.", verdict_names[account->answer.verdict.kind],
		    words.headline);
	explanation_as_paragraph(&words, &reason);
	if (words.fix)
		text_printf(&reason, " Fix: %s.", words.fix);
	if (account->kind > account->answer.kind && account->kind >= ANSWER_LIMITED)
		text_printf(&reason,
			    " The answer above tells of a fault that lies outside its kernels.");
	index_add_text(&writing->reasons, reason.data, &number);
	fprintf(writing->out, "<td class=\"%s\"><a href=\"#r%zu\"", answer_names[kind], number + 1);
	put(writing, " title=\"", reason.data, "\">");
	fprintf(writing->out, "%s%s<sup>%zu</sup><br><small>%s</small></a></td>", marks[kind],
		answer_names[kind], number + 1, verdict_names[account->answer.verdict.kind]);
}

static void print_file_row(struct writing *writing, const struct stack_file *file)
{
	put(writing, "<tr><th scope=\"row\">", below_title(writing, file->file->path), "<br>");
	fprintf(writing->out, "<small>%s; ", words_size(file_device_code_size(file->file)).text);
	put(writing, "", words_serves(file).text, "");
	if (words_exclusion(file->exclusion))
		put(writing, "; left out of the answer: ", words_exclusion(file->exclusion), "");
	fputs("</small></th>", writing->out);
	for (size_t i = 0; i < writing->targets->count; i++)
		print_file_cell(writing, &file->accounts[i]);
	fputs("</tr>\n", writing->out);
}

/* The files of one package, or with NULL those of none. */
static void print_files(struct writing *writing, const struct stack *stack,
			const struct stack_package *only)
{
	SCOPED(vec_deinit) VEC(const struct stack_file *) files = { 0 };

	for (size_t i = 0; i < (only ? 1 : stack->packages.count); i++) {
		const struct stack_package *package = only ? only : stack->packages.at[i];

		for (size_t set = 0; (only || !package->package) && set < package->sets.count;
		     set++)
			vec_each(file, &package->sets.at[set]->files)
				*vec_push(&files) = *file;
	}
	if (!files.count)
		return;
	put(writing, "<details><summary>",
	    only ? name_of_package(only->package).text : "Outside any package", "");
	fprintf(writing->out, " <small>%s</small></summary>",
		words_counted(files.count, "file").text);
	start_grid(writing, "File");
	vec_each(file, &files)
		print_file_row(writing, *file);
	fputs("</tbody></table></div></details>\n", writing->out);
}

static void print_facts(const struct writing *writing, const struct stack *stack)
{
	const struct totals totals = stack->totals;
	SCOPED(text_deinit) struct text components = { 0 };
	const struct variant_set *sets_floor = totals.sets_floor;
	struct coverage whole = totals.coverage;

	add_components(&components, stack, true);
	fprintf(writing->out, "<dl><dt>Code</dt><dd>%s in %s</dd>\n",
		words_size(totals.device_code_size).text,
		words_counted(totals.files_with_code, "file").text);
	if (components.size)
		put(writing, "<dt>CUDA</dt><dd>", components.data, "</dd>\n");
	if (sets_floor) {
		put(writing, "<dt>Driver</dt><dd>", words_floor(&whole).text, "; set by ");
		put(writing, "", below_title(writing, sets_floor->path), "</dd>\n");
	}
	if (totals.files_with_problems)
		fprintf(writing->out, "<dt>Unread</dt><dd><b>%s could not be read whole</b></dd>\n",
			words_counted(totals.files_with_problems, "file").text);
	if (stack->facts != FACTS_ALL)
		put(writing, "<dt>Note</dt><dd>", words_old_report(stack->facts).text, "</dd>\n");
	fputs("</dl>\n", writing->out);
}

static void print_stack(struct writing *writing, const struct stack *stack)
{
	bool is_fleet = writing->targets->count >= SMALLEST_FLEET;

	if (writing->results->shown->each.count > 1)
		put(writing, "<h1>", stack->name ? stack->name : "The other files", "</h1>\n");
	fputs("<h2>Does it load?</h2>\n", writing->out);
	if (writing->results->shown != writing->results->stacks)
		fputs("<p><small>No machine was named, so these are some common ones.</small></p>\n",
		      writing->out);
	if (is_fleet) {
		put(writing, "<p class=\"count\">",
		    words_fleet(stack, writing->targets->count).text, "</p>\n");
		print_packages(writing, stack);
		fputs("<h2>Why, and what to do</h2>\n", writing->out);
	}
	print_answers(writing, stack);
	fputs(is_fleet ? "<h2>What was read</h2>\n" : "<h2>Packages</h2>\n", writing->out);
	if (stack->packages.count && !is_fleet)
		print_packages(writing, stack);
	print_facts(writing, stack);
	if (!stack->packages.count)
		return;
	fputs("<h2>Files</h2>\n<p><small>Below each answer is the verdict on the file's kernels: native loads from SASS, jit after the driver "
	      "compiles PTX, and partial means that some have no code for the GPU. A cell's number leads to its reason.</small></p>\n",
	      writing->out);
	vec_each(package, &stack->packages)
		if ((*package)->package)
			print_files(writing, stack, *package);
	print_files(writing, stack, NULL);
}

static const char *class_of(const struct finding *finding)
{
	if (finding->waived_by || finding->severity == SEVERITY_NOTE)
		return answer_names[ANSWER_NONE];
	return answer_names[finding->severity == SEVERITY_ERROR ? ANSWER_FAILS : ANSWER_LIMITED];
}

static void print_finding(const struct writing *writing, const struct naming *naming,
			  const struct finding *finding)
{
	SCOPED(wording_deinit) struct wording words;

	wording_init(&words, naming, writing->results->check, finding);
	fprintf(writing->out, "<tr><td class=\"%s\">%s</td><td class=\"n\">%s</td>",
		class_of(finding),
		finding->waived_by ? "waived" : severity_names[finding->severity],
		rule_facts(finding->rule).name);
	put(writing, "<th scope=\"row\">", below_title(writing, finding->path), "</th>");
	put(writing, "<td>", words.message, "");
	for (size_t i = 0; i < MIN(words.kernels.count, KERNELS_SHOWN); i++) {
		fprintf(writing->out, "<br><small>%s: ", words_kernel_label(finding));
		put(writing, "", words_head(words.kernels.at[i], 120).text, "</small>");
	}
	if (words.fix)
		put(writing, "<br><small>Fix: ", words.fix, ".</small>");
	fputs("</td></tr>\n", writing->out);
}

/* They are for whoever builds the files, so a summary keeps them folded. */
static void print_findings(const struct writing *writing)
{
	const struct check *check = writing->results->check;
	SCOPED(naming_deinit) struct naming naming;

	naming_init_for_check(&naming, check, false);
	fputs("<h2>Findings</h2>\n", writing->out);
	if (check->options->settings_path)
		put(writing, "<p>Settings: ", check->options->settings_path, "</p>\n");
	if (!check->findings.count) {
		fputs("<p>None.</p>\n", writing->out);
		return;
	}
	fputs(check->stacks->options.for_builder ? "<details open>" : "<details>", writing->out);
	put(writing, "<summary>For whoever builds it: ", words_check_counts(check).text,
	    "</summary>");
	fputs("<table class=\"findings\"><thead><tr><th>Severity</th><th>Rule</th><th>File</th><th>Finding</th></tr></thead><tbody>\n",
	      writing->out);
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		vec_each(finding, &check->findings)
			if (finding->severity == severity)
				print_finding(writing, &naming, finding);
	fputs("</tbody></table></details>\n", writing->out);
}

static void print_bars(const struct writing *writing, const struct sizes *sizes)
{
	uint64_t largest = 1;

	vec_each(row, &sizes->rows)
		largest = MAX(largest, row->stored_size);
	fputs("<h2>Bytes by architecture</h2>\n<table class=\"bars\"><thead><tr><th>Code</th><th>Stored</th><th>Unpacked</th><th>Share</th></tr></thead><tbody>\n",
	      writing->out);
	vec_each(row, &sizes->rows) {
		put(writing, "<tr><td>", row->name, "</td>");
		fprintf(writing->out,
			"<td class=\"n\">%s</td><td class=\"n\">%s</td><td><span class=\"bar\" style=\"width:%u%%\"></span></td></tr>\n",
			words_size(row->stored_size).text, words_size(row->unpacked_size).text,
			(unsigned)(100 * row->stored_size / largest));
	}
	fputs("</tbody></table>\n", writing->out);
}

static void print_reasons(const struct writing *writing)
{
	fputs("<h2>Reasons</h2>\n<details><summary>The numbered notes of the files' cells</summary><ol>\n",
	      writing->out);
	for (size_t i = 0; i < writing->reasons.keys.count; i++)
		put(writing, label_printf("<li id=\"r%zu\">", i + 1).text,
		    writing->reasons.keys.at[i].bytes, "</li>\n");
	fputs("</ol></details>\n", writing->out);
}

void html_page(struct page *page, const struct results *results)
{
	struct writing writing = { page->out, results, results->shown->targets };
	const char *title = *base_name(results->title) ? base_name(results->title) : results->title;

	naming_init(&writing.naming, results->shown, false);
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
	      page->out);
	put(&writing, "<title>CUDA audit of ", title, "</title>\n");
	fprintf(page->out, "<style>%s</style></head><body>\n", style);
	put(&writing, "<h1>CUDA audit of ", title, "</h1>\n");
	vec_each(stack, &results->shown->each)
		print_stack(&writing, *stack);
	print_findings(&writing);
	if (results->sizes->rows.count)
		print_bars(&writing, results->sizes);
	if (writing.reasons.keys.count)
		print_reasons(&writing);
	fputs("<p><small>Predicted by fatscan " FATSCAN_RELEASE
	      " from the files alone. It says what loads, not what works.</small></p>\n</body></html>\n",
	      page->out);
	naming_deinit(&writing.naming);
	index_deinit(&writing.reasons);
}
