/* The view of one file: what it holds, which GPUs it serves, and its verdict on each target. */
#pragma once

#include "report/explain.h"

/* "ELF x86-64, 13.3 MB; device code 8.9 MB in 1 container; built by CUDA 13.1" */
void report_file_heading(struct page *page, const struct assessment *assessment);
void report_file(struct page *page, const struct assessment *assessment);
/* A line for each target that the driver was asked about, and each container on which it disagrees.
 */
void report_trials(struct page *page, const struct assessment *assessment);

/* Whether a verbose report names this container's kernels. For kernels_load(), with the assessment
 * as context. */
bool container_is_stranded(const struct container *container, const void *assessment);
/* Demangled names, a line each, up to @limit. */
void page_kernels(struct page *page, const struct kernel_list *kernels, size_t limit);
