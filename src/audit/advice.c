/* What would make the device code smaller. */
#include "audit/size.h"

/* Advice that saves less than this share of the code is not worth a line. */
#define WORTHWHILE_SHARE 0.02

const char *const advice_kind_names[ADVICE_KIND_COUNT] = { "zstd", "drop-arch", "duplicates",
							   "other-processor" };

struct rebuildable {
	uint64_t stored_size;
	arch_entries archs;
	struct advice zstd, duplicates;
	bool may_run_on_arm;
};

static void add_file(struct rebuildable *sum, const struct file *file)
{
	const struct measurements *measured = &file->measured;
	uint64_t stored_size = 0, download_size = 0, other_size = 0, other_download_size = 0;

	vec_each(container, &file->containers) {
		each_image(image, container) {
			stored_size += image->stored_size;
			download_size += image_download_size(file, image);
			if (image_would_take_zstd(container, image)) {
				other_size += image->stored_size;
				other_download_size += image_download_size(file, image);
			}
			/* An "a" or "f" image is there for its features, whichever GPUs it adds. */
			if (image->kind <= IMAGE_PTX && !image->arch.suffix &&
			    container->origin != ORIGIN_EMBEDDED)
				arch_entries_add(&sum->archs,
						 (struct arch_entry){ image->arch,
								      image->kind == IMAGE_SASS,
								      image->kind == IMAGE_PTX });
		}
	}
	sum->stored_size += stored_size;
	sum->may_run_on_arm |= stored_size && !same_text(file->machine, cpu_names[CPU_X86_64]);
	sum->duplicates.stored_size += measured->duplicate_size;
	sum->duplicates.download_size +=
		(uint64_t)((double)measured->duplicate_size * (double)download_size /
			   (double)MAX(stored_size, 1));
	if (measured->zstd_ratio <= 0)
		return;

	/* What zstd has packed, a wheel cannot shrink. */
	uint64_t zstd_size = (uint64_t)((double)other_size * measured->zstd_ratio);
	sum->zstd.stored_size += other_size - MIN(zstd_size, other_size);
	sum->zstd.download_size += other_download_size - MIN(zstd_size, other_download_size);
}

static void offer(advice_list *list, struct advice advice, const struct rebuildable *sum)
{
	if ((double)advice.stored_size > WORTHWHILE_SHARE * (double)sum->stored_size)
		*vec_push(list) = advice;
}

/* A Jetson's SASS, where no file could run on one. */
static bool is_for_other_processor(const struct rebuildable *sum, struct arch_entry entry)
{
	return entry.sass && !sum->may_run_on_arm && gpu_bit(entry.arch.sm) & ~gpus_discrete();
}

/* Only an image that a lower one of its kind could stand in for is worth the trial. */
static bool may_be_spare(const arch_entries *archs, struct arch_entry entry)
{
	vec_each(other, archs) {
		if (entry.sass && other->sass && other->arch.sm < entry.arch.sm &&
		    other->arch.sm / 10 == entry.arch.sm / 10)
			return true;
		if (entry.ptx && other->ptx && other->arch.sm != entry.arch.sm)
			return true;
	}
	return false;
}

/* A program picks a variant by its own lights, such as torch's CUDA, so the others cannot make up
 * for one. */
static bool some_variant_loses(const struct stacks *before, const struct stacks *after)
{
	for (size_t i = 0; i < before->files.count; i++) {
		if (!before->files.at[i].variant_key)
			continue;

		const struct coverage *old = stack_file_coverage(&before->files.at[i]),
				      *new = stack_file_coverage(&after->files.at[i]);
		uint64_t possible = stack_file_possible_gpus(&before->files.at[i]);

		if (((old->native & ~new->native) | (old->jit & ~(new->native | new->jit)) |
		     (old->partial & ~coverage_served(new))) &
		    possible)
			return true;
		each_gpu(row, coverage_served(old) & possible)
			if (new->floor_of[row] > old->floor_of[row])
				return true;
	}
	return false;
}

/* Each is tried together with those before it, so that all of the advice can be followed at once.
 */
static void try_dropping(const struct stacks *stacks, const struct rebuildable *sum,
			 advice_list *ret)
{
	SCOPED(vec_deinit) arch_entries spare = { 0 };
	struct advice so_far = { 0 };

	for (size_t i = 0; i < 2 * sum->archs.count; i++) {
		const struct arch_entry *built = &sum->archs.at[i / 2];
		struct arch_entry entry = { built->arch, .sass = built->sass && i % 2,
					    .ptx = built->ptx && !(i % 2) };
		SCOPED(vec_deinit) arch_entries trial = { 0 };
		SCOPED(drop_deinit) struct drop drop = { 0 };

		if (!is_for_other_processor(sum, entry) && !may_be_spare(&sum->archs, entry))
			continue;
		vec_each(other, &spare)
			arch_entries_add(&trial, *other);
		arch_entries_add(&trial, entry);
		drop_init(&drop, stacks, &trial, true);
		if (diff_lost_support(&drop.diff) || diff_is_undecided(&drop.diff) ||
		    some_variant_loses(stacks, &drop.stacks))
			continue;
		arch_entries_add(&spare, entry);
		offer(ret,
		      (struct advice){ is_for_other_processor(sum, entry) ? ADVICE_OTHER_PROCESSOR :
									    ADVICE_DROP_ARCH,
				       drop.stored_size - so_far.stored_size,
				       drop.download_size - so_far.download_size, entry },
		      sum);
		so_far = (struct advice){ .stored_size = drop.stored_size,
					  .download_size = drop.download_size };
	}
}

static int compare_advice(const void *a, const void *b)
{
	const struct advice *x = a, *y = b;

	/* That alone costs nobody anything. */
	if ((x->kind == ADVICE_OTHER_PROCESSOR) != (y->kind == ADVICE_OTHER_PROCESSOR))
		return x->kind == ADVICE_OTHER_PROCESSOR ? -1 : 1;
	if (x->stored_size != y->stored_size)
		return COMPARE(y->stored_size, x->stored_size);
	return x->kind != y->kind ? COMPARE(x->kind, y->kind) :
				    arch_compare(x->entry.arch, y->entry.arch);
}

void advice_find(const struct stacks *stacks, unsigned min_driver, advice_list *ret)
{
	struct rebuildable sum = { .zstd = { ADVICE_ZSTD }, .duplicates = { ADVICE_DUPLICATES } };
	vec_each(file, &stacks->files)
		if (!file->library && !file->file->takes_no_room)
			add_file(&sum, file->file);
	sum.zstd.driver = totals_coverage(&stacks->totals, NULL).floor < CUDA_ZSTD ? CUDA_ZSTD : 0;
	vec_each(target, stacks->targets)
		min_driver = MIN(min_driver, target->driver.cuda);
	if (min_driver >= CUDA_ZSTD || !sum.zstd.driver)
		offer(ret, sum.zstd, &sum);
	offer(ret, sum.duplicates, &sum);
	try_dropping(stacks, &sum, ret);
	vec_sort(ret, compare_advice);
	vec_deinit(&sum.archs);
}
