#include "predict/profile.h"

static void describe_shape(const struct container *container, struct text *key)
{
	const unsigned head[] = { container->origin,	  container->has_kernels,
				  container->device_link, container->managed,
				  container->damaged,	  container->bare,
				  container->unmatched,	  container->intent };

	key->size = 0;
	text_add(key, head, sizeof(head));
	each_image(image, container) {
		const unsigned fields[] = {
			image->kind,	      image->codec,
			image->arch.sm,	      (unsigned char)image->arch.suffix,
			image->ptx_isa,	      image->toolkit,
			image->elf_sm,	      image->current_abi,
			image->grouped,	      image->obfuscated,
			image->damaged,	      image->is_specific,
			image->ptx_target.sm, (unsigned char)image->ptx_target.suffix,
		};

		text_add(key, fields, sizeof(fields));
	}
}

/* A container whose kernels are not known may have some, unless it is LTO IR, which is never
 * loaded. */
static bool may_have_kernels(const struct container *container)
{
	if (container->has_kernels != KERNELS_UNKNOWN)
		return container->has_kernels == KERNELS_PRESENT;
	each_image(image, container)
		if (image->kind != IMAGE_LTO)
			return true;
	return container->damaged;
}

static void mark_counted(struct profile *profile)
{
	AUTO(free) bool *input_has_kernels = memory_zeroed(profile->link_count + 1, sizeof(bool));

	profile->by_embedded = true;
	vec_each(shape, &profile->shapes)
		if (shape->example->origin == ORIGIN_RELOCATABLE && shape->example->device_link)
			input_has_kernels[shape->example->device_link] |=
				shape->example->has_kernels == KERNELS_PRESENT;
	vec_each(shape, &profile->shapes) {
		const struct container *container = shape->example;

		if (container->origin == ORIGIN_EMBEDDED || container->origin == ORIGIN_LINK_STUB ||
		    container->unmatched)
			continue;
		/* A link drops the kernels that nothing launches, so its inputs speak for it only
		 * if it is empty. */
		if (container->origin == ORIGIN_RELOCATABLE)
			shape->counts = !container->device_link && !profile->file->linked &&
					may_have_kernels(container);
		else
			shape->counts = may_have_kernels(container) ||
					(!container_has(container, IMAGE_SASS) &&
					 input_has_kernels[container->device_link]);
		profile->by_embedded &= !shape->counts;
	}

	bool any = false;
	vec_each(shape, &profile->shapes)
		if (shape->example->origin == ORIGIN_EMBEDDED)
			any |= shape->counts = profile->by_embedded && !shape->example->unmatched &&
					       may_have_kernels(shape->example);
	profile->by_embedded = any;
}

static void find_toolkits(struct profile *profile)
{
	vec_each(shape, &profile->shapes) {
		if (shape->example->origin == ORIGIN_EMBEDDED && !shape->counts)
			continue;
		each_image(image, shape->example) {
			if (image->toolkit &&
			    (!profile->oldest_toolkit || image->toolkit < profile->oldest_toolkit))
				profile->oldest_toolkit = image->toolkit;
			profile->newest_toolkit = MAX(profile->newest_toolkit, image->toolkit);
		}
	}
}

void profile_init(struct profile *profile, const struct file *file)
{
	SCOPED(index_deinit) struct index known = { 0 };
	SCOPED(text_deinit) struct text key = { 0 };

	*profile = (struct profile){
		.file = file, .shape_of = memory_zeroed(file->containers.count, sizeof(uint32_t))
	};
	vec_each(container, &file->containers) {
		describe_shape(container, &key);

		struct shape *shape = index_item(&known, &profile->shapes, key.data, key.size);
		if (!shape->count)
			shape->example = container;
		shape->count += 1 + container->repeats;
		profile->shape_of[container - file->containers.at] =
			(uint32_t)(shape - profile->shapes.at);
		profile->link_count = MAX(profile->link_count, container->device_link);
	}
	mark_counted(profile);
	find_toolkits(profile);
	profile->has_kernels = file->device_link_missing;
	vec_each(shape, &profile->shapes)
		profile->has_kernels |= shape->counts;
	profile->driver_function = file_driver_function(file, &profile->driver_function_since);
}

void profile_deinit(struct profile *profile)
{
	vec_deinit(&profile->shapes);
	free(profile->shape_of);
}
