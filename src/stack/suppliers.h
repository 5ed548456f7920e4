/* What an environment holds of NVIDIA's libraries, and what its packages ask for. Each is worked
 * out once. */
#pragma once

#include "faults/fault.h"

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
/* Sets the fault's requirement to the strictest word on the library that it needs: that of the
 * file's own package, or else any package's exact pin. */
void suppliers_find_requirement(struct suppliers *suppliers, struct fault *fault);
void suppliers_deinit(struct suppliers *suppliers);
