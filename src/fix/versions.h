/* Which releases of some packages load on some machines. */
#pragma once

#include "model/fix.h"
#include "stack/stack.h"

struct catalog;

/* One release of the first package, with the newest of each other one that goes with it. */
struct release_set {
	const struct package **releases; /* for each name; NULL where none goes with it */
	enum answer_kind *answers; /* for each target; all "none" if the set cannot be installed */
	unsigned *drivers; /* for each target that it fails on, the oldest later driver that would
			      do; or 0 */
	const struct package *obstacle; /* in the environment, that cannot move with it; or NULL */
	name_list needs; /* libraries that the machine must have */
	struct label extra; /* of the first release, that would bring one of them; or empty */
	const char *extras; /* of the first release, that are asked for; or NULL */
	bool is_whole;
};

struct versions {
	const name_list *names;
	const target_list *targets;
	const char *catalog_date;
	VEC(struct release_set) sets; /* the newest first */
	const struct release_set *best; /* the newest that fails on no target; or NULL */
	bool is_certain; /* and is unknown on none */
	bool has_unread_releases; /* the index has more for this platform than were judged */
	name_list unread; /* the environment's packages that have no record */
	struct fix fix; /* that installs it */
	/* Without one: two targets that each have a release, but none in common; or one, twice,
	 * that has none. */
	size_t conflict[2];
	const struct release_set
		*with_drivers; /* the newest that would load on all, with newer drivers; or NULL */
	struct arena arena;
};

/* In @environment, or with NULL in an empty one for that Python, which may be NULL too. It borrows
 * all of them. */
void versions_init(struct versions *versions, const name_list *names, struct stacks *like,
		   const struct environment *environment, const char *python,
		   const struct catalog *catalog);
void versions_deinit(struct versions *versions);

/* "jax" and "cupy" stand for what gives them the GPU: "jax[cuda13]", "cupy-cuda12x[ctk]". NULL ends
 * the list; it is NULL for any other name. */
const char *const *gpu_packages_meant_by(const char *name);
