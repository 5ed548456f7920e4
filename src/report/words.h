/* Short phrases that several reports share. */
#pragma once

#include "predict/coverage.h"
#include "report/page.h"

/* Longer than a label, and returned by value in the same way. */
struct phrase {
	char text[512];
};

/* "8.9 MB", in powers of 1,000. */
struct label words_size(uint64_t bytes);
/* "23,983" */
struct label words_count(uint64_t count);
/* "1 container", "2,782 containers" */
struct label words_counted(uint64_t count, const char *noun);
/* "580" for CUDA 13.0. */
struct label words_branch(unsigned cuda);
/* "12.4", "12.3 to 13.0", or "-". */
struct label words_toolkits(unsigned oldest, unsigned newest);
/* "5.0 to 7.0, 9.0 and later; Jetson 8.7". With @named, ends of ranges have a product's name too.
 */
struct phrase words_gpus(uint64_t gpus, bool named);
/* As words_gpus(), but Jetsons show only where there is nothing else. */
struct phrase words_gpus_briefly(uint64_t gpus);
/* "H100 (9.0), driver 535 (CUDA 12.2)" */
struct phrase words_target(const struct target *target);
/* "H100@535" */
struct label words_target_briefly(const struct target *target);
struct label words_driver(const struct driver *driver);
/* "580 or newer; 590 for JIT" */
struct label words_floor(const struct coverage *coverage);
/* At most @width characters of a path's end, or of a name's start. */
struct phrase words_tail(const char *text, size_t width);
struct phrase words_head(const char *text, size_t width);

enum tone verdict_tone(enum verdict_kind kind);
/* "FAILS" */
struct label verdict_tag(enum verdict_kind kind);
/* The facts "Native", "JIT", "Partly", "Unknown" and "No code". */
void page_coverage(struct page *page, const struct coverage *coverage);
