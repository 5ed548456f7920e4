#include "report/summary_tsv.h"

#include "report/words.h"

void summary_tsv_headings(struct table *table)
{
	table_headings(
		table,
		"path|gpu|cc|driver|cuda|verdict|error|reason|container_count|device_code_size|toolkit|driver_floor|problem_count");
}

void summary_tsv_add(struct table *table, const struct assessment *assessment)
{
	const struct file *file = assessment->file;

	for (size_t i = 0; i < MAX(assessment->target_count, 1); i++) {
		const struct judgement *judgement =
			assessment->target_count ? &assessment->judgements[i] : NULL;

		table_text(table, file->path);
		table_text(table, judgement ? judgement->target->gpu : NULL);
		table_text(table, judgement ? cc_label(judgement->target->sm).text : NULL);
		table_text(table, judgement ? driver_label(&judgement->target->driver).text : NULL);
		table_text(table,
			   judgement ? version_label(judgement->target->driver.cuda).text : NULL);
		table_text(table, judgement ? verdict_names[judgement->verdict.kind] : NULL);
		table_text(table,
			   judgement ? cuda_status_name(judgement->verdict.cause.status) : NULL);
		table_text(table, judgement ? reason_names[judgement->verdict.cause.reason] : NULL);
		table_cell(table, "%zu", file->containers.count);
		table_cell(table, "%llu", (unsigned long long)file_device_code_size(file));
		table_text(table,
			   words_toolkits(assessment->newest_toolkit, assessment->newest_toolkit)
				   .text);
		table_text(table, words_branch(assessment->coverage.floor).text);
		table_cell(table, "%zu", file->problems.count);
	}
}
