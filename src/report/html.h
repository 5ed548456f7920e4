/* The audit page: one HTML file with no scripts and nothing to fetch. */
#pragma once

#include "audit/check.h"
#include "audit/size.h"
#include "report/explain.h"

/* Files whose cells are all the same. */
struct audit_row {
	VEC(const char *) paths;
	const char *serves;
	uint64_t device_code_size;
	enum verdict_kind worst;
	size_t order;
	struct audit_cell {
		enum verdict_kind kind;
		size_t reason;
	} * cells;
};

struct audit_page {
	const target_list *targets;
	struct index signatures;
	VEC(struct audit_row) rows;
	struct index reasons;
	struct sizes sizes;
	struct arena arena;
};

/* The GPUs and drivers that a page shows when the user names none. */
void audit_page_default_targets(target_list *ret);
/* The assessment is on the page's targets. */
void audit_page_add(struct audit_page *page, const struct assessment *assessment);
/* @tally is on the page's targets too. */
void audit_page_print(FILE *out, struct audit_page *page, const struct tally *tally,
		      const struct check *check, const char *title);
void audit_page_deinit(struct audit_page *page);
