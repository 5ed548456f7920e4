#include "audit/contents.h"

#include "predict/verdict.h"

static void add_images(const struct container *container, arch_entries *entries)
{
	each_image(image, container)
		if (image->kind <= IMAGE_LTO && image->arch.sm < SM_LATER)
			arch_entries_add(entries,
					 (struct arch_entry){ image->arch,
							      .sass = image->kind == IMAGE_SASS,
							      .ptx = image->kind == IMAGE_PTX,
							      .lto = image->kind == IMAGE_LTO });
}

static void add_ptx_of_inputs(const struct profile *profile, unsigned link, arch_entries *entries)
{
	SCOPED(vec_deinit) arch_entries common = { 0 };
	bool is_first = true;

	vec_each(shape, &profile->shapes) {
		SCOPED(vec_deinit) arch_entries own = { 0 };

		if (shape->example->origin != ORIGIN_RELOCATABLE ||
		    shape->example->device_link != link)
			continue;
		add_images(shape->example, &own);
		if (is_first)
			add_images(shape->example, &common);
		is_first = false;
		vec_each(entry, &common) {
			const struct arch_entry *found = arch_entries_find(&own, entry->arch);

			entry->ptx = entry->ptx && found && found->ptx;
		}
	}
	vec_each(entry, &common)
		if (entry->ptx)
			arch_entries_add(entries,
					 (struct arch_entry){ .arch = entry->arch, .ptx = true });
}

void contents_of_shape(const struct profile *profile, size_t shape, arch_entries *ret)
{
	const struct container *container = profile->shapes.at[shape].example;

	add_images(container, ret);
	if (container->device_link)
		add_ptx_of_inputs(profile, container->device_link, ret);
}

void contents_of_file(const struct profile *profile, arch_entries *ret)
{
	for (size_t i = 0; i < profile->shapes.count; i++)
		if (profile->shapes.at[i].counts)
			contents_of_shape(profile, i, ret);
}

enum outcome arch_loads_outcome(struct arch_loads *known, size_t shape, struct arch arch)
{
	struct load **loads = index_item(&known->archs, &known->loads, &arch.sm, sizeof(arch.sm));

	if (!*loads) {
		struct target target = target_for_arch(arch);

		*loads = arena_zeroed(&known->arena, known->profile->shapes.count, sizeof(**loads));
		shapes_load(known->profile, &target, *loads);
	}
	return (*loads)[shape].outcome;
}

void arch_loads_deinit(struct arch_loads *known)
{
	index_deinit(&known->archs);
	vec_deinit(&known->loads);
	arena_deinit(&known->arena);
}
