/* The JSON of check, diff, size and archs, and baselines. */
#pragma once

#include "audit/check.h"
#include "audit/diff.h"
#include "audit/size.h"
#include "store/json.h"

json_t *store_check(const struct check *check, const target_list *targets, bool passed);
json_t *store_diff(const struct diff *diff, bool lost_support);
/* @drop and @diff are NULL without --drop. */
json_t *store_sizes(const struct sizes *sizes, const struct drop *drop, const struct diff *diff);
/* @toolkit may be 0, and @rewritten NULL. */
json_t *store_archs(const arch_entries *entries, enum dialect dialect, unsigned toolkit,
		    const char *rewritten);

json_t *store_baseline(const struct check *check);
MUST_CHECK struct error *store_read_baseline(struct reader bytes, struct waivers *ret);
