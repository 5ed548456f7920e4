/* Which GPUs a file serves, and from which driver: the verdict on every GPU, with no target given.
 */
#pragma once

#include "predict/verdict.h"

/* Sets of GPUs, as in cuda/arch.h, each on the newest driver that serves it. Drivers are CUDA
 * versions; 0 is none. */
struct coverage {
	uint64_t native, jit, partial, unknown;
	unsigned floor; /* the oldest driver on which some GPU loads the file */
	unsigned jit_floor; /* the same for the GPUs that need its PTX */
	bool floor_is_lower_bound; /* only embedded code shows it */
	/* For a file with no kernels: drivers older than this fail on its PTX, and the error
	 * spreads. */
	unsigned harmful_below;
	uint16_t floor_of[ARCH_LATER + 1];
	/* How many containers load and fail on each GPU. Zero where several files must all load. */
	struct share {
		uint32_t loading, failing;
	} shares[ARCH_LATER + 1];
};

struct coverage coverage_of(const struct judge *judge);

static inline uint64_t coverage_served(const struct coverage *coverage)
{
	return coverage->native | coverage->jit | coverage->partial;
}

/* Every GPU that coverage speaks of; those of them that are not Jetsons. Both include later GPUs.
 */
uint64_t gpus_all(void);
uint64_t gpus_discrete(void);
/* The capability of a bit in a set, which for ARCH_LATER is SM_LATER. */
unsigned gpu_sm(unsigned row);
#define each_gpu(row, set)                               \
	for (unsigned row = 0; row <= ARCH_LATER; row++) \
		if ((set)&ARCH_BIT(row))

/* A GPU on the newest driver that serves it. */
struct target target_for_gpu(unsigned sm);
/* The oldest driver on which @target loads as much as on its own. With `observed`, that the driver
 * may not know the GPU is no hindrance. */
unsigned coverage_floor_on(const struct judge *judge, struct target target);
/* Whether no less loads in @after than in @before. */
bool verdict_holds(const struct judge *judge, const struct verdict *before,
		   const struct verdict *after);

/* Where either serves, as variants do; where both do, as the files of a package must. */
void coverage_either(struct coverage *coverage, const struct coverage *other);
void coverage_both(struct coverage *coverage, const struct coverage *other);
