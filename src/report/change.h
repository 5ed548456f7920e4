/* `fatscan diff` and `fatscan size` in words. */
#pragma once

#include "audit/diff.h"
#include "audit/size.h"
#include "report/words.h"

void report_diff(struct page *page, const struct diff *diff, bool lost_support);
/* The facts "Lost", "To JIT", "Gained" and the like. Tells whether there were any. */
bool page_shift(struct page *page, const struct shift *shift);

void report_sizes(struct page *page, const struct sizes *sizes);
void report_drop(struct page *page, const struct sizes *sizes, const struct drop *drop,
		 const struct diff *diff);
