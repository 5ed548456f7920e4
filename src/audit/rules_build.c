/* Mistakes of a build that show in the file alone. */
#include "audit/contents.h"
#include "audit/rules.h"
#include "predict/coverage.h"
#include "stack/variants.h"

/* A loose image is one of many that a program picks from, and says nothing of the build as a whole.
 */
static bool is_built_whole(const struct stack_file *file)
{
	return file->file->containers.count && !file_is_stray_image(file->file);
}

static void report_file(struct check *check, enum rule rule, const struct stack_file *file)
{
	struct finding finding = finding_in(check, rule, file);

	check_report(check, &finding);
}

void rule_device_link_missing(struct check *check, const struct stack_file *file, enum rule rule)
{
	if (file->file->device_link_missing)
		report_file(check, rule, file);
}

/* The cuCIM mistake (rule 27). An object's device functions are there to be linked, so it is no
 * case. */
void rule_ptx_without_kernels(struct check *check, const struct stack_file *file, enum rule rule)
{
	if (file->profile.has_kernels || !file->file->linked || file->file->problems.count)
		return;
	vec_each(container, &file->file->containers) {
		if (container->origin <= ORIGIN_RELOCATABLE &&
		    container_has(container, IMAGE_PTX)) {
			report_file(check, rule, file);
			return;
		}
	}
}

void rule_ptx_target(struct check *check, const struct stack_file *file, enum rule rule)
{
	SCOPED(vec_deinit) container_list found = { 0 };
	struct label subject = { 0 };

	vec_each(container, &file->file->containers) {
		each_image(image, container) {
			if (!image->ptx_target.sm ||
			    arch_compare(image->ptx_target, image->arch) <= 0)
				continue;
			if (!found.count)
				subject = arch_label("sm_", image->ptx_target);
			*vec_push(&found) = container;
			break;
		}
	}
	if (!found.count)
		return;

	struct finding finding = finding_in(check, rule, file);
	finding.subject = subject.text;
	finding.containers = found;
	check_report(check, &finding);
}

static bool has_debug_image(const struct container *container)
{
	each_image(image, container)
		if (image->debug)
			return true;
	return false;
}

void rule_debug_code(struct check *check, const struct stack_file *file, enum rule rule)
{
	SCOPED(vec_deinit) container_list found = { 0 };

	vec_each(container, &file->file->containers)
		if (has_debug_image(container) && container->origin != ORIGIN_LINK_STUB &&
		    container->origin != ORIGIN_EMBEDDED)
			*vec_push(&found) = container;
	if (!found.count || !is_built_whole(file))
		return;

	struct finding finding = finding_in(check, rule, file);
	finding.containers = found;
	check_report(check, &finding);
}

static bool serves_from_own_build(const struct stack_file *file)
{
	return is_built_whole(file) && !file->profile.by_embedded &&
	       coverage_served(stack_file_coverage(file));
}

/* The default architecture's number, if these are that one's SASS and PTX and nothing else; else 0.
 */
static unsigned only_default_arch(const arch_entries *archs, unsigned toolkit)
{
	const struct release *release = release_find(toolkit);

	if (!release || archs->count != 1 || !archs->at->sass || !archs->at->ptx)
		return 0;
	return arch_equal(archs->at->arch, (struct arch){ release->default_sm }) ?
		       release->default_sm :
		       0;
}

void rule_default_arch(struct check *check, const struct stack_file *file, enum rule rule)
{
	SCOPED(vec_deinit) arch_entries archs = { 0 };

	contents_of_file(&file->profile, &archs);
	if (!only_default_arch(&archs, file->profile.newest_toolkit) ||
	    !serves_from_own_build(file))
		return;

	struct finding finding = finding_in(check, rule, file);
	finding.found = archs.at->arch.sm;
	check_report(check, &finding);
}

/* A source that the build's flags did not reach. Where arch-missing names it already, that is
 * enough. */
void rule_default_arch_source(struct check *check, const struct stack_file *file, enum rule rule)
{
	const struct profile *profile = &file->profile;
	SCOPED(vec_deinit) arch_entries all = { 0 };
	SCOPED(vec_deinit) container_list found = { 0 };

	contents_of_file(profile, &all);
	if (all.count < 2 || file->library || !serves_from_own_build(file))
		return;

	AUTO(free) bool *is_default = memory_zeroed(profile->shapes.count, sizeof(bool));
	AUTO(free) bool *has_gap = list_find_gaps(check->options, &check->overrides, profile);
	for (size_t i = 0; i < profile->shapes.count; i++) {
		SCOPED(vec_deinit) arch_entries own = { 0 };

		contents_of_shape(profile, i, &own);
		is_default[i] = profile->shapes.at[i].counts &&
				only_default_arch(&own, profile->newest_toolkit);
	}
	vec_each(container, &file->file->containers)
		if (is_default[shape_number(profile, container)] &&
		    !has_gap[container - file->file->containers.at] &&
		    !override_with_list(&check->overrides, container))
			*vec_push(&found) = container;
	if (!found.count)
		return;

	struct finding finding = finding_in(check, rule, file);
	finding.containers = found;
	finding.found = release_find(profile->newest_toolkit)->default_sm;
	check_report(check, &finding);
}

/* A source that stops at an older generation than the file's main list, with no sign that it was
 * meant to. */
void rule_stranded_source(struct check *check, const struct stack_file *file, enum rule rule)
{
	struct finding finding = finding_in(check, rule, file);
	SCOPED(vec_deinit) container_list found = { 0 };
	uint64_t by_main_list = 0;
	bool has_suspect = false;

	vec_each(shape, &file->profile.shapes)
		has_suspect |= shape->example->intent == INTENT_NOT_SHOWN;
	if (!has_suspect || !is_built_whole(file))
		return;

	AUTO(free) uint64_t *served = coverage_of_shapes(&file->profile);
	for (size_t i = 0; i < file->profile.shapes.count; i++)
		by_main_list |= file->main_list_of[i] ? served[i] & gpus_discrete() : 0;
	vec_each(container, &file->file->containers) {
		uint64_t own = served[shape_number(&file->profile, container)];
		uint64_t older = (own & -own) - 1, lost = by_main_list & ~own & ~older;

		if (container->intent != INTENT_NOT_SHOWN || !lost ||
		    override_with_list(&check->overrides, container))
			continue;
		*vec_push(&found) = container;
		finding.gpus |= lost;
	}
	finding.containers = found;
	if (found.count)
		check_report(check, &finding);
}

void rule_no_ptx(struct check *check, const struct stack_file *file, enum rule rule)
{
	if (!serves_from_own_build(file) || file->file->format == FORMAT_CUBIN)
		return;

	const struct coverage *coverage = stack_file_coverage(file);
	if (!((coverage_served(coverage) | coverage->unknown) & ARCH_BIT(ARCH_LATER)))
		report_file(check, rule, file);
}

/* A program picks a variant by its name, so the others cannot make up for one that misleads. */
void rule_variant_name(struct check *check, const struct stack_file *file, enum rule rule)
{
	if (!is_built_whole(file) || file->set->files.count < 2 || !file->profile.has_kernels ||
	    file->file->problems.count)
		return;

	struct variant_word word = variant_word_of(file);
	const struct coverage *coverage = stack_file_coverage(file);
	uint64_t gpu = gpu_bit(word.arch.sm);
	unsigned toolkit = file->profile.by_embedded ? 0 : file->profile.newest_toolkit;
	struct finding finding = finding_in(check, rule, file);

	finding.subject = word.text.text;
	finding.gpus = gpu & ~(coverage_served(coverage) | coverage->unknown);
	if (word.cuda && toolkit && version_major(word.cuda) != version_major(toolkit))
		finding.found = toolkit;
	if (finding.gpus || finding.found)
		check_report(check, &finding);
}

void rule_unreadable(struct check *check, const struct stack_file *file, enum rule rule)
{
	vec_each(problem, &file->file->problems) {
		struct finding finding = finding_in(check, rule, file);

		finding.text = problem->message;
		check_report(check, &finding);
	}
}
