/* --arch: the file against the list that it was meant to be built for. */
#include "audit/check.h"
#include "fatbin/kernels.h"
#include "predict/fit.h"

/* Jetson Orin shares SASS only under the newest drivers, so a list that names it means its own. */
#define STRICT_CUDA CUDA_THOR_RENUMBERED

/* The containers of one source file that fall short in the same way. */
struct group {
	enum rule rule;
	const char *source, *subject;
	VEC(const struct container *) containers;
};

struct groups {
	struct index keys;
	VEC(struct group) all;
	struct arena arena;
};

static void add_images(const struct container *container, arch_entries *entries)
{
	each_image(image, container)
		if (image->kind <= IMAGE_LTO && image->arch.sm < SM_LATER)
			arch_entries_add(entries, (struct arch_entry){
							  image->arch, image->kind == IMAGE_SASS,
							  image->kind == IMAGE_PTX, false,
							  image->kind == IMAGE_LTO });
}

/* A device link has the PTX that every one of its inputs has (rule 11). */
static void add_fallback(const struct judge *judge, unsigned link, arch_entries *entries)
{
	SCOPED(vec_deinit) arch_entries common = { 0 };
	bool first = true;

	vec_each(shape, &judge->shapes) {
		SCOPED(vec_deinit) arch_entries own = { 0 };

		if (shape->example->origin != ORIGIN_RELOCATABLE ||
		    shape->example->device_link != link)
			continue;
		add_images(shape->example, first ? &common : &own);
		vec_each(entry, &common) {
			const struct arch_entry *found =
				first ? entry : arch_entries_find(&own, entry->arch);

			entry->ptx = entry->ptx && found && found->ptx;
		}
		first = false;
	}
	vec_each(entry, &common)
		if (entry->ptx)
			arch_entries_add(entries,
					 (struct arch_entry){ .arch = entry->arch, .ptx = true });
}

static void add_shape(const struct judge *judge, const struct shape *shape, arch_entries *entries)
{
	add_images(shape->example, entries);
	if (shape->example->device_link)
		add_fallback(judge, shape->example->device_link, entries);
}

void rules_collect_archs(const struct assessment *assessment, arch_entries *ret)
{
	vec_each(shape, &assessment->judge.shapes)
		if (shape->counts)
			add_shape(&assessment->judge, shape, ret);
}

static bool serves(const struct check_options *options, const arch_entries *present,
		   struct arch wanted)
{
	unsigned cuda = wanted.sm == SM_THOR_OLD ? STRICT_CUDA - 1 : STRICT_CUDA;

	vec_each(entry, present) {
		if (entry->sass && (options->exact ? arch_equal(entry->arch, wanted) :
						     image_fit(IMAGE_SASS, entry->arch, wanted.sm,
							       cuda) == FIT_YES))
			return true;
		if (entry->ptx && options->accept_jit &&
		    image_fit(IMAGE_PTX, entry->arch, wanted.sm, cuda) == FIT_YES)
			return true;
	}
	return false;
}

/* The images that the rule is about, separated by spaces; empty if there are none. */
static void find_shortfall(const struct check_options *options, const arch_entries *wanted,
			   const arch_entries *present, enum rule rule, struct text *ret)
{
	vec_each(entry, rule == RULE_ARCH_EXTRA ? present : wanted) {
		const struct arch_entry *found =
			arch_entries_find(rule == RULE_ARCH_EXTRA ? wanted : present, entry->arch);
		struct arch_entry other = found ? *found : (struct arch_entry){ 0 };
		bool is_extra = rule == RULE_ARCH_EXTRA;

		if (entry->sass && (is_extra ? !other.sass :
					       rule == RULE_ARCH_MISSING &&
						       !serves(options, present, entry->arch)))
			text_join(ret, " ", "%s", arch_label("sm_", entry->arch).text);
		/* EasyBuild asks only that the highest architecture have PTX, and minds no other.
		 */
		if (!other.ptx &&
		    (is_extra ? entry->ptx && options->archs->dialect != DIALECT_EASYBUILD :
				rule == RULE_PTX_MISSING && entry->ptx_spelled_out))
			text_join(ret, " ", "%s", arch_label("compute_", entry->arch).text);
		if (entry->lto && !other.lto &&
		    (is_extra || (rule == RULE_ARCH_MISSING && options->exact)))
			text_join(ret, " ", "%s", arch_label("lto_", entry->arch).text);
	}
}

static struct group *group_for(struct groups *groups, enum rule rule, const char *source,
			       const char *subject)
{
	AUTO(free) char *key = memory_printf("%d %s\n%s", rule, subject, source ? source : "");
	struct group *group = index_item(&groups->keys, &groups->all, key, strlen(key));

	if (!group->subject)
		*group = (struct group){ .rule = rule,
					 .source = source,
					 .subject = arena_string(&groups->arena, subject) };
	return group;
}

static void group_containers(const struct check *check, const struct judge *judge,
			     const arch_entries *wanted, enum rule rule, struct groups *groups)
{
	AUTO(free) const char **subjects = memory_zeroed(judge->shapes.count, sizeof(*subjects));

	vec_each(shape, &judge->shapes) {
		SCOPED(vec_deinit) arch_entries present = { 0 };
		SCOPED(text_deinit) struct text subject = { 0 };

		if (!shape->counts || shape->example->damaged)
			continue;
		add_shape(judge, shape, &present);
		find_shortfall(&check->options, wanted, &present, rule, &subject);
		subjects[shape - judge->shapes.at] = arena_string(&groups->arena, subject.data);
	}
	vec_each(container, &judge->file->containers) {
		const char *subject = subjects[shape_number(judge, container)];
		const char *source = container->source ? container->source : container->member;

		if (subject) {
			struct group *group = group_for(
				groups, rule, rule == RULE_ARCH_EXTRA ? NULL : source, subject);

			*vec_push(&group->containers) = container;
		}
	}
}

static bool is_marked(const struct container *container, const void *context)
{
	return index_find(context, &container->offset, sizeof(container->offset), NULL);
}

static void load_stranded_kernels(const struct check *check, struct file *file,
				  const struct groups *groups)
{
	SCOPED(index_deinit) struct index marked = { 0 };

	vec_each(group, &groups->all)
		vec_each(container, &group->containers)
			if (group->rule == RULE_ARCH_MISSING)
				index_add(&marked, &(*container)->offset,
					  sizeof((*container)->offset), NULL);
	if (marked.keys.count)
		kernels_load(file, is_marked, &marked, check->workers);
}

static void compare(struct check *check, const struct assessment *assessment,
		    const arch_entries *wanted, const struct finding *place)
{
	SCOPED(vec_deinit) arch_entries present = { 0 };
	struct groups groups = { 0 };

	rules_collect_archs(assessment, &present);
	for (enum rule rule = RULE_ARCH_MISSING; rule <= RULE_ARCH_EXTRA; rule++) {
		SCOPED(text_deinit) struct text subject = { 0 };

		if (!check_runs_rule(check, rule))
			continue;
		/* Embedded containers are for the program to pick from, so only their union can be
		 * judged. */
		if (!check->options.per_file && !assessment->judge.by_embedded)
			group_containers(check, &assessment->judge, wanted, rule, &groups);
		else if (!assessment->file->problems.count)
			find_shortfall(&check->options, wanted, &present, rule, &subject);
		if (subject.size)
			group_for(&groups, rule, NULL, subject.data);
	}
	load_stranded_kernels(check, assessment->file, &groups);
	vec_each(group, &groups.all) {
		struct finding finding = *place;

		finding.source = group->source;
		finding.subject = group->subject;
		finding.container_count = group->containers.count;
		check_report(check, finding, group->rule,
			     &(struct evidence){ .assessment = assessment,
						 .containers = group->containers.at });
		vec_deinit(&group->containers);
	}
	index_deinit(&groups.keys);
	vec_deinit(&groups.all);
	arena_deinit(&groups.arena);
}

void rules_arch(struct check *check, const struct assessment *assessment,
		const struct finding *place)
{
	const struct arch_list *given = check->options.archs;
	SCOPED(arch_list_deinit) struct arch_list expanded = { 0 };

	if (release_find(assessment->newest_toolkit))
		check->toolkit_for_all = assessment->newest_toolkit;
	if (!given->needs_toolkit)
		compare(check, assessment, &given->entries, place);
	else if (release_find(assessment->newest_toolkit) &&
		 succeeded(arch_list_parse(given->text, given->dialect, assessment->newest_toolkit,
					   &expanded)))
		compare(check, assessment, &expanded.entries, place);
	else
		check_report(check, *place, RULE_UNDECIDED,
			     &(struct evidence){ .text = given->text });
}
