/* Every container and image. */
#pragma once

#include "report/explain.h"

void report_list(struct page *page, const struct assessment *assessment, bool with_kernels);
/* A row for each image, or with kernels, for each kernel. */
void list_tsv_headings(struct table *table, const target_list *targets, bool with_kernels);
void list_tsv_add(struct table *table, const struct assessment *assessment, bool with_kernels);
