/*
 * GPU architectures. A compute capability is held as its sm number: 8.6 is 86, and 12.0 is 120.
 * Sources: NVIDIA's PTX ISA release history and its driver and architecture matrix, CUDA.jl's
 * compatibility table, and the target lists of ptxas 12.0 to 13.5.
 */
#pragma once

#include "cuda/version.h"

/* A compilation target. */
struct arch {
	unsigned sm;
	char suffix; /* 'a' for one GPU, 'f' for a family, or 0 */
};

enum arch_class {
	ARCH_DISCRETE,
	ARCH_TEGRA,
	ARCH_ALIAS, /* a number under which no product is known today */
};

struct arch_facts {
	unsigned sm;
	const char *generation;
	const char *examples;
	enum arch_class class;
	bool isolated; /* shares no SASS with its neighbours (rule 3) */
	unsigned family; /* the lowest sm of its family; 0 before there were families */
	unsigned first_toolkit, last_toolkit; /* 0: still supported */
	unsigned first_a_toolkit, first_f_toolkit; /* 0: no such suffix */
	unsigned first_cuda, last_cuda; /* of the drivers that serve it; 0: still served */
};

extern const struct arch_facts arch_table[];
extern const size_t arch_count;

/* Sets of GPUs have a bit for each row of arch_table, and this one for GPUs yet to come. */
#define ARCH_LATER 63
#define ARCH_BIT(row) ((uint64_t)1 << (row))

/* Stands for any GPU yet to come, in a major of its own. */
#define SM_LATER 990

/* Every GPU that coverage speaks of; those of them that are not Jetsons. Both include later GPUs.
 */
uint64_t gpus_all(void);
uint64_t gpus_discrete(void);
/* The capability of a bit in a set, which for ARCH_LATER is SM_LATER. */
unsigned gpu_sm(unsigned row);
/* The set of this one GPU; empty if the tables lack it. */
uint64_t gpu_bit(unsigned sm);
#define each_gpu(row, set)                               \
	for (unsigned row = 0; row <= ARCH_LATER; row++) \
		if ((set)&ARCH_BIT(row))

/* Jetson Thor was 10.1 in CUDA 12.8 and 12.9, and is 11.0 since. */
#define SM_THOR_OLD 101
#define SM_THOR 110

/* NULL if the tables do not know it. */
const struct arch_facts *arch_find(unsigned sm);
/* Whether a number that is not in the tables could be a GPU newer than they are. */
bool arch_may_be_new(unsigned sm);
/* The first toolkit that builds the target, or 0 if none does. */
unsigned arch_first_toolkit(struct arch arch);
bool arch_buildable(struct arch arch, unsigned toolkit);

static inline bool arch_equal(struct arch a, struct arch b)
{
	return a.sm == b.sm && a.suffix == b.suffix;
}

/* By number, and then plain, f, a: also the driver's order of preference (rule 8). */
int arch_compare(struct arch a, struct arch b);

/* @prefix, number and suffix: "sm_90a". */
struct label arch_label(const char *prefix, struct arch arch);
/* "8.6" */
struct label cc_label(unsigned sm);
/* Steps over "86", "8.6", "90a" or "12.0f". */
bool arch_skip(const char **text, struct arch *ret);
