/* What a plan would come to: it is applied to a copy of the environment, which is judged again on
 * every target. */
#pragma once

#include "faults/answer.h"
#include "faults/judge.h"
#include "package/resolver.h"
#include "result/build.h"

/* A fault that an installation can be blamed for, as opposed to a part that was never meant for the
 * GPU. */
struct trouble {
	size_t target;
	const char *name; /* of its package; else empty */
	enum answer_kind weight;
	bool is_changed; /* by the plan */
};

struct plan_result {
	struct system system;
	struct environment *environment;
	struct stacks stacks;
	VEC(struct faults) on; /* each target; without any, one for every machine */
	VEC(struct trouble) troubles; /* one for each target and package */
	struct index trouble_keys;
};

/* It is not to be moved. */
void plan_result_init(struct plan_result *result, const struct plan *plan, struct stacks *like);
void plan_result_deinit(struct plan_result *result);

/* Whether a library is still more than a note on the first target. */
bool plan_result_wants(const struct plan_result *result, const char *need);

/* Whether some target or package is worse off, or more is asked of the machine. */
bool plan_result_is_worse(const struct plan_result *after, const struct plan_result *before);
/* Whether the cause is gone from that target, and the plan's own packages are in no trouble there.
 */
bool plan_result_ends(const struct plan_result *result, const struct cause *cause, size_t target);
/* Adds to the plan the libraries that are still missing, and the folders of those that are out of
 * reach. Tells whether it did. */
bool plan_result_extend_plan(const struct plan_result *result, struct plan *plan,
			     struct arena *arena);
