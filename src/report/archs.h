/* Architecture lists and toolkits in words. */
#pragma once

#include "audit/toolkit.h"
#include "report/page.h"
#include "words/words.h"

/* "Read as CMake: SASS 75 80; PTX 80". @toolkit is what "all" was expanded for, where the list
 * itself has none. */
void page_list_reading(struct page *page, const struct arch_list *list, unsigned toolkit);
/* "compute_90 needs CUDA 11.8 or newer" and what would do in its place. */
struct phrase words_unbuildable(const struct arch_entry *entry, unsigned toolkit);
struct label words_substitute(struct substitute substitute);
