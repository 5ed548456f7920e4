/* Mistakes of a build that show in the file alone. */
#include "audit/check.h"

/* The cuCIM mistake (rule 27). An object's device functions are there to be linked, so it is no
 * case. */
static bool has_ptx_without_kernels(const struct assessment *assessment)
{
	if (assessment->has_kernels || !assessment->file->linked ||
	    assessment->file->problems.count)
		return false;
	vec_each(container, &assessment->file->containers)
		if (container->origin <= ORIGIN_RELOCATABLE && container_has(container, IMAGE_PTX))
			return true;
	return false;
}

static size_t count_debug_containers(const struct file *file)
{
	size_t count = 0;

	vec_each(container, &file->containers) {
		bool debug = false;

		each_image(image, container)
			debug |= image->debug;
		count += debug && container->origin != ORIGIN_LINK_STUB &&
			 container->origin != ORIGIN_EMBEDDED;
	}
	return count;
}

/* The default architecture's number, if the file has that one's SASS and PTX and no other; else 0.
 */
static unsigned only_default_arch(const struct assessment *assessment)
{
	SCOPED(vec_deinit) arch_entries archs = { 0 };
	const struct release *release = release_find(assessment->newest_toolkit);

	rules_collect_archs(assessment, &archs);
	if (!release || archs.count != 1 || !archs.at->sass || !archs.at->ptx)
		return 0;
	return arch_equal(archs.at->arch, (struct arch){ release->default_sm, 0 }) ?
		       release->default_sm :
		       0;
}

void rules_build(struct check *check, const struct assessment *assessment,
		 const struct finding *place)
{
	const struct coverage *coverage = &assessment->coverage;
	const struct file *file = assessment->file;
	struct evidence evidence = { .assessment = assessment };
	struct finding debug = *place;

	if (file->device_link_missing)
		check_report(check, *place, RULE_DEVICE_LINK_MISSING, &evidence);
	if (has_ptx_without_kernels(assessment))
		check_report(check, *place, RULE_PTX_WITHOUT_KERNELS, &evidence);
	debug.container_count = count_debug_containers(file);
	if (debug.container_count)
		check_report(check, debug, RULE_DEBUG_CODE, &evidence);
	if (!coverage_served(coverage) || assessment->judge.by_embedded)
		return;
	evidence.found = only_default_arch(assessment);
	if (evidence.found)
		check_report(check, *place, RULE_DEFAULT_ARCH, &evidence);
	if (!((coverage_served(coverage) | coverage->unknown) & ARCH_BIT(ARCH_LATER)) &&
	    file->format != FORMAT_CUBIN)
		check_report(check, *place, RULE_NO_PTX, &evidence);
}
