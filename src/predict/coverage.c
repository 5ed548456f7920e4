#include "predict/coverage.h"

#include "predict/drivers.h"

struct comparison {
	const struct profile *profile;
	struct verdict newest;
	bool ignores_gpu_support; /* rules 21 and 22 */
};

static bool loads_as_much(const struct target *target, const void *context)
{
	const struct comparison *comparison = context;
	struct target judged = *target;

	judged.observed = comparison->ignores_gpu_support;

	struct verdict verdict = verdict_on(comparison->profile, &judged, NULL);
	return verdict_holds(comparison->profile, &comparison->newest, &verdict);
}

static unsigned lower_floor(unsigned a, unsigned b)
{
	return a && b ? MIN(a, b) : MAX(a, b);
}

/* With no kernels there is nothing to serve, yet an old driver can fail on the file's PTX, its
 * runtime or its imports. A GPU yet to come has no SASS, and so meets all three. */
static unsigned floor_without_kernels(const struct profile *profile, const struct target *later_gpu,
				      struct verdict newest)
{
	unsigned floor =
		drivers_oldest(later_gpu, loads_as_much, &(struct comparison){ profile, newest });

	return floor > release_table[0].cuda ? floor : 0;
}

struct coverage coverage_of(const struct profile *profile)
{
	struct coverage coverage = { .floor_is_lower_bound = profile->by_embedded };
	uint64_t *const sets[VERDICT_COUNT] = { &coverage.native, &coverage.jit, &coverage.partial,
						&coverage.unknown };
	bool has_verdicts =
		profile->shapes.count || profile->driver_function || profile->file->problems.count;
	uint64_t gpus = has_verdicts ? gpus_all() : 0;

	each_gpu(row, gpus) {
		struct target target = target_for_gpu(gpu_sm(row));
		struct verdict verdict = verdict_on(profile, &target, NULL);

		if (sets[verdict.kind])
			*sets[verdict.kind] |= ARCH_BIT(row);
		if (row == ARCH_LATER && verdict.kind == VERDICT_NONE)
			coverage.floor = floor_without_kernels(profile, &target, verdict);
		if (verdict.kind >= VERDICT_UNKNOWN)
			continue;

		unsigned floor = drivers_oldest(&target, loads_as_much,
						&(struct comparison){ profile, verdict });
		coverage.floor_of[row] = (uint16_t)floor;
		/* Later GPUs will need later drivers, so theirs is the file's floor only if there
		 * is no other. */
		if (row != ARCH_LATER || !coverage.floor)
			coverage.floor = lower_floor(coverage.floor, floor);
		if (!verdict.outcomes[OUTCOME_NATIVE])
			coverage.jit_floor = lower_floor(coverage.jit_floor, floor);
	}
	return coverage;
}

unsigned coverage_code_floor(const struct profile *profile, const struct coverage *coverage)
{
	uint64_t by_sass = (coverage->native | coverage->partial) & ~ARCH_BIT(ARCH_LATER);
	const struct runtime *runtime = &profile->file->runtime;
	unsigned floor = 0;

	each_gpu(row, by_sass ? by_sass : coverage->jit) {
		struct target target = target_for_gpu(gpu_sm(row));
		struct comparison comparison = { profile, verdict_on(profile, &target, NULL),
						 true };

		floor = lower_floor(floor, drivers_oldest(&target, loads_as_much, &comparison));
	}
	if (runtime->linkage != LINKAGE_NONE)
		floor = MAX(floor, release_oldest_driver(runtime->version));
	return MAX(floor, profile->driver_function_since);
}

uint64_t *coverage_of_shapes(const struct profile *profile)
{
	AUTO(free) struct load *loads = memory_zeroed(profile->shapes.count, sizeof(*loads));
	uint64_t *served = memory_zeroed(profile->shapes.count, sizeof(*served));

	each_gpu(row, gpus_all()) {
		struct target target = target_for_gpu(gpu_sm(row));

		verdict_on(profile, &target, loads);
		for (size_t i = 0; i < profile->shapes.count; i++)
			if (loads[i].outcome != OUTCOME_FAILS)
				served[i] |= ARCH_BIT(row);
	}
	return served;
}
