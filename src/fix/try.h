/* Fixes are tried here, on a copy of the world, and nowhere else is one called tried. */
#pragma once

#include "faults/answer.h"
#include "package/resolver.h"

/* Tries those of the cause's proposals that need no catalog, drops the ones that do not end it, and
 * gives the rest their commands. */
void fixes_try(struct stacks *stacks, const struct cause *cause, const struct answer *answer,
	       struct index *import_orders);
/* A plan whose result has been judged, as a fix for the installer that brought @like. */
struct fix fix_of_plan(const struct plan *plan, const struct package *like, struct arena *arena);
