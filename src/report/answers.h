/* The top of the summary: each target's answer, in sentences that can be pasted to a colleague. */
#pragma once

#include "faults/answer.h"
#include "report/page.h"
#include "words/explanation.h"

/* How much is said. The summary takes the most that fits on a screen. */
struct detail {
	size_t causes; /* that are explained, for each target */
	size_t most_named; /* of a cause's files */
	size_t rows; /* of the table of packages, or of a file's images */
	bool tells_of_success; /* a sentence under "LOADS", and which variants load */
	bool has_error_names;
	bool has_errors;
	bool has_lesser_answers; /* of a fleet: those that are better than the worst are explained
				    too */
	struct index *said_commands; /* which are not printed again; may be NULL */
};

void page_answers(struct page *page, const struct naming *naming, const struct detail *detail,
		  const struct stack *stack, size_t target_count);
/* With no target: any fault of the links, and then the GPUs and drivers on which the stack loads.
 */
void page_support(struct page *page, const struct naming *naming, const struct detail *detail,
		  const struct stack *stack);
/* "torch 2.5.1 and 11 other packages load." */
void add_success(struct text *text, const struct naming *naming, const struct stack *stack,
		 const struct answer *answer);
/* What was skipped for a report that has only these kinds of fact. */
struct phrase words_old_report(unsigned facts);
/* "runtime 12.4.127, cuBLAS 12.4.5.8" */
void add_components(struct text *text, const struct stack *stack, bool with_compilers);
/* A row for each machine, the worst first if there is no room for all, and a column for the
 * packages that fit. */
void page_fleet_grid(struct page *page, const struct naming *naming, const struct stack *stack,
		     size_t target_count);
/* For a README: each GPU with its oldest driver, and the bound for a conda recipe. */
void page_support_table(struct page *page, const struct stack *stack);
/* Of a Python environment with one target, or none. With @only_processors, just the builds without
 * CUDA. */
void page_chosen(struct page *page, const struct stack *stack, size_t most, bool only_processors);
void page_packages(struct page *page, const struct naming *naming, const struct detail *detail,
		   const struct stack *stack, const target_list *targets);
