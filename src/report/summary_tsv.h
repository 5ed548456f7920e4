/* The summary as TSV: a row for each file and target. */
#pragma once

#include "predict/assessment.h"
#include "report/page.h"

void summary_tsv_headings(struct table *table);
void summary_tsv_add(struct table *table, const struct assessment *assessment);
