/* A verdict in words: the error that the user will see, what was tried, and the smallest fix on
 * each side. */
#pragma once

#include "predict/assessment.h"
#include "report/words.h"

typedef VEC(const char *) line_list;

struct explanation {
	const char *headline;
	line_list lines;
	const char *fix; /* or NULL */
	struct arena arena;
};

void explanation_init(struct explanation *explanation, const struct assessment *assessment,
		      const struct judgement *judgement);
void explanation_deinit(struct explanation *explanation);
/* The lines and the fix, below a tagged line. */
void page_explanation(struct page *page, const struct explanation *explanation);

/* "cudaErrorNoKernelImageForDevice (209)" */
struct label words_status(unsigned status, unsigned runtime);
/* "sm_75 sm_80 compute_80" */
struct phrase words_images(const struct container *container);
/* "ops.cu", "ops.o" or ".nv_fatbin at 0x1a40" */
struct phrase words_container(const struct container *container);
/* "-gencode arch=compute_80,code=sm_80", and the toolkit that it takes if @toolkit is too old or
 * too new. */
struct label words_gencode(struct arch arch, unsigned toolkit);
