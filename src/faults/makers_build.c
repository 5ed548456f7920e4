/* torch lists its makers' other builds of the same release. They are not in the catalog, so this is
 * their word. */
#include <string.h>

#include "faults/kind.h"

/* The CUDA version of a build, "12.6 x86_64 50 60 70", if it serves the target; else 0. */
static unsigned cuda_if_it_serves(const char *build, const struct target *target,
				  const char *machine)
{
	unsigned cuda = 0, sm;

	version_skip(&build, &cuda);
	if (!skip_prefix(&build,
			 same_text(machine, cpu_names[CPU_AARCH64]) ? " aarch64" : " x86_64") ||
	    !driver_runs_toolkit(&target->driver, cuda, false))
		return 0;
	while (skip_prefix(&build, " ") && skip_number(&build, &sm))
		if (sm / 10 == target->sm / 10 && sm <= target->sm)
			return cuda;
	return 0;
}

static const char *specification_of_build(const struct package *package, const char *build,
					  struct arena *arena)
{
	return arena_printf(arena, "%s==%.*s+%s", package->name,
			    (int)strcspn(package->version, "+"), package->version, build);
}

void propose_by_makers_build(const struct proposer *proposer)
{
	const struct fault *fault = proposer->cause->fault;
	const struct package *package = fault->package;
	const struct environment *environment = fault->environment;
	SCOPED(vec_deinit) edit_list edits = { 0 };
	unsigned newest = 0;

	if (!package || !environment || package->format != PACKAGE_WHEEL || !package->name ||
	    !package->version)
		return;
	vec_each(claim, &package->claims)
		if (claim->kind == CLAIM_OTHER_BUILD)
			newest = MAX(newest, cuda_if_it_serves(claim->text, proposer->cause->target,
							       environment->platform.machine));
	if (!newest)
		return;

	struct label build = label_printf("cu%u%u", version_major(newest), version_minor(newest));

	*vec_push(&edits) = (struct edit){
		EDIT_INSTALL, specification_of_build(package, build.text, proposer->arena), package
	};
	/* That index also has the makers' own extensions, which must be of the same build. */
	for (const char *const *name = (const char *const[]){ "torchvision", "torchaudio", NULL };
	     *name; name++) {
		const struct package *other = environment_package(environment, *name);

		if (other && other->version)
			*vec_push(&edits) = (struct edit){
				EDIT_INSTALL,
				specification_of_build(other, build.text, proposer->arena), package
			};
	}
	*vec_push(&edits) = (struct edit){ EDIT_INDEX, arena_string(proposer->arena, build.text) };
	propose(proposer, (struct fix){ FIX_MAKERS_BUILD, newest, newest, .subject = package->name,
					.edits = edits });
}
