#include "result/totals.h"

#include "faults/judge.h"

static void add_set(struct totals *totals, const struct variant_set *set)
{
	/* The system's libraries count towards the answer, but were not among what was given. */
	bool was_given = !set->files.at[0]->file->place.is_supplier;

	totals->device_code_size += was_given ? set->device_code_size : 0;
	if (set->oldest_toolkit &&
	    (!totals->oldest_toolkit || set->oldest_toolkit < totals->oldest_toolkit))
		totals->oldest_toolkit = set->oldest_toolkit;
	totals->newest_toolkit = MAX(totals->newest_toolkit, set->newest_toolkit);
	vec_each(file, &set->files) {
		totals->files_with_code += was_given && (*file)->file->containers.count > 0;
		totals->files_with_problems += (*file)->file->problems.count > 0;
	}
	if (set->exclusion == EXCLUSION_HIDDEN || set->exclusion == EXCLUSION_LEFT_OVER ||
	    set->exclusion == EXCLUSION_UNUSED_ARCHIVE)
		return;
	if (set->exclusion == EXCLUSION_LOOSE_IMAGE) {
		totals->stray_images += set->files.count;
		return;
	}
	*vec_push(&totals->sets) = set;
	totals->has_kernels |= set->has_kernels;
}

struct totals totals_of(struct stack *const *stacks, size_t count, struct arena *arena)
{
	SCOPED(vec_deinit) VEC(const struct variant_set *) strays = { 0 };

	struct totals totals = { 0 };
	for (size_t i = 0; i < count; i++) {
		vec_each(set, &stacks[i]->sets) {
			if (!stack_file_is_asked((*set)->files.at[0]))
				continue;
			add_set(&totals, *set);
			if ((*set)->exclusion == EXCLUSION_LOOSE_IMAGE && (*set)->has_kernels)
				*vec_push(&strays) = *set;
		}
	}
	totals.by_stray_images = !totals.has_kernels && strays.count;
	if (totals.by_stray_images)
		vec_each(set, &strays)
			*vec_push(&totals.sets) = *set;
	totals.has_kernels |= totals.by_stray_images;
	vec_freeze(&totals.sets, arena);
	return totals;
}

const struct stack_file *set_variant_for_gpu(const struct variant_set *set, unsigned row)
{
	struct target target = target_for_gpu(gpu_sm(row));

	return set_best_on(set, &target);
}

/* Which floor is asked for: that of one GPU, or one of these. */
enum { FLOOR_OF_ANY = ARCH_LATER + 1, FLOOR_OF_JIT };

static unsigned floor_in(const struct coverage *coverage, unsigned which)
{
	if (which == FLOOR_OF_ANY)
		return coverage->floor;
	return which == FLOOR_OF_JIT ? coverage->jit_floor : coverage->floor_of[which];
}

/* The lowest of the variants'. No floor means that a file with kernels never loads, and that one
 * without does no harm. */
static unsigned best_floor(const struct variant_set *set, unsigned which)
{
	unsigned best = 0;

	if (set->unread)
		return floor_in(stack_file_coverage(set->unread), which);
	vec_each(file, &set->files) {
		unsigned floor = floor_in(stack_file_coverage(*file), which);

		if (!floor && !(*file)->profile.has_kernels)
			return 0;
		if (floor && (!best || floor < best))
			best = floor;
	}
	return best;
}

struct coverage set_coverage(const struct variant_set *set)
{
	if (set->files.count == 1)
		return *stack_file_coverage(set->files.at[0]);

	struct coverage coverage = { .floor = best_floor(set, FLOOR_OF_ANY),
				     .jit_floor = best_floor(set, FLOOR_OF_JIT) };
	each_gpu(row, gpus_all()) {
		uint64_t gpu = ARCH_BIT(row);
		const struct coverage *best = stack_file_coverage(set_variant_for_gpu(set, row));

		coverage.native |= best->native & gpu;
		coverage.jit |= best->jit & gpu;
		coverage.partial |= best->partial & gpu;
		coverage.unknown |= best->unknown & gpu;
		coverage.floor_is_lower_bound |= best->floor_is_lower_bound;
		coverage.floor_of[row] = (uint16_t)best_floor(set, row);
	}
	return coverage;
}

static void keep_what_both_serve(struct coverage *coverage, const struct coverage *other)
{
	uint64_t possible = (coverage_served(coverage) | coverage->unknown) &
			    (coverage_served(other) | other->unknown);

	coverage->unknown = (coverage->unknown | other->unknown) & possible;
	coverage->partial = (coverage->partial | other->partial) & possible & ~coverage->unknown;
	coverage->jit =
		(coverage->jit | other->jit) & possible & ~(coverage->unknown | coverage->partial);
	coverage->native &= other->native;
	coverage->jit_floor = MAX(coverage->jit_floor, other->jit_floor);
	coverage->floor_is_lower_bound |= other->floor_is_lower_bound;
	for (size_t row = 0; row <= ARCH_LATER; row++)
		coverage->floor_of[row] = MAX(coverage->floor_of[row], other->floor_of[row]);
}

static uint64_t blame_rank(const struct variant_set *set)
{
	return (uint64_t)!set->exclusion << 63 | (uint64_t)!set->files.at[0]->library << 62 |
	       set->device_code_size;
}

struct coverage totals_coverage(const struct totals *totals,
				const struct variant_set **ret_sets_floor)
{
	struct coverage whole = { .native = totals->has_kernels ? gpus_all() : 0 };
	const struct variant_set *sets_floor = NULL;

	vec_each(set, &totals->sets) {
		struct coverage own = set_coverage(*set);

		/* Of equals, people know the package that they chose. */
		if (own.floor > whole.floor || (sets_floor && own.floor == whole.floor &&
						blame_rank(*set) > blame_rank(sets_floor))) {
			whole.floor = own.floor;
			sets_floor = *set;
		}
		if ((*set)->has_kernels)
			keep_what_both_serve(&whole, &own);
	}
	if (ret_sets_floor)
		*ret_sets_floor = sets_floor;
	return whole;
}

const struct target *stack_file_target(const struct stack_file *file, size_t target)
{
	return &file->stack->answers[target].target;
}
