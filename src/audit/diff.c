#include "audit/diff.h"

#include "audit/path_key.h"

struct shift shift_between(const struct coverage *before, const struct coverage *after)
{
	uint64_t unknown = before->unknown | after->unknown;

	uint64_t in_both = coverage_served(before) & coverage_served(after), thinned = 0,
		 later_driver = 0;
	bool floor_rose = before->floor && after->floor > before->floor;

	each_gpu(row, in_both & gpus_discrete() & ~ARCH_BIT(ARCH_LATER))
		if (after->floor_of[row] > MAX(before->floor_of[row], after->floor))
			later_driver |= ARCH_BIT(row);
	/* New containers for other GPUs fail too, and cost nothing; so fewer must load as well. */
	each_gpu(row, before->partial & after->partial)
		if (after->shares[row].loading < before->shares[row].loading &&
		    after->shares[row].failing > before->shares[row].failing)
			thinned |= ARCH_BIT(row);
	return (struct shift){
		.lost = coverage_served(before) & ~coverage_served(after) & ~unknown,
		.gained = coverage_served(after) & ~coverage_served(before) & ~unknown,
		.partly_lost = ((before->native | before->jit) & after->partial) | thinned,
		.needs_newer_driver = later_driver,
		.demoted = before->native & after->jit,
		.promoted = before->jit & after->native,
		/* Only a GPU that was served can be lost unseen. */
		.unknown = coverage_served(before) & after->unknown,
		.floor_rose = floor_rose,
	};
}

static struct change change_between(const struct unit *before, const struct unit *after)
{
	struct change change = { .before = before, .after = after };

	if (before && after)
		change.shift = shift_between(&before->coverage, &after->coverage);
	return change;
}

/* A set of variants may shrink to one file, or grow from one. */
static char *key_of(const struct unit *unit)
{
	AUTO(free) char *variants = variant_key_of(unit->inner_path);

	return path_key(variants ? variants : unit->inner_path);
}

/* Files that share a key, as builds for several Pythons do, pair in their order. */
static char *pairing_key(const struct unit *unit, struct index *seen, size_t *counts)
{
	AUTO(free) char *key = key_of(unit);
	size_t number;

	index_add(seen, key, strlen(key), &number);
	return memory_printf("%zu %s", counts[number]++, key);
}

static int compare_paths(const void *a, const void *b)
{
	const struct unit *const *first = a, *const *second = b;
	int order = strcmp((*first)->path, (*second)->path);

	return order ? order : COMPARE(*first, *second);
}

/* Files without device code take part: one that is still there, but was built without CUDA, has
 * lost every GPU. */
static void pair_side(struct diff *diff, struct index *pairs, const struct tally *tally,
		      bool is_after)
{
	SCOPED(vec_deinit) VEC(const struct unit *) units = { 0 };
	SCOPED(index_deinit) struct index seen = { 0 };

	vec_each(unit, &tally->units)
		*vec_push(&units) = unit;
	vec_each(unit, &tally->plain_files)
		*vec_push(&units) = unit;
	vec_sort(&units, compare_paths);

	AUTO(free) size_t *counts = memory_zeroed(units.count, sizeof(*counts));
	vec_each(unit, &units) {
		AUTO(free) char *key = pairing_key(*unit, &seen, counts);
		size_t number;

		if ((*unit)->is_plain && !index_find(pairs, key, strlen(key), &number))
			continue;

		struct change *change = index_item(pairs, &diff->files, key, strlen(key));
		*change = is_after ? change_between(change->before, *unit) :
				     change_between(*unit, NULL);
	}
}

void diff_init(struct diff *diff, const struct tally *before, const struct tally *after)
{
	SCOPED(index_deinit) struct index pairs = { 0 };

	*diff = (struct diff){ .whole = change_between(&before->whole, &after->whole) };
	diff->has_problems = before->files_with_problems || after->files_with_problems;
	/* What could not be read may be just what seems to be lost or gained. */
	if (diff->has_problems)
		diff->whole.shift = (struct shift){ .unknown = gpus_all() };
	/* One file against one is a pair, whatever they are called. */
	if (before->units.count == 1 && after->units.count == 1) {
		*vec_push(&diff->files) = change_between(before->units.at, after->units.at);
		return;
	}
	pair_side(diff, &pairs, before, false);
	pair_side(diff, &pairs, after, true);
}

static bool is_loss(const struct change *change, bool strict)
{
	const struct shift *shift = &change->shift;

	if (!change->after)
		return strict && change->before->has_kernels;
	return shift->lost || shift->partly_lost || shift->floor_rose ||
	       shift->needs_newer_driver || (strict && shift->demoted);
}

bool diff_lost_support(const struct diff *diff, bool strict)
{
	vec_each(change, &diff->files)
		if (is_loss(change, strict))
			return true;
	return is_loss(&diff->whole, strict);
}

bool diff_is_undecided(const struct diff *diff)
{
	vec_each(change, &diff->files)
		if (change->shift.unknown)
			return true;
	return diff->has_problems;
}

void diff_deinit(struct diff *diff)
{
	vec_deinit(&diff->files);
}
