#include "report/format.h"

/* Text and Markdown differ only in how a page lays out its lines and tables. */
const struct output_facts output_table[OUTPUT_COUNT] = {
	[OUTPUT_TEXT] = { "text",
			  { text_summary, text_list, text_extraction, text_check, text_diff,
			    text_sizes, text_archs, text_machine, text_versions },
			  .shows_notes = true },
	[OUTPUT_JSON] = { "json",
			  { json_report, json_report, json_extraction, json_check, json_diff,
			    json_sizes, json_archs, json_machine, json_versions },
			  .states_every_image = true },
	[OUTPUT_TSV] = { "tsv",
			 { tsv_summary, tsv_list, tsv_extraction, [DOCUMENT_SIZES] = text_sizes } },
	[OUTPUT_MARKDOWN] = { "markdown",
			      { text_summary, text_list, NULL, text_check, text_diff, text_sizes,
				text_archs, text_machine, text_versions },
			      .shows_notes = true },
	[OUTPUT_HTML] = { "html",
			  { html_page, [DOCUMENT_CHECK] = html_page },
			  .shows_usual_targets = true },
	[OUTPUT_JUNIT] = { "junit", { [DOCUMENT_CHECK] = junit_check } },
	[OUTPUT_GITHUB] = { "github", { [DOCUMENT_CHECK] = github_check } },
};
