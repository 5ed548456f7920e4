/* Settings under which the files pass as they are, and which notice when a source loses a GPU. */
#pragma once

#include "stack/stack.h"
#include "target/arch_list.h"

struct proposed_override {
	const char *path; /* a glob; NULL if there is only one file */
	name_list sources; /* globs; none for the whole file */
	arch_entries archs; /* none if the containers have no architecture in common */
};

struct proposal {
	arch_entries archs; /* none if no kernels were found */
	unsigned min_driver; /* a CUDA version, or 0 */
	name_list targets; /* "9.0@cuda12.8": the GPUs that need a later driver than that, each with
			      its oldest */
	name_list required_files; /* globs; none if there is only one file */
	VEC(struct proposed_override) overrides;
	struct arena arena;
};

void proposal_init(struct proposal *proposal, const struct stacks *stacks);
void proposal_deinit(struct proposal *proposal);
