/* Architecture lists and toolkits in words. */
#pragma once

#include "audit/toolkit.h"
#include "report/words.h"

/* "Read as CMake: SASS 75 80; PTX 80". @toolkit is what "all" was expanded for, where the list
 * itself has none. */
void report_list_reading(struct page *page, const struct arch_list *list, unsigned toolkit);
/* @toolkit may be 0. */
void report_archs(struct page *page, const struct arch_list *list, unsigned toolkit);
void report_toolkit(struct page *page, const struct release *release);
/* "compute_90 needs CUDA 11.8 or newer" and what would do in its place. */
struct phrase words_unbuildable(const struct arch_entry *entry, unsigned toolkit);
