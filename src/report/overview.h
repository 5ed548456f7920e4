/*
 * The view of many files on one screen: those that say the same are folded into one row, the odd
 * ones come first, and the last lines answer for the whole.
 */
#pragma once

#include "predict/tally.h"
#include "report/explain.h"

/* A verdict that needs explaining. */
struct trouble {
	size_t target;
	bool is_settled; /* explained already, or excused */
	struct explanation explanation;
};

/* Files that say the same. */
struct fold {
	const char *path, *inner_path; /* of the first */
	const char *variant_key;
	size_t file_count, order;
	uint64_t device_code_size;
	const char *toolkits, *serves, *floor;
	bool has_problems, is_stray, is_explained;
	enum verdict_kind *verdicts;
	int oddness;
	VEC(struct trouble) troubles; /* the worst first */
};

struct overview {
	const target_list *targets;
	struct index signatures;
	VEC(struct fold) folds;
	size_t root_count;
	const char *last_root;
	struct arena arena;
};

void overview_add(struct overview *overview, const struct assessment *assessment);
void overview_print_files(struct page *page, struct overview *overview, const struct tally *tally);
void overview_print_whole(struct page *page, const target_list *targets, const struct tally *tally);
void overview_deinit(struct overview *overview);

/* "7.5 and later", "9.0, partly", "no kernels" */
struct phrase words_serves(const struct assessment *assessment);
