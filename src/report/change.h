/* What `fatscan diff` and `fatscan size --drop` both say. */
#pragma once

#include "audit/size.h"
#include "report/page.h"
#include "words/words.h"

/* The facts "Lost", "To JIT", "Gained" and the like. Tells whether there were any. */
bool page_shift(struct page *page, const struct shift *shift);
/* The source files and kernels that lost a GPU. */
void page_losses(struct page *page, const struct diff *diff);
struct phrase words_advice(const struct advice *advice);
