/* A finding of `fatscan check` in words, which every format of its report shares. */
#pragma once

#include "audit/check.h"
#include "words/explanation.h"

struct wording {
	const char *message;
	const char *fix; /* or NULL */
	name_list kernels; /* the first of those that it is about, demangled */
	size_t kernel_count;
	bool knows_kernels; /* otherwise their number is not known */
	struct arena arena;
};

/* Its fixes are in the syntax of the check's own list. */
void naming_init_for_check(struct naming *naming, const struct check *check, bool is_verbose);
void wording_init(struct wording *wording, const struct naming *naming, const struct check *check,
		  const struct finding *finding);
void wording_deinit(struct wording *wording);
/* What a line that names one of its kernels starts with. */
const char *words_kernel_label(const struct finding *finding);
/* The finding's path, without the folders that lead to its package. */
const char *finding_short_path(const struct finding *finding);

/* Adds a line for each --ignore, override and entry of the baseline that waives or takes nothing.
 */
void unused_waivers(const struct check *check, size_t most_of_baseline, name_list *ret,
		    struct arena *arena);
/* "2 files with device code; 1 error, 3 warnings" */
struct phrase words_check_counts(const struct check *check);
