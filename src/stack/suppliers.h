/* What an environment holds of NVIDIA's libraries, and what its packages ask for. Each is worked
 * out once. */
#pragma once

#include "stack/stack.h"

struct suppliers {
	const struct link_graph *graph;
	struct library_facts *libraries; /* for each of NVIDIA's */
	const struct file *torch; /* one of its libraries, or NULL */
	struct index gone_names;
	VEC(const struct package *) gone_from;
};

void suppliers_init(struct suppliers *suppliers, const struct link_graph *graph);
/* A file of that library in another major version, which @user does not own; or NULL. */
const struct file *suppliers_other_major(const struct suppliers *suppliers,
					 const struct library_name *need, const struct file *user);
/* After "pip install --no-deps", or on a cluster that loads CUDA as a module, none of them is
 * there. */
bool suppliers_meet_some_requirement(const struct suppliers *suppliers,
				     const struct package *package);
/* The package whose record lists a file of this name that is gone; or NULL. */
const struct package *suppliers_that_lost(const struct suppliers *suppliers, const char *name);
/* The strictest word on a library: that of the first of @askers to have one, or else any package's
 * exact pin. */
const char *suppliers_find_requirement(struct suppliers *suppliers, const char *file_name,
				       const struct package *const askers[2],
				       const struct package **ret_by);
void suppliers_deinit(struct suppliers *suppliers);
