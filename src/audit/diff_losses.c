/*
 * Which source files and kernels lost a GPU. A name has lost one where fewer of its containers load
 * and more of them fail; so a source that is new, or gone, loses nothing.
 */
#include "audit/diff.h"
#include "base/demangle.h"
#include "fatbin/kernels.h"
#include "predict/coverage.h"

/* One container that has a name, on one side. */
struct sighting {
	size_t name;
	bool is_after;
	uint64_t loading, failing;
};

struct tally {
	struct index names; /* 's' or 'k', and then the name */
	VEC(struct loss) losses; /* for each name */
	VEC(struct sighting) sightings;
};

/* NVIDIA's libraries hold tens of thousands of kernels, of which each GPU uses its own. */
void diff_read_bytes(struct file *file, struct workers *workers)
{
	if (!file_library_name(file).library)
		kernels_load(file, OF_ONE_IMAGE, NULL, NULL, workers);
}

static void add_sighting(struct tally *tally, struct sighting sighting, const char *name,
			 bool is_kernel)
{
	/* The symbol of a kernel in an anonymous namespace has a hash that differs from build to
	 * build. */
	AUTO(free) char *stable = is_kernel && strstr(name, "_GLOBAL__N_") ? demangle(name) : NULL;
	AUTO(free) char *key = memory_printf("%c%s", is_kernel ? 'k' : 's', stable ? stable : name);
	struct loss *loss = index_text_item(&tally->names, &tally->losses, key);

	*loss = (struct loss){ name, is_kernel };
	sighting.name = (size_t)(loss - tally->losses.at);
	*vec_push(&tally->sightings) = sighting;
}

static void add_file(struct tally *tally, const struct stack_file *file, uint64_t gpus,
		     bool is_after)
{
	const struct profile *profile = &file->profile;
	AUTO(free) uint64_t *served = coverage_of_shapes(profile);

	vec_each(container, &file->file->containers) {
		const struct kernel_list *kernels = container_kernel_names(container);
		const char *source = container_source(container);
		uint64_t loading = served[shape_number(profile, container)];
		struct sighting sighting = { 0, is_after, gpus & loading, gpus & ~loading };

		if (!container_counts(profile, container))
			continue;
		add_sighting(tally, sighting, source ? base_name(source) : "", false);
		for (size_t i = 0; kernels && i < kernels->count; i++)
			add_sighting(tally, sighting, kernels->symbols[i], true);
	}
}

/* On each GPU, only the variant that stands for the set is looked at. */
static void add_side(struct tally *tally, const struct side *side, bool is_after)
{
	const struct stack_file *variant_for[ARCH_LATER + 1] = { 0 };

	if (!side->set)
		return;
	each_gpu(row, side->possible_gpus)
		variant_for[row] = set_variant_for_gpu(side->set, row);
	vec_each(file, &side->set->files) {
		uint64_t gpus = 0;

		each_gpu(row, side->possible_gpus)
			if (variant_for[row] == *file)
				gpus |= ARCH_BIT(row);
		if (gpus && !(*file)->profile.by_embedded)
			add_file(tally, *file, gpus, is_after);
	}
}

static int compare_sightings(const void *a, const void *b)
{
	return COMPARE(((const struct sighting *)a)->name, ((const struct sighting *)b)->name);
}

static uint64_t gpus_lost(const struct sighting *first, const struct sighting *end)
{
	uint64_t lost = 0, suspect = 0;

	for (const struct sighting *sighting = first; sighting < end; sighting++)
		suspect |= sighting->is_after ? sighting->failing : 0;
	each_gpu(row, suspect) {
		ptrdiff_t more_loading = 0, more_failing = 0;

		for (const struct sighting *sighting = first; sighting < end; sighting++) {
			int step = sighting->is_after ? 1 : -1;

			more_loading += sighting->loading & ARCH_BIT(row) ? step : 0;
			more_failing += sighting->failing & ARCH_BIT(row) ? step : 0;
		}
		if (more_loading < 0 && more_failing > 0)
			lost |= ARCH_BIT(row);
	}
	return lost;
}

static int compare_losses(const void *a, const void *b)
{
	const struct loss *x = a, *y = b;

	return x->is_kernel != y->is_kernel ? x->is_kernel - y->is_kernel :
					      strcmp(x->name, y->name);
}

void losses_find(struct change *change)
{
	struct tally tally = { 0 };

	add_side(&tally, change->before, false);
	add_side(&tally, change->after, true);
	vec_sort(&tally.sightings, compare_sightings);
	for (size_t first = 0, end = 0; first < tally.sightings.count; first = end) {
		const struct sighting *sightings = tally.sightings.at;
		struct loss loss = tally.losses.at[sightings[first].name];

		while (end < tally.sightings.count && sightings[end].name == sightings[first].name)
			end++;
		loss.gpus = gpus_lost(sightings + first, sightings + end) & ~change->shift.unknown;
		change->shift.partly_lost |= loss.gpus & ~change->shift.lost;
		if (loss.gpus)
			*vec_push(&change->losses) = loss;
	}
	vec_sort(&change->losses, compare_losses);
	index_deinit(&tally.names);
	vec_deinit(&tally.losses);
	vec_deinit(&tally.sightings);
}
