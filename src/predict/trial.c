#include "predict/trial.h"

#include "predict/load.h"
#include "predict/profile.h"

#include <stdlib.h>

bool trial_is_meaningful(const struct container *container)
{
	bool loadable = false;

	each_image(image, container) {
		/* A malformed size can crash or hang the driver. */
		if (image->damaged)
			return false;
		loadable |= image->kind != IMAGE_LTO;
	}
	return loadable && !container->damaged && container->origin != ORIGIN_LINK_STUB &&
	       container->origin != ORIGIN_RELOCATABLE;
}

size_t *trials_choose(const struct file *file, bool tries_all)
{
	size_t *counts = memory_zeroed(file->containers.count, sizeof(*counts));
	SCOPED(profile_deinit) struct profile profile;

	profile_init(&profile, file);
	vec_each(container, &file->containers) {
		struct shape *shape = &profile.shapes.at[shape_number(&profile, container)];

		if (container->size < shape->example->size)
			shape->example = container;
	}
	vec_each(container, &file->containers) {
		const struct shape *shape = &profile.shapes.at[shape_number(&profile, container)];

		if (!trial_is_meaningful(container))
			continue;
		if (container->origin != ORIGIN_EMBEDDED || tries_all)
			counts[container - file->containers.at] = 1;
		else if (container == shape->example)
			counts[container - file->containers.at] = shape->count;
	}
	return counts;
}

/* Reports give 209 as well as 300 for a bare cubin of another GPU. */
static bool is_missing_image(const struct container *container, unsigned status)
{
	return status == CUDA_NO_KERNEL_IMAGE || status == CUDA_SYMBOL_NOT_FOUND ||
	       status == CUDA_INVALID_DEVICE_FUNCTION ||
	       (container->bare && status == CUDA_INVALID_SOURCE);
}

static enum agreement agreement_of(const struct trial *trial, const struct container *container)
{
	struct load predicted = trial->predicted;

	/* A device link of PTX alone is empty, so there is nothing to hand to the driver. */
	if (container->origin == ORIGIN_REGISTERED && container->device_link &&
	    !container->image_count)
		return AGREEMENT_CANNOT_TELL;
	if (trial->state != TRIAL_ANSWERED)
		return trial->state == TRIAL_NOT_TRIED ? AGREEMENT_NOT_TRIED : AGREEMENT_NO_ANSWER;
	/* Such as running out of memory, which says nothing about the container. */
	if (trial->status && !cuda_status_blames_image(trial->status))
		return AGREEMENT_NO_ANSWER;
	if (predicted.outcome == OUTCOME_UNKNOWN)
		return AGREEMENT_SETTLED;
	if (is_missing_image(container, predicted.status) &&
	    is_missing_image(container, trial->status))
		return container->device_link ? AGREEMENT_CANNOT_TELL : AGREEMENT_AGREES;
	if (predicted.status == trial->status)
		return AGREEMENT_AGREES;
	/* A program may link an embedded fragment before it loads it; alone, that lacks symbols. */
	if (container->origin == ORIGIN_EMBEDDED && load_succeeds(predicted) &&
	    (trial->status == CUDA_INVALID_PTX || trial->status == CUDA_SYMBOL_NOT_FOUND))
		return AGREEMENT_CANNOT_TELL;
	return AGREEMENT_DISAGREES;
}

void trial_compare(struct trial *trial, const struct file *file, const struct container *container,
		   const struct target *target)
{
	trial->predicted = load_container(container, target, file->format == FORMAT_PE);
	trial->agreement = agreement_of(trial, container);
}
