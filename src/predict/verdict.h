/*
 * A file on a target: the gates, each container's outcome, the fallback of device links, how far
 * an error spreads, and the verdict that follows. Pure functions.
 */
#pragma once

#include "predict/load.h"

/* From best to worst, as variants are ranked. */
enum verdict_kind {
	VERDICT_NATIVE,
	VERDICT_JIT,
	VERDICT_PARTIAL,
	VERDICT_UNKNOWN,
	VERDICT_FAILS,
	VERDICT_NONE,
	VERDICT_COUNT
};

/* What a failure takes down (rule 26). */
enum scope { SCOPE_CONTAINER, SCOPE_FILE, SCOPE_PROCESS, SCOPE_COUNT };

/* Why a container leaves a GPU out, the one most likely to be a mistake first. */
enum gap {
	GAP_SKIPS,
	GAP_NEEDS_DRIVER,
	GAP_STOPS_EARLIER,
	GAP_STARTS_LATER,
	GAP_SPECIALISED,
	GAP_COUNT
};

extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const scope_names[SCOPE_COUNT];
extern const char *const gap_names[GAP_COUNT];

/* Containers that are alike in all that decides a load. A library of thousands has a few dozen
 * shapes. */
struct shape {
	const struct container *example;
	size_t count;
	bool counts; /* towards the verdict, even if its error does not spread */
};

/* A file, made ready for many targets. Borrows the file. */
struct judge {
	const struct file *file;
	VEC(struct shape) shapes;
	uint32_t *shape_of; /* for each container */
	unsigned link_count;
	bool by_embedded; /* nothing registered has kernels */
};

struct verdict {
	enum verdict_kind kind;
	enum scope scope;
	/* What decided it: the failure, the unknown, or the least favourable load. */
	struct load cause;
	const struct container *culprit; /* NULL for a gate or a problem of the whole file */
	size_t outcomes[OUTCOME_COUNT]; /* of the containers that count */
	size_t gaps[GAP_COUNT];
};

void judge_init(struct judge *judge, const struct file *file);
void judge_deinit(struct judge *judge);

/* @ret_loads, unless NULL, has room for one load for each shape. */
struct verdict judge_target(const struct judge *judge, const struct target *target,
			    struct load *ret_loads);
/* The CUDA version of the nearest driver that mends the verdict, or 0. */
unsigned judge_mending_driver(const struct judge *judge, const struct target *target,
			      const struct verdict *verdict);

enum gap gap_of(const struct container *container, struct load load, unsigned sm);
/* Rules 21 and 22. */
bool driver_serves_gpu(const struct driver *driver, unsigned sm);

static inline size_t verdict_loaded(const struct verdict *verdict)
{
	return verdict->outcomes[OUTCOME_NATIVE] + verdict->outcomes[OUTCOME_JIT];
}

static inline size_t verdict_counted(const struct verdict *verdict)
{
	return verdict_loaded(verdict) + verdict->outcomes[OUTCOME_FAILS] +
	       verdict->outcomes[OUTCOME_UNKNOWN];
}
