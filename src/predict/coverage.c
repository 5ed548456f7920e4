#include "predict/coverage.h"

#include "predict/fit.h"

static uint64_t gpus_up_to(enum arch_class last)
{
	uint64_t set = ARCH_BIT(ARCH_LATER);

	for (size_t row = 0; row < arch_count; row++)
		if (arch_table[row].class <= last)
			set |= ARCH_BIT(row);
	return set;
}

uint64_t gpus_all(void)
{
	return gpus_up_to(ARCH_TEGRA);
}

uint64_t gpus_discrete(void)
{
	return gpus_up_to(ARCH_DISCRETE);
}

unsigned gpu_sm(unsigned row)
{
	return row < arch_count ? arch_table[row].sm : SM_LATER;
}

struct target target_for_gpu(unsigned sm)
{
	return (struct target){
		.sm = sm, .driver = newest_driver_for(sm), .count = 1, .device = -1
	};
}

bool verdict_holds(const struct judge *judge, const struct verdict *before,
		   const struct verdict *after)
{
	if (after->kind == VERDICT_FAILS || after->kind == VERDICT_UNKNOWN)
		return after->kind == before->kind;
	return judge->by_embedded || verdict_loaded(after) >= verdict_loaded(before);
}

unsigned coverage_floor_on(const struct judge *judge, struct target target)
{
	struct verdict newest = judge_target(judge, &target, NULL);
	const struct release *release = release_at_most(target.driver.cuda);

	for (; release > release_table; release--) {
		target.driver = driver_from_cuda(release[-1].cuda);

		struct verdict older = judge_target(judge, &target, NULL);
		if (!verdict_holds(judge, &newest, &older))
			break;
	}
	return release->cuda;
}

static unsigned lower_floor(unsigned a, unsigned b)
{
	return a && b ? MIN(a, b) : MAX(a, b);
}

static unsigned find_harm(const struct judge *judge)
{
	struct target target = target_for_gpu(SM_LATER);

	for (size_t i = release_count - 1; i--;) {
		target.driver = driver_from_cuda(release_table[i].cuda);

		struct verdict verdict = judge_target(judge, &target, NULL);
		if (verdict.kind == VERDICT_FAILS)
			return verdict.culprit ? judge_mending_driver(judge, &target, &verdict) : 0;
	}
	return 0;
}

struct coverage coverage_of(const struct judge *judge)
{
	struct coverage coverage = { .floor_is_lower_bound = judge->by_embedded };
	uint64_t *const sets[VERDICT_COUNT] = { &coverage.native, &coverage.jit, &coverage.partial,
						&coverage.unknown };
	uint64_t gpus = judge->shapes.count ? gpus_all() : 0;

	each_gpu(row, gpus) {
		struct target target = target_for_gpu(gpu_sm(row));
		struct verdict verdict = judge_target(judge, &target, NULL);

		if (sets[verdict.kind])
			*sets[verdict.kind] |= ARCH_BIT(row);
		if (row == ARCH_LATER && verdict.kind == VERDICT_NONE)
			coverage.harmful_below = find_harm(judge);
		if (verdict.kind >= VERDICT_UNKNOWN)
			continue;

		unsigned floor = coverage_floor_on(judge, target);
		coverage.floor_of[row] = (uint16_t)floor;
		coverage.shares[row] = (struct share){ (uint32_t)verdict_loaded(&verdict),
						       (uint32_t)verdict.outcomes[OUTCOME_FAILS] };
		/* Later GPUs will need later drivers, so theirs is the file's floor only if there
		 * is no other. */
		if (row != ARCH_LATER || !coverage.floor)
			coverage.floor = lower_floor(coverage.floor, floor);
		if (!verdict.outcomes[OUTCOME_NATIVE])
			coverage.jit_floor = lower_floor(coverage.jit_floor, floor);
	}
	return coverage;
}

void coverage_either(struct coverage *coverage, const struct coverage *other)
{
	coverage->native |= other->native;
	coverage->jit = (coverage->jit | other->jit) & ~coverage->native;
	coverage->partial =
		(coverage->partial | other->partial) & ~(coverage->native | coverage->jit);
	coverage->unknown = (coverage->unknown | other->unknown) & ~coverage_served(coverage);
	coverage->floor = lower_floor(coverage->floor, other->floor);
	coverage->jit_floor = lower_floor(coverage->jit_floor, other->jit_floor);
	coverage->floor_is_lower_bound |= other->floor_is_lower_bound;
	for (size_t row = 0; row <= ARCH_LATER; row++) {
		coverage->floor_of[row] =
			(uint16_t)lower_floor(coverage->floor_of[row], other->floor_of[row]);
		if (other->shares[row].loading > coverage->shares[row].loading)
			coverage->shares[row] = other->shares[row];
	}
}

void coverage_both(struct coverage *coverage, const struct coverage *other)
{
	uint64_t possible = (coverage_served(coverage) | coverage->unknown) &
			    (coverage_served(other) | other->unknown);

	coverage->unknown = (coverage->unknown | other->unknown) & possible;
	coverage->partial = (coverage->partial | other->partial) & possible & ~coverage->unknown;
	coverage->jit =
		(coverage->jit | other->jit) & possible & ~(coverage->unknown | coverage->partial);
	coverage->native &= other->native;
	memset(coverage->shares, 0, sizeof(coverage->shares));
	coverage->floor = MAX(coverage->floor, other->floor);
	coverage->jit_floor = MAX(coverage->jit_floor, other->jit_floor);
	coverage->floor_is_lower_bound |= other->floor_is_lower_bound;
	for (size_t row = 0; row <= ARCH_LATER; row++)
		coverage->floor_of[row] = MAX(coverage->floor_of[row], other->floor_of[row]);
}
