/*
 * A plan is what an installer would do to an environment for one command: the releases that are
 * asked for, what those require, and the packages that must move with them. It is not a resolver of
 * whole projects: it knows only the catalog.
 */
#pragma once

#include "package/catalog.h"

struct step {
	const struct record *record;
	const struct package *replaced; /* that is installed under the same name; or NULL */
	const char *extras; /* that are asked for; or NULL */
	bool is_named; /* in the command; the installer brings the others by their pins */
	bool is_chosen; /* and not only brought along by another */
};

struct plan {
	const struct catalog *catalog;
	const struct environment *base;
	struct platform platform; /* the base's, and which packages the installer is offered */
	VEC(struct step) steps;
	bool only_adds; /* what is there stays, whatever its version */
	VEC(const struct requirement *) unknown; /* then, what it would add and has no record of */
	const struct package *dropped; /* is uninstalled first; or NULL */
	bool takes_old_libraries; /* of NVIDIA's, where no pin tells which: for an early driver */
	bool reinstalls; /* its one step is of the version that is recorded already */
	name_list added_folders; /* go to the front of LD_LIBRARY_PATH, as the environment's paths
				    spell them */
	const char *removed_folder; /* leaves it; or NULL */
	const struct package *imported_first; /* or NULL */
	const struct package
		*obstacle; /* that stopped it: it cannot move, and is not known to fit */
};

struct plan plan_for(const struct catalog *catalog, const struct environment *base);
struct plan plan_copy(const struct plan *plan);
void plan_deinit(struct plan *plan);

/* Each of these tells whether the plan can still be carried out. */
bool plan_add(struct plan *plan, const struct record *record);
/* With what those of its extras require; @extras may be NULL. */
bool plan_add_with_extras(struct plan *plan, const struct record *record, const char *extras);
/* Brings what an installed package requires, where that is absent or of another version. */
bool plan_repair(struct plan *plan, const struct package *package);

/* Of a plan that only adds: brings what a listed package, and its @extras if any, require and the
 * list lacks. */
void plan_complete(struct plan *plan, const struct package *package, const char *extras);

/* The release that it would take: the newest, unless it takes old libraries. NULL if there is none.
 */
const struct record *plan_pick(const struct plan *plan, const char *name, const char *specifiers);

/* NULL if it has no step for that package. */
const struct step *plan_step(const struct plan *plan, const char *name);
/* How many installed packages it changes by choice; requirements and NVIDIA's libraries come and go
 * with those. */
size_t plan_size(const struct plan *plan);
/* The environment as it would be afterwards. @ret_system holds its system, and must last as long.
 */
struct environment *plan_apply(const struct plan *plan, struct system *ret_system);
