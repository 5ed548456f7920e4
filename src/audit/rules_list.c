/* --arch: each container against the list that it was meant to be built for. */
#include "audit/contents.h"
#include "audit/rules.h"

typedef VEC(size_t) shape_list;

/* One file's containers, held to one rule. */
struct comparison {
	const struct check_options *options;
	const struct file_overrides *overrides;
	const struct profile *profile;
	enum rule rule;
	struct arch_loads loads;
	struct index keys; /* a list and a shape */
	VEC(const char *) subjects;
	struct arena arena;
};

static void comparison_deinit(struct comparison *comparison)
{
	arch_loads_deinit(&comparison->loads);
	index_deinit(&comparison->keys);
	vec_deinit(&comparison->subjects);
	arena_deinit(&comparison->arena);
}

const struct arch_list *list_for(const struct check_options *options,
				 const struct file_overrides *overrides,
				 const struct container *container)
{
	const struct override *override = override_with_list(overrides, container);

	return override ? &override->list : options->archs;
}

static bool some_shape_serves(struct comparison *comparison, const shape_list *shapes,
			      struct arch arch)
{
	vec_each(shape, shapes) {
		enum outcome outcome = arch_loads_outcome(&comparison->loads, *shape, arch);

		if ((outcome == OUTCOME_NATIVE && !comparison->options->exact) ||
		    (outcome == OUTCOME_JIT && comparison->options->accept_jit))
			return true;
	}
	return false;
}

static struct arch_entry entry_or_none(const arch_entries *entries, struct arch arch)
{
	const struct arch_entry *found = arch_entries_find(entries, arch);

	return found ? *found : (struct arch_entry){ 0 };
}

static void add_word(struct text *subject, const char *prefix, struct arch arch)
{
	text_join(subject, " ", "%s", arch_label(prefix, arch).text);
}

static void find_missing(struct comparison *comparison, const shape_list *shapes,
			 const struct arch_entry *wanted, const arch_entries *present,
			 struct text *ret)
{
	struct arch_entry same = entry_or_none(present, wanted->arch);
	bool is_exact = comparison->options->exact;

	switch (comparison->rule) {
	case RULE_PTX_MISSING:
		if (wanted->ptx_spelled_out && !same.ptx)
			add_word(ret, "compute_", wanted->arch);
		break;
	case RULE_ARCH_SUFFIX:
		if (wanted->sass && wanted->arch.suffix && !same.sass && !is_exact &&
		    entry_or_none(present, (struct arch){ wanted->arch.sm }).sass)
			add_word(ret, "sm_", wanted->arch);
		break;
	default:
		if (wanted->sass && !same.sass &&
		    !some_shape_serves(comparison, shapes, wanted->arch))
			add_word(ret, "sm_", wanted->arch);
		if (wanted->lto && !same.lto && is_exact)
			add_word(ret, "lto_", wanted->arch);
	}
}

static void find_extra(const struct arch_list *list, const arch_entries *present, struct text *ret)
{
	vec_each(entry, present) {
		struct arch_entry wanted = entry_or_none(&list->entries, entry->arch);

		if (entry->sass && !wanted.sass)
			add_word(ret, "sm_", entry->arch);
		/* EasyBuild asks only that the highest architecture have PTX, and minds no other.
		 */
		if (entry->ptx && !wanted.ptx && list->dialect != DIALECT_EASYBUILD)
			add_word(ret, "compute_", entry->arch);
		if (entry->lto && !wanted.lto)
			add_word(ret, "lto_", entry->arch);
	}
}

/* "all" means what the toolkit that built the file builds. */
static bool expand(const struct arch_list *list, const struct profile *profile,
		   struct arch_list *ret)
{
	return release_find(profile->newest_toolkit) &&
	       succeeded(arch_list_parse(list->text, list->dialect, profile->newest_toolkit, ret));
}

/* The images that the rule is about, in these shapes together; NULL if there are none. */
static const char *shortfall_of(struct comparison *comparison, const struct arch_list *list,
				const shape_list *shapes)
{
	SCOPED(arch_list_deinit) struct arch_list expanded = { 0 };
	SCOPED(vec_deinit) arch_entries present = { 0 };
	SCOPED(text_deinit) struct text subject = { 0 };

	if (list->needs_toolkit && !expand(list, comparison->profile, &expanded))
		return NULL;
	if (list->needs_toolkit)
		list = &expanded;
	vec_each(shape, shapes)
		contents_of_shape(comparison->profile, *shape, &present);
	if (comparison->rule == RULE_ARCH_EXTRA)
		find_extra(list, &present, &subject);
	else
		vec_each(wanted, &list->entries)
			find_missing(comparison, shapes, wanted, &present, &subject);
	return arena_string(&comparison->arena, subject.data);
}

static const char *shortfall_of_container(struct comparison *comparison,
					  const struct container *container)
{
	const struct arch_list *list =
		list_for(comparison->options, comparison->overrides, container);
	size_t shape = shape_number(comparison->profile, container), number;
	const uintptr_t key[] = { (uintptr_t)list, shape };

	if (!list || !container_counts(comparison->profile, container) || container->damaged)
		return NULL;
	if (index_add(&comparison->keys, key, sizeof(key), &number))
		*vec_push(&comparison->subjects) =
			shortfall_of(comparison, list, &(shape_list){ &shape, 1 });
	return comparison->subjects.at[number];
}

/* Embedded containers are for the program to pick from, so only their union can be judged. */
static bool is_judged_as_one(const struct check_options *options, const struct profile *profile)
{
	return options->per_file || profile->by_embedded;
}

bool *list_find_gaps(const struct check_options *options, const struct file_overrides *overrides,
		     const struct profile *profile)
{
	SCOPED(comparison_deinit) struct comparison comparison = {
		options, overrides, profile, RULE_ARCH_MISSING, { profile }
	};
	const struct file *file = profile->file;
	bool *gaps = memory_zeroed(file->containers.count + 1, sizeof(*gaps));

	if (check_runs_rule(options, RULE_ARCH_MISSING) && !is_judged_as_one(options, profile))
		for (size_t i = 0; i < file->containers.count; i++)
			gaps[i] = shortfall_of_container(&comparison, &file->containers.at[i]);
	return gaps;
}

static void compare_containers(struct check *check, const struct stack_file *file,
			       struct comparison *comparison)
{
	SCOPED(finding_list_deinit) finding_list groups = { 0 };
	SCOPED(index_deinit) struct index keys = { 0 };
	const struct finding place = finding_in(check, comparison->rule, file);

	vec_each(container, &file->file->containers) {
		const char *subject = shortfall_of_container(comparison, container);
		const char *source =
			comparison->rule == RULE_ARCH_EXTRA ? NULL : container_source(container);
		const struct arch_list *list =
			list_for(check->options, &check->overrides, container);

		if (!subject)
			continue;

		AUTO(free) char *key = memory_printf("%p %s\n%s", (const void *)list, subject,
						     source ? source : "");
		struct finding *group = index_text_item(&keys, &groups, key);
		if (!group->path) {
			*group = place;
			group->source = source;
			group->subject = subject;
			group->list = list;
		}
		*vec_push(&group->containers) = container;
	}
	vec_each(group, &groups)
		check_report(check, group);
}

/* The containers of @origin's kind that are held to one list are judged together. */
static void compare_unions(struct check *check, const struct stack_file *file,
			   struct comparison *comparison, bool of_embedded)
{
	SCOPED(vec_deinit) VEC(struct group {
		const struct arch_list *list;
		shape_list shapes;
	}) groups = { 0 };
	SCOPED(index_deinit) struct index lists = { 0 };
	SCOPED(index_deinit) struct index seen = { 0 };

	vec_each(container, &file->file->containers) {
		const struct arch_list *list =
			list_for(check->options, &check->overrides, container);
		const uintptr_t key[] = { (uintptr_t)list,
					  shape_number(&file->profile, container) };
		bool takes_part = of_embedded ? container->origin == ORIGIN_EMBEDDED &&
							container->has_kernels == KERNELS_PRESENT :
						container_counts(&file->profile, container);

		if (!list || !takes_part || !index_add(&seen, key, sizeof(key), NULL))
			continue;

		struct group *group = index_item(&lists, &groups, &list, sizeof(void *));
		group->list = list;
		*vec_push(&group->shapes) = key[1];
	}
	vec_each(group, &groups) {
		struct finding finding = finding_in(
			check, of_embedded ? RULE_EMBEDDED_ARCH : comparison->rule, file);

		finding.list = group->list;
		finding.subject = shortfall_of(comparison, group->list, &group->shapes);
		if (finding.subject)
			check_report(check, &finding);
		vec_deinit(&group->shapes);
	}
}

void rule_list(struct check *check, const struct stack_file *file, enum rule rule)
{
	const struct profile *profile = &file->profile;
	SCOPED(comparison_deinit) struct comparison comparison = {
		check->options, &check->overrides, profile, rule, { profile }
	};

	if (!profile->has_kernels)
		return;
	if (release_find(profile->newest_toolkit))
		check->toolkit_for_all = profile->newest_toolkit;
	if (!is_judged_as_one(check->options, profile))
		compare_containers(check, file, &comparison);
	else if (!file->file->problems.count)
		compare_unions(check, file, &comparison, false);
}

/* Embedded PTX is there to be compiled, and NVIDIA's libraries embed what only some GPUs use. */
void rule_embedded_arch(struct check *check, const struct stack_file *file, enum rule rule)
{
	const struct check_options lenient = { .accept_jit = true };
	const struct profile *profile = &file->profile;
	SCOPED(comparison_deinit) struct comparison comparison = {
		&lenient, &check->overrides, profile, rule, { profile }
	};

	if (!profile->by_embedded && !file->library && !file->file->problems.count)
		compare_unions(check, file, &comparison, true);
}

void list_report_undecided(struct check *check, const struct stack_file *file)
{
	if (!file->profile.has_kernels || release_find(file->profile.newest_toolkit))
		return;
	vec_each(container, &file->file->containers) {
		const struct arch_list *list =
			list_for(check->options, &check->overrides, container);

		if (list && list->needs_toolkit) {
			struct finding finding = finding_in(check, RULE_UNDECIDED, file);

			finding.list = list;
			check_report(check, &finding);
			return;
		}
	}
}
