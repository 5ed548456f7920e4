#include "fatbin/likeness.h"
#include "base/index.h"

/* A registered cubin without kernels has at most 5 KiB in NVIDIA's libraries. Below this, sizes
 * must be the same. */
#define SURELY_KERNELS (12 * KIB)

static bool is_large(const struct container *container)
{
	each_image(image, container)
		if (image->kind == IMAGE_SASS && image->unpacked_size >= SURELY_KERNELS)
			return true;
	return false;
}

static void describe(const struct container *container, struct text *key)
{
	bool sizes_matter = !is_large(container);

	key->size = 0;
	text_add(key, &container->origin, sizeof(container->origin));
	each_image(image, container) {
		const uint64_t fields[] = {
			image->kind,	    image->codec,
			image->arch.sm,	    (unsigned char)image->arch.suffix,
			image->ptx_isa,	    image->elf_abi,
			image->current_abi, image->obfuscated,
			image->must_open,   sizes_matter ? image->unpacked_size : 0,
		};

		text_add(key, fields, sizeof(fields));
	}
}

static bool is_sound(const struct container *container)
{
	each_image(image, container)
		if (image->damaged || image->starts_wrongly || image->grouped)
			return false;
	return !container->damaged && !container->bare;
}

size_t *likeness_find_firsts(const struct file *file)
{
	size_t *firsts = memory_zeroed(file->containers.count, sizeof(*firsts));
	SCOPED(index_deinit) struct index keys = { 0 };
	SCOPED(vec_deinit) VEC(size_t) first_of_key = { 0 };
	SCOPED(text_deinit) struct text key = { 0 };

	for (size_t i = 0, number; i < file->containers.count; i++) {
		firsts[i] = i;
		if (!is_sound(&file->containers.at[i]))
			continue;
		describe(&file->containers.at[i], &key);
		if (index_add(&keys, key.data, key.size, &number))
			*vec_push(&first_of_key) = i;
		else if (first_of_key.at)
			firsts[i] = first_of_key.at[number];
	}
	return firsts;
}

bool likeness_lend(const struct container *first, struct container *container)
{
	if (!is_sound(first) || (first->has_kernels == KERNELS_NONE && is_large(first)))
		return false;
	container->has_kernels = first->has_kernels;
	for (size_t i = 0; i < container->image_count; i++) {
		const struct image *from = &first->images[i];
		struct image *to = &container->images[i];

		to->toolkit = from->toolkit;
		to->toolkit_inferred = true;
		to->elf_sm = from->elf_sm;
		to->elf_abi = from->elf_abi;
		to->ptx_target = from->ptx_target;
	}
	return true;
}
