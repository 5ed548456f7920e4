/* The view of one file: what it holds, which GPUs it serves, and its verdict on each target. */
#pragma once

#include "report/page.h"
#include "words/explanation.h"

/* "ELF x86-64, 13.3 MB; device code 8.9 MB in 1 container; built by CUDA 13.1" */
void page_file_heading(struct page *page, const struct stack_file *file);
/* The heading, and its images: in a table if that takes at most @most_rows. */
void page_file_contents(struct page *page, const struct stack_file *file, size_t most_rows);
/* All that is known of it, for -v. */
void page_file(struct page *page, const struct naming *naming, const struct stack_file *file,
	       const target_list *targets, bool with_kernels);
/* Where each of NVIDIA's libraries comes from, once for the whole. */
void page_suppliers(struct page *page, const struct stacks *stacks);
/* Where each library that it needs was found, and where the search for the others went. */
void page_links(struct page *page, const struct stack_file *file);
/* Every kernel that some target cannot use, grouped by source file or else by namespace. */
void page_stranded(struct page *page, const struct file_account *accounts, size_t count);
/* A line for each target that the driver was asked about, and each container on which it disagrees.
 */
void page_trials(struct page *page, const struct file *file, const target_list *targets);
/* "7.5 and later", "9.0, in part", "no kernels" */
struct phrase words_serves(const struct stack_file *file);
/* Why the file is left out of the answer; NULL if it is not. */
const char *words_exclusion(enum exclusion exclusion);

/* The facts "Native", "JIT", "Partly", "Unknown" and "No code". */
void page_coverage(struct page *page, const struct coverage *coverage, uint64_t possible_gpus);
