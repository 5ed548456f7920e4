#include "report/html.h"

#include "report/overview.h"
#include "target/parse.h"

#define PATHS_SHOWN 3

/* Each verdict has a word and a mark as well as a colour, and failures stand out by weight and
 * border too. */
static const char style[] =
	"body{font:14px/1.45 system-ui,sans-serif;color:#1b1f24;background:#fff;margin:2em auto;padding:0 1.5em;max-width:100em}"
	"h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.15em;margin:1.8em 0 .5em;break-after:avoid}"
	"table{border-collapse:collapse}th,td{border:1px solid #c8ccd2;padding:.25em .5em;text-align:left;vertical-align:top}"
	"thead{position:sticky;top:0}thead th{background:#f1f3f5}tr,li{break-inside:avoid}"
	"tbody th{font-weight:400;overflow-wrap:anywhere;min-width:16em}small{color:#50565e;font-weight:400}"
	".grid td{white-space:nowrap;font-size:.86em;padding:.3em .35em}.grid thead th{font-size:.86em;padding:.3em .35em}"
	".grid a{color:inherit;text-decoration:none}sup{font-size:.72em}.whole th{font-weight:700}.whole{border-bottom:3px double #50565e}"
	".native{background:#cdeccf}.jit{background:#d5e6fb}.partial{background:#fdf0bd}.unknown{background:#e4dcf5;font-style:italic}"
	".fails{background:#f8c6c1;font-weight:700}.none{color:#6a7079}.n{text-align:right;white-space:nowrap}"
	".bar{display:block;border-top:.9em solid #41608a;min-width:1px;margin-top:.25em}.bars td:last-child{width:24em}"
	"dt{font-weight:700;float:left;clear:left;width:6em}dd{margin:0 0 .2em 6em}li{margin:.25em 0;overflow-wrap:anywhere}"
	"li:target{outline:2px solid #41608a}summary{cursor:pointer;color:#50565e}"
	"@page{size:landscape;margin:1cm}@media print{body{margin:0;padding:0;font-size:8pt}thead{position:static}"
	"tbody th{min-width:9em}details::details-content{content-visibility:visible}.grid tr{break-inside:auto}}";

static const char *const marks[VERDICT_COUNT] = { "&#10003;", "&#8635;",  "&#9680;",
						  "?",	      "&#10007;", "" };

static void put(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	escape_print(out, text, OUTPUT_HTML);
	fputs(after, out);
}

void audit_page_default_targets(target_list *ret)
{
	static const char *const usual[] = {
		"v100@535", "v100@580", "t4@535",   "t4@580", "a100@535", "a100@580",	 "l4@535",
		"l4@580",   "h100@535", "h100@580", "h100",   "b200@580", "rtx5090@580", "rtx5090",
	};

	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		struct target target;

		if (succeeded(target_parse(usual[i], &target)))
			target_list_add(ret, &target);
	}
}

static size_t reason_number(struct audit_page *page, const struct assessment *assessment,
			    const struct judgement *judgement)
{
	SCOPED(explanation_deinit) struct explanation explanation;
	SCOPED(text_deinit) struct text text = { 0 };
	size_t number;

	explanation_init(&explanation, assessment, judgement);
	text_printf(&text, "%s: %s.", verdict_names[judgement->verdict.kind], explanation.headline);
	vec_each(line, &explanation.lines)
		text_printf(&text, " %s%s", skip_spaces(*line), is_space(**line) ? "." : "");
	if (explanation.fix)
		text_printf(&text, " Fix: %s.", explanation.fix);
	index_add(&page->reasons, text.data, text.size, &number);
	return number;
}

void audit_page_add(struct audit_page *page, const struct assessment *assessment)
{
	SCOPED(text_deinit) struct text signature = { 0 };
	AUTO(free) struct audit_cell *cells =
		memory_zeroed(assessment->target_count, sizeof(*cells));
	struct phrase serves = words_serves(assessment);
	enum verdict_kind worst = VERDICT_NATIVE;

	if (!assessment->file->containers.count && !assessment->file->problems.count)
		return;
	sizes_add(&page->sizes, assessment->file, NULL);
	text_printf(&signature, "%s", serves.text);
	for (size_t i = 0; i < assessment->target_count; i++) {
		cells[i] = (struct audit_cell){ assessment->judgements[i].verdict.kind,
						reason_number(page, assessment,
							      &assessment->judgements[i]) };
		text_printf(&signature, " %zu", cells[i].reason);
		worst = cells[i].kind == VERDICT_NONE ? worst : MAX(worst, cells[i].kind);
	}

	struct audit_row *row =
		index_item(&page->signatures, &page->rows, signature.data, signature.size);
	if (!row->cells)
		*row = (struct audit_row){
			.serves = arena_string(&page->arena, serves.text),
			.worst = worst,
			.order = page->rows.count,
			.cells = arena_copy(&page->arena, cells,
					    assessment->target_count * sizeof(*cells)),
		};
	*vec_push(&row->paths) = arena_string(&page->arena, assessment->file->path);
	row->device_code_size += file_device_code_size(assessment->file);
}

static int compare_rows(const void *a, const void *b)
{
	const struct audit_row *x = a, *y = b;

	return x->worst != y->worst ? COMPARE(y->worst, x->worst) : COMPARE(x->order, y->order);
}

/* The title names the one input, so paths need not repeat it. */
static const char *below(const char *title, const char *path)
{
	size_t size = strlen(title);

	return starts_with(path, title) && (path[size] == '!' || path[size] == '/') ?
		       path + size + 1 :
		       path;
}

static void print_row(FILE *out, const struct audit_page *page, const struct audit_row *row,
		      const char *title)
{
	fputs("<tr><th scope=\"row\">", out);
	for (size_t i = 0; i < row->paths.count; i++) {
		if (i == PATHS_SHOWN)
			fprintf(out, "<details><summary>and %s alike</summary>",
				words_count(row->paths.count - i).text);
		put(out, "<div>", below(title, row->paths.at[i]), "</div>");
	}
	fprintf(out, "%s<small>%s; ", row->paths.count > PATHS_SHOWN ? "</details>" : "",
		words_size(row->device_code_size).text);
	put(out, "", row->serves, "</small></th>");
	for (size_t i = 0; i < page->targets->count; i++) {
		struct audit_cell cell = row->cells[i];

		fprintf(out, "<td class=\"%s\"><a href=\"#r%zu\"", verdict_names[cell.kind],
			cell.reason + 1);
		put(out, " title=\"", page->reasons.keys.at[cell.reason].bytes, "\">");
		fprintf(out, "%s %s<sup>%zu</sup></a></td>", marks[cell.kind],
			verdict_names[cell.kind], cell.reason + 1);
	}
	fputs("</tr>\n", out);
}

static void print_grid(FILE *out, const struct audit_page *page, const struct tally *tally,
		       const char *title)
{
	fputs("<h2>What loads where</h2>\n<p>Native loads from SASS, and jit after the driver compiles PTX. Partial means that some containers have no code for "
	      "the GPU, which is normal for a library that picks kernels by GPU. A cell's number leads to its reason.</p>\n"
	      "<table class=\"grid\"><thead><tr><th scope=\"col\">File</th>",
	      out);
	vec_each(target, page->targets) {
		put(out, "<th scope=\"col\">", target->gpu[0] ? target->gpu : "GPU", "<br>");
		fprintf(out, "<small>%s<br>", cc_label(target->sm).text);
		put(out, "driver ", driver_label(&target->driver).text, "</small></th>");
	}
	fputs("</tr></thead>\n<tbody><tr class=\"whole\"><th scope=\"row\">Everything</th>", out);
	for (size_t i = 0; i < page->targets->count; i++)
		fprintf(out, "<td class=\"%s\">%s %s</td>", verdict_names[tally->totals[i].kind],
			marks[tally->totals[i].kind], verdict_names[tally->totals[i].kind]);
	fputs("</tr>\n", out);
	vec_each(row, &page->rows)
		print_row(out, page, row, title);
	fputs("</tbody></table>\n", out);
}

static void print_whole(FILE *out, const struct tally *tally, const char *title)
{
	const struct coverage *whole = &tally->whole.coverage;

	fprintf(out, "<dl><dt>Code</dt><dd>%s in %s</dd>\n",
		words_size(tally->whole.device_code_size).text,
		words_counted(tally->files_with_code, "file").text);
	if (tally->units_with_kernels)
		put(out, "<dt>Serves</dt><dd>", words_gpus(coverage_served(whole), true).text,
		    "</dd>\n");
	if (whole->floor) {
		put(out, "<dt>Driver</dt><dd>", words_floor(whole).text, "; set by ");
		put(out, "", below(title, tally->sets_floor), "</dd>\n");
	}
	if (tally->files_with_problems)
		fprintf(out, "<dt>Unread</dt><dd><b>%s could not be read whole</b></dd>\n",
			words_counted(tally->files_with_problems, "file").text);
	fputs("</dl>\n", out);
}

static void print_findings(FILE *out, const struct check *check, const char *title)
{
	fputs("<h2>Findings</h2>\n", out);
	if (!check->findings.count) {
		fputs("<p>None.</p>\n", out);
		return;
	}
	fputs("<table class=\"findings\"><thead><tr><th>Severity</th><th>Rule</th><th>File</th><th>Finding</th></tr></thead><tbody>\n",
	      out);
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
		vec_each(finding, &check->findings) {
			if (finding->severity != severity)
				continue;
			fprintf(out, "<tr><td class=\"%s\">%s</td><td class=\"n\">%s</td>",
				finding->waived_by || severity == SEVERITY_NOTE ? "none" :
				severity == SEVERITY_ERROR			? "fails" :
										  "partial",
				finding->waived_by ? "waived" : severity_names[severity],
				rule_names[finding->rule]);
			put(out, "<th scope=\"row\">", below(title, finding->path), "</th>");
			put(out, "<td>", finding->message, "");
			for (size_t i = 0; i < MIN(finding->kernels.count, PATHS_SHOWN); i++)
				put(out, "<br><small>Stranded: ",
				    words_head(finding->kernels.symbols[i], 120).text, "</small>");
			if (finding->fix)
				put(out, "<br><small>Fix: ", finding->fix, ".</small>");
			fputs("</td></tr>\n", out);
		}
	}
	fputs("</tbody></table>\n", out);
}

static void print_bars(FILE *out, const struct sizes *sizes)
{
	uint64_t largest = 1;

	vec_each(row, &sizes->rows)
		largest = MAX(largest, row->stored_size);
	fputs("<h2>Bytes by architecture</h2>\n<table class=\"bars\"><thead><tr><th>Image</th><th>Stored</th><th>Unpacked</th><th>Share</th></tr></thead><tbody>\n",
	      out);
	vec_each(row, &sizes->rows) {
		put(out, "<tr><td>", row->name, "</td>");
		fprintf(out,
			"<td class=\"n\">%s</td><td class=\"n\">%s</td><td><span class=\"bar\" style=\"width:%.1f%%\"></span></td></tr>\n",
			words_size(row->stored_size).text, words_size(row->unpacked_size).text,
			100.0 * (double)row->stored_size / (double)largest);
	}
	fputs("</tbody></table>\n", out);
}

void audit_page_print(FILE *out, struct audit_page *page, const struct tally *tally,
		      const struct check *check, const char *title)
{
	vec_sort(&page->rows, compare_rows);
	sizes_sort(&page->sizes);
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
	      out);
	put(out, "<title>CUDA audit of ", base_name(title), "</title>\n");
	fprintf(out, "<style>%s</style></head><body>\n", style);
	put(out, "<h1>CUDA audit of ", base_name(title), "</h1>\n");
	print_whole(out, tally, title);
	if (page->rows.count)
		print_grid(out, page, tally, title);
	print_findings(out, check, title);
	if (page->rows.count) {
		print_bars(out, &page->sizes);
		fputs("<h2>Reasons</h2>\n<ol>\n", out);
		for (size_t i = 0; i < page->reasons.keys.count; i++)
			put(out, label_printf("<li id=\"r%zu\">", i + 1).text,
			    page->reasons.keys.at[i].bytes, "</li>\n");
		fputs("</ol>\n", out);
	}
	fputs("<p><small>Predicted by fatscan " FATSCAN_RELEASE
	      " from the files alone. It says what loads, not what works.</small></p>\n</body></html>\n",
	      out);
}

void audit_page_deinit(struct audit_page *page)
{
	vec_each(row, &page->rows)
		vec_deinit(&row->paths);
	vec_deinit(&page->rows);
	index_deinit(&page->signatures);
	index_deinit(&page->reasons);
	sizes_deinit(&page->sizes);
	arena_deinit(&page->arena);
}
