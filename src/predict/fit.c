#include "predict/fit.h"

#include "cuda/release.h"

static bool is_isolated(unsigned sm)
{
	const struct arch_facts *facts = arch_find(sm);

	return facts && facts->isolated;
}

static unsigned family_of(unsigned sm)
{
	const struct arch_facts *facts = arch_find(sm);

	return facts ? facts->family : sm / 10 * 10;
}

/* Rule 6: one GPU under two numbers. The 13.0 and 13.1 linkers ignore the old one, and 13.2 takes
 * it. */
static enum fit thor_fit(unsigned image_sm, unsigned cuda)
{
	if (cuda < CUDA_THOR_RENUMBERED)
		return image_sm == SM_THOR_OLD ? FIT_YES : FIT_NO;
	return image_sm == SM_THOR || cuda >= CUDA_SHARED_8X_SASS ? FIT_YES : FIT_DOUBTFUL;
}

/* Rules 2 to 4: SASS runs on later GPUs of its major, but a Jetson's only on that Jetson. The 13.2
 * linkers end that for Orin in both directions, and only one of the two has been reported from a
 * driver. */
static enum fit plain_sass_fit(unsigned image_sm, unsigned sm, unsigned cuda)
{
	if (image_sm / 10 != sm / 10)
		return FIT_NO;
	if (!is_isolated(image_sm) && !is_isolated(sm))
		return FIT_YES;
	if (sm / 10 != 8 || cuda < CUDA_SHARED_8X_SASS)
		return FIT_NO;
	return is_isolated(sm) ? FIT_YES : FIT_DOUBTFUL;
}

/*
 * Rule 5. To drivers 580 to 595 a Jetson's PTX is ordinary PTX, but for compute_72 on 590. Before
 * those, linkers have skipped it and a driver has refused it.
 */
static enum fit plain_ptx_fit(unsigned image_sm, unsigned cuda)
{
	if (image_sm == SM_THOR_OLD)
		return cuda < CUDA_SHARED_8X_SASS ? FIT_DOUBTFUL : FIT_YES;
	if (image_sm == 72 && cuda == VERSION(13, 1))
		return FIT_NO;
	return is_isolated(image_sm) && image_sm < 80 && cuda < CUDA_FIRST_SEEN ? FIT_DOUBTFUL :
										  FIT_YES;
}

static bool is_thor(unsigned sm)
{
	return sm == SM_THOR || sm == SM_THOR_OLD;
}

enum fit image_fit(enum image_kind kind, struct arch arch, unsigned sm, unsigned cuda)
{
	if (kind != IMAGE_SASS && kind != IMAGE_PTX)
		return FIT_NO;
	if (is_thor(sm)) {
		if (is_thor(arch.sm))
			return thor_fit(arch.sm, cuda);
		sm = cuda < CUDA_THOR_RENUMBERED ? SM_THOR_OLD : SM_THOR;
	}
	if (arch.sm >= sm)
		return arch.sm == sm ? FIT_YES : FIT_NO;
	/* Rules 3 and 5: "a" code runs on its very GPU alone, and "f" code on the later ones of its
	 * family. */
	if (arch.suffix == 'f' && family_of(sm) && family_of(arch.sm) == family_of(sm))
		return FIT_YES;
	if (arch.suffix)
		return FIT_NO;
	return kind == IMAGE_SASS ? plain_sass_fit(arch.sm, sm, cuda) :
				    plain_ptx_fit(arch.sm, cuda);
}

enum miss image_miss(const struct image *image, const struct target *target)
{
	if (image->kind != IMAGE_SASS && image->kind != IMAGE_PTX)
		return MISS_NEVER_LOADED;
	if (image_fit(image->kind, image->arch, target->sm, target->driver.cuda))
		return image->kind == IMAGE_SASS && target->settings.force_jit ? MISS_JIT_FORCED :
										 MISS_NONE;
	if (image->arch.sm > target->sm)
		return MISS_NEWER_GPU;
	if (image->arch.suffix)
		return image->arch.suffix == 'a' ? MISS_ONE_GPU : MISS_ONE_FAMILY;
	return image->arch.sm / 10 == target->sm / 10 ? MISS_JETSON : MISS_OLDER_GENERATION;
}
