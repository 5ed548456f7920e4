#include "audit/override.h"

#include "audit/match.h"
#include "base/path.h"

void override_list_deinit(override_list *overrides)
{
	vec_each(override, overrides) {
		vec_deinit(&override->paths);
		vec_deinit(&override->sources);
		vec_deinit(&override->kernels);
		arch_list_deinit(&override->list);
	}
	vec_deinit(overrides);
}

const char *override_first_pattern(const struct override *override)
{
	if (override->sources.count)
		return override->sources.at[0];
	return override->kernels.count ? override->kernels.at[0] : override->paths.at[0];
}

static bool any_matches(const name_list *patterns, const char *path)
{
	vec_each(pattern, patterns)
		if (path && path_matches(*pattern, path))
			return true;
	return !patterns->count;
}

static bool takes_container(const struct override *override, const struct container *container)
{
	return any_matches(&override->sources, container_source(container)) &&
	       (!override->kernels.count ||
		kernels_match(container_kernel_names(container), &override->kernels));
}

void file_overrides_init(struct file_overrides *found, const override_list *overrides,
			 const struct file *file)
{
	SCOPED(vec_deinit) VEC(const struct override *) of_path = { 0 };

	*found = (struct file_overrides){ file };
	vec_each(override, overrides)
		if (any_matches(&override->paths, file->path))
			*vec_push(&of_path) = override;
	if (!of_path.count)
		return;
	found->ends = memory_zeroed(file->containers.count + 1, sizeof(*found->ends));
	vec_each(override, &of_path)
		if (!(*override)->sources.count && !(*override)->kernels.count)
			*vec_push(&found->taking) = *override;
	found->ends[0] = found->taking.count;
	for (size_t i = 0; i < file->containers.count; i++) {
		vec_each(override, &of_path)
			if (takes_container(*override, &file->containers.at[i]))
				*vec_push(&found->taking) = *override;
		found->ends[i + 1] = found->taking.count;
	}
}

void file_overrides_deinit(struct file_overrides *found)
{
	vec_deinit(&found->taking);
	free(TAKE(found->ends));
}

/* With no @rules, one that has a list is looked for. */
static const struct override *find_last(const struct file_overrides *found,
					const struct container *container, uint64_t rules)
{
	if (!found->ends)
		return NULL;

	size_t run = container ? (size_t)(container - found->file->containers.at) + 1 : 0;
	for (size_t i = found->ends[run]; i > (run ? found->ends[run - 1] : 0); i--) {
		const struct override *override = found->taking.at[i - 1];

		if (rules ? override->waived_rules & rules : override->list.text != NULL)
			return override;
	}
	return NULL;
}

const struct override *override_with_list(const struct file_overrides *found,
					  const struct container *container)
{
	return find_last(found, container, 0);
}

const struct override *override_waiving(const struct file_overrides *found,
					const struct container *container, enum rule rule)
{
	return find_last(found, container, RULE_BIT(rule));
}
