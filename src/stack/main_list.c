#include "stack/main_list.h"

#define OVERWHELMING_PERCENT 90

struct list {
	size_t containers, sass_archs;
};

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The container's SASS and PTX architectures, each once and in order. Gives how many are of SASS.
 */
static size_t describe_list(const struct container *container, struct text *key)
{
	SCOPED(vec_deinit) VEC(uint64_t) archs = { 0 };
	size_t sass_archs = 0;

	each_image(image, container)
		if (image->kind == IMAGE_SASS || image->kind == IMAGE_PTX)
			*vec_push(&archs) = (uint64_t)image->arch.sm << 16 |
					    (uint64_t)(uint8_t)image->arch.suffix << 8 |
					    image->kind;
	vec_sort(&archs, compare_keys);
	key->size = 0;
	text_add(key, "", 0);
	vec_each(arch, &archs) {
		if (arch > archs.at && arch[-1] == *arch)
			continue;
		text_add(key, arch, sizeof(*arch));
		sass_archs += (*arch & 0xff) == IMAGE_SASS;
	}
	return sass_archs;
}

/* Above 0 if @a has the better claim. */
static int compare_claims(const struct list *a, const struct list *b, size_t total)
{
	bool a_overwhelms = a->containers * 100 >= total * OVERWHELMING_PERCENT;
	bool b_overwhelms = b->containers * 100 >= total * OVERWHELMING_PERCENT;

	if (a_overwhelms != b_overwhelms)
		return a_overwhelms - b_overwhelms;
	if (a->sass_archs != b->sass_archs)
		return COMPARE(a->sass_archs, b->sass_archs);
	return COMPARE(a->containers, b->containers);
}

unsigned main_list_find(const struct profile *profile, unsigned *ret_list_of_shape)
{
	unsigned count = 0;
	SCOPED(vec_deinit) VEC(struct list) lists = { 0 };
	SCOPED(index_deinit) struct index keys = { 0 };
	SCOPED(text_deinit) struct text key = { 0 };
	const struct list *best = NULL;
	size_t total = 0;

	for (size_t i = 0; i < profile->shapes.count; i++) {
		const struct shape *shape = &profile->shapes.at[i];

		if (!shape->counts)
			continue;

		size_t sass_archs = describe_list(shape->example, &key);
		struct list *list = index_item(&keys, &lists, key.data, key.size);
		list->sass_archs = sass_archs;
		list->containers += shape->count;
		total += shape->count;
		ret_list_of_shape[i] = (unsigned)(list - lists.at) + 1;
	}
	vec_each(list, &lists)
		if (!best || compare_claims(list, best, total) > 0)
			best = list;

	AUTO(free) unsigned *numbers = memory_zeroed(lists.count + 1, sizeof(*numbers));
	vec_each(list, &lists)
		if (best && !compare_claims(list, best, total))
			numbers[list - lists.at + 1] = ++count;
	for (size_t i = 0; i < profile->shapes.count; i++)
		ret_list_of_shape[i] = numbers[ret_list_of_shape[i]];
	return count;
}
