/* Is it worse for us? Two installations, compared on the machines that they are for. */
#pragma once

#include "faults/answer.h"

struct machine_change {
	/* As far as they are known: a pin without a record does not hide a failure. */
	enum answer_kind before, after;
	bool is_worse, is_better, is_unknown;
};

/* A package that has to do with the GPU, and is not one of NVIDIA's libraries. */
struct package_change {
	const struct package *before, *after; /* one is NULL if it was added or removed */
};

struct machines_diff {
	const struct stacks *before, *after;
	VEC(struct machine_change) machines; /* for each target */
	VEC(struct package_change) packages;
	size_t worse_count, unknown_count;
};

void machines_diff_init(struct machines_diff *diff, const struct stacks *before,
			const struct stacks *after);
void machines_diff_deinit(struct machines_diff *diff);
