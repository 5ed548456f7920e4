#include "audit/override.h"

#include "audit/match.h"
#include "base/index.h"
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

typedef VEC(const struct override *) override_refs;

/* A project can have an override for each of its sources, so those that name theirs in full are
 * looked up, and not tried in turn. */
struct candidates {
	override_refs of_any_source;
	struct index source_names;
	VEC(override_refs) of_source_name;
};

static bool names_sources_in_full(const struct override *override)
{
	vec_each(pattern, &override->sources)
		if (strpbrk(*pattern, GLOB_LETTERS))
			return false;
	return override->sources.count;
}

static void add_candidate(struct candidates *candidates, const struct override *override)
{
	if (!names_sources_in_full(override)) {
		*vec_push(&candidates->of_any_source) = override;
		return;
	}
	vec_each(pattern, &override->sources) {
		override_refs *named =
			index_text_item(&candidates->source_names, &candidates->of_source_name,
					base_name(*pattern));

		*vec_push(named) = override;
	}
}

static void candidates_deinit(struct candidates *candidates)
{
	vec_each(named, &candidates->of_source_name)
		vec_deinit(named);
	vec_deinit(&candidates->of_source_name);
	vec_deinit(&candidates->of_any_source);
	index_deinit(&candidates->source_names);
}

static void add_takers(struct file_overrides *found, const override_refs *tried,
		       const struct container *container)
{
	vec_each(override, tried)
		if (takes_container(*override, container))
			*vec_push(&found->taking) = *override;
}

void file_overrides_init(struct file_overrides *found, const override_list *overrides,
			 const struct file *file)
{
	SCOPED(candidates_deinit) struct candidates candidates = { 0 };

	*found = (struct file_overrides){ file };
	if (!overrides->count)
		return;
	vec_each(override, overrides) {
		if (!any_matches(&override->paths, file->path))
			continue;
		if (file->containers.count)
			add_candidate(&candidates, override);
		if (!override->sources.count && !override->kernels.count)
			*vec_push(&found->taking) = override;
	}
	found->ends = memory_zeroed(file->containers.count + 1, sizeof(*found->ends));
	found->ends[0] = found->taking.count;
	for (size_t i = 0; i < file->containers.count; i++) {
		const struct container *container = &file->containers.at[i];
		const char *source = container_source(container);
		size_t number;

		add_takers(found, &candidates.of_any_source, container);
		if (source &&
		    index_find_text(&candidates.source_names, base_name(source), &number) &&
		    number < candidates.of_source_name.count)
			add_takers(found, &candidates.of_source_name.at[number], container);
		found->ends[i + 1] = found->taking.count;
	}
}

void file_overrides_deinit(struct file_overrides *found)
{
	vec_deinit(&found->taking);
	free(TAKE(found->ends));
}

/* With RULE_NONE, one that has a list is looked for. */
static const struct override *find_last(const struct file_overrides *found,
					const struct container *container, enum rule rule)
{
	if (!found->ends)
		return NULL;

	size_t run = container ? (size_t)(container - found->file->containers.at) + 1 : 0;
	const struct override *last = NULL;
	for (size_t i = run ? found->ends[run - 1] : 0; i < found->ends[run]; i++) {
		const struct override *override = found->taking.at[i];
		bool applies = rule != RULE_NONE ?
				       override->waived_rules && override->waived_rules->has[rule] :
				       override->list.text != NULL;

		if (applies && (!last || override > last))
			last = override;
	}
	return last;
}

const struct override *override_with_list(const struct file_overrides *found,
					  const struct container *container)
{
	return find_last(found, container, RULE_NONE);
}

const struct override *override_waiving(const struct file_overrides *found,
					const struct container *container, enum rule rule)
{
	return find_last(found, container, rule);
}
