/*
 * A file on a target: the gates, each container's outcome, the fallback of device links, how far
 * an error spreads, and the verdict that follows. Pure functions.
 */
#pragma once

#include "predict/load.h"
#include "predict/profile.h"

/* @ret_loads, unless NULL, has room for one load for each shape. */
struct verdict verdict_on(const struct profile *profile, const struct target *target,
			  struct load *ret_loads);
/* Each shape's load, as if no gate stood before it. */
void shapes_load(const struct profile *profile, const struct target *target,
		 struct load *ret_loads);

enum gap gap_of(const struct container *container, struct load load, unsigned sm);
/* Rules 21 and 22. */
bool driver_serves_gpu(const struct driver *driver, unsigned sm);
/* Whether no less loads in @after than in @before. */
bool verdict_holds(const struct profile *profile, const struct verdict *before,
		   const struct verdict *after);
