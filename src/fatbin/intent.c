#include "fatbin/intent.h"

#include <stdlib.h>
#include <string.h>

#include "base/index.h"
#include "base/path.h"
#include "fatbin/kernels.h"

static bool is_loaded_with_kernels(const struct container *container)
{
	return (container->origin == ORIGIN_REGISTERED || container->origin == ORIGIN_STANDALONE) &&
	       container->has_kernels == KERNELS_PRESENT;
}

/* The major of all its SASS; 0 if it has several, or any PTX or suffix. */
static unsigned only_major(const struct container *container)
{
	unsigned major = 0;

	each_image(image, container) {
		if (image->kind == IMAGE_LTO)
			continue;
		if (image->kind != IMAGE_SASS || (major && major != image->arch.sm / 10))
			return 0;
		major = image->arch.sm / 10;
	}
	each_image(image, container)
		if (!image->arch.suffix)
			return major;
	return 0;
}

/* Plain PTX serves every later major. */
static unsigned last_major(const struct container *container)
{
	unsigned last = 0;

	each_image(image, container)
		if (image->kind <= IMAGE_PTX)
			last = MAX(last, image->kind == IMAGE_PTX && !image->arch.suffix ?
						 SM_LATER :
						 image->arch.sm / 10);
	return last;
}

static bool serves_major(const struct container *container, unsigned major)
{
	each_image(image, container)
		if (image->kind == IMAGE_SASS ?
			    image->arch.sm / 10 == major :
			    image->kind == IMAGE_PTX && image->arch.sm / 10 <= major)
			return true;
	return false;
}

/* "sm80", "Sm_86", "sm8x", or "ampere". */
static bool names_major(const char *name, unsigned major)
{
	struct label digits = label_printf("%u", major);

	for (const char *at = name; (at = strcasestr(at, "sm")); at++) {
		const char *rest = at + strlen("sm");

		skip_prefix(&rest, "_");
		if (skip_prefix(&rest, digits.text) && (is_digit(*rest) || to_lower(*rest) == 'x'))
			return true;
	}
	/* A short name, such as Ada, stands within too many other words. */
	for (size_t i = 0; i < arch_count; i++)
		if (arch_table[i].sm / 10 == major &&
		    strlen(arch_table[i].generation) > strlen("Ada") &&
		    strcasestr(name, arch_table[i].generation))
			return true;
	return false;
}

bool intent_is_in_source_name(const struct container *container)
{
	const char *source = container_source(container);

	each_image(image, container)
		if (source && image->kind == IMAGE_SASS &&
		    names_major(base_name(source), image->arch.sm / 10))
			return true;
	return false;
}

static bool is_named_for_its_gpus(const struct container *container)
{
	const struct kernel_list *kernels = container_kernel_names(container);
	unsigned major = only_major(container);

	for (size_t i = 0; kernels && i < kernels->count; i++)
		if (names_major(kernels->symbols[i], major))
			return true;
	return container_source(container) && names_major(container_source(container), major);
}

static bool is_unexplained(const struct container *container, const void *context)
{
	(void)context;
	return container->intent == INTENT_NOT_SHOWN;
}

static uint64_t gpus_of(const struct container *container)
{
	uint64_t gpus = 0;

	each_image(image, container)
		gpus |= gpu_bit(image->arch.sm);
	return gpus;
}

/* A build gives one list to a family of sources, and one name speaks for them all. Tells whether
 * any is left. */
static bool explain_by_names(struct file *file)
{
	SCOPED(index_deinit) struct index named_lists = { 0 };
	bool is_any_left = false;

	vec_each(container, &file->containers)
		if (is_unexplained(container, NULL) && is_named_for_its_gpus(container))
			index_add(&named_lists, &(uint64_t){ gpus_of(container) }, sizeof(uint64_t),
				  NULL);
	vec_each(container, &file->containers) {
		if (is_unexplained(container, NULL) &&
		    index_find(&named_lists, &(uint64_t){ gpus_of(container) }, sizeof(uint64_t),
			       NULL))
			container->intent = INTENT_NAMED;
		is_any_left |= is_unexplained(container, NULL);
	}
	return is_any_left;
}

static uint64_t hash_of_kernels(const struct kernel_list *kernels)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < kernels->count; i++)
		hash += hash_of(kernels->symbols[i], strlen(kernels->symbols[i]));
	return hash;
}

/* One source that is compiled once for each generation gives containers with the same kernels. */
static void explain_by_twins(struct file *file)
{
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(file->source);
	SCOPED(index_deinit) struct index served = { 0 }; /* kernels, and a major that has them */
	unsigned majors = 0;

	vec_each(container, &file->containers)
		if (is_unexplained(container, NULL))
			majors |= 1U << MIN(only_major(container) + 1, 31);
	vec_each(other, &file->containers) {
		SCOPED(arena_deinit) struct arena arena = { 0 };
		struct kernel_list kernels;

		if (!is_loaded_with_kernels(other) ||
		    !succeeded(
			    kernels_of_container(&unpacker, other, OF_ONE_IMAGE, &arena, &kernels)))
			continue;
		for (uint64_t major = 0; major < 32; major++)
			if (majors >> major & 1 && serves_major(other, (unsigned)major))
				index_add(&served, (uint64_t[]){ hash_of_kernels(&kernels), major },
					  2 * sizeof(uint64_t), NULL);
	}
	vec_each(container, &file->containers)
		if (is_unexplained(container, NULL) && container_kernel_names(container) &&
		    index_find(&served,
			       (uint64_t[]){ hash_of_kernels(container_kernel_names(container)),
					     only_major(container) + 1 },
			       2 * sizeof(uint64_t), NULL))
			container->intent = INTENT_TWIN;
}

void intents_find(struct file *file, struct workers *workers)
{
	unsigned last = 0;

	vec_each(container, &file->containers)
		if (is_loaded_with_kernels(container))
			last = MAX(last, last_major(container));
	vec_each(container, &file->containers)
		if (is_loaded_with_kernels(container) && only_major(container) &&
		    only_major(container) < last)
			container->intent = INTENT_NOT_SHOWN;
	/* The sources' names cost nothing, and the kernels' an unpacking. */
	if (!explain_by_names(file))
		return;
	kernels_load(file, OF_ONE_IMAGE, is_unexplained, NULL, workers);
	if (explain_by_names(file) && !file->problems.count)
		explain_by_twins(file);
}
