/* Which files count towards their stack's answer. */
#include <fnmatch.h>

#include "base/path.h"
#include "stack/internal.h"

const char *const exclusion_names[EXCLUSION_COUNT] = {
	NULL,	      "no-cuda", "ignored", "unmatched",    "loose-image",
	"not-linked", "tool",	 "driver",  "other-system",
};

bool file_is_stray_image(const struct file *file)
{
	return file_is_loose_image(file) && file->place.reach != REACH_NAMED;
}

static bool pattern_takes(const char *pattern, const struct file *file)
{
	const struct package *owner = file->owner;

	if (path_matches(pattern, file->path))
		return true;
	return owner && (package_names_equal(pattern, owner->name) ||
			 (owner->name && !fnmatch(pattern, owner->name, FNM_CASEFOLD)) ||
			 (!owner->is_installed && path_matches(pattern, owner->path)));
}

static bool is_ignored(struct stacks *stacks, const struct file *file)
{
	bool ignored = false;

	for (size_t i = 0; i < stacks->options.ignores.count; i++)
		if (pattern_takes(stacks->options.ignores.at[i], file))
			ignored = stacks->ignore_was_used[i] = true;
	return ignored;
}

static bool has_match(const struct file *file)
{
	vec_each(container, &file->containers)
		if (!container->unmatched)
			return true;
	return false;
}

static bool is_for_linking(const struct file *file)
{
	return !file->linked && !file_is_loose_image(file) && file->format != FORMAT_OTHER &&
	       file->place.reach != REACH_NAMED;
}

/* What can be told from the file alone. */
static enum exclusion own_exclusion(struct stacks *stacks, const struct stack_file *file)
{
	const struct file *facts = file->file;

	if (is_ignored(stacks, facts))
		return EXCLUSION_IGNORED;
	/* Whatever it is, what could not be read is never fine. */
	if (facts->problems.count)
		return EXCLUSION_NONE;
	if (stacks->options.matches && !has_match(facts))
		return EXCLUSION_UNMATCHED;
	if (!facts->containers.count && !file->profile.driver_function && !file->link_fault)
		return EXCLUSION_NO_CUDA;
	return file_is_stray_image(facts) && !stacks->options.matches ? EXCLUSION_LOOSE_IMAGE :
									EXCLUSION_NONE;
}

/* What else the stack has, among the files with device code that count so far. */
struct company {
	bool has_linked;
	bool has_others; /* than one of NVIDIA's libraries */
	const struct nvidia_library *library;
	struct index linux_packages;
};

static void meet(struct company *company, const struct stack_file *file)
{
	const struct file *facts = file->file;

	if (!stack_file_counts(file) || !facts->containers.count)
		return;
	company->has_linked |= !is_for_linking(facts) && file->profile.has_kernels;
	company->has_others |=
		!file->library || (company->library && company->library != file->library);
	company->library = file->library;
	if (facts->owner && facts->format == FORMAT_ELF)
		index_add(&company->linux_packages, &facts->owner, sizeof(void *), NULL);
}

static void exclude_by_company(const struct stacks *stacks, const struct company *company,
			       struct stack_file *file)
{
	const struct file *facts = file->file;
	enum role role = file->library ? file->library->role : ROLE_CORE;
	/* A profiler's library is judged as itself only if it is all that was asked about. */
	bool has_role = !stacks->options.matches &&
			(company->has_others || company->library != file->library);

	if (!stack_file_counts(file) || facts->problems.count)
		return;
	if (role == ROLE_DRIVER && (has_role || facts->rootfs))
		file->exclusion = EXCLUSION_DRIVER;
	else if (role == ROLE_TOOL && has_role)
		file->exclusion = EXCLUSION_TOOL;
	else if (is_for_linking(facts) && company->has_linked)
		file->exclusion = EXCLUSION_NOT_LINKED;
	else if (facts->format == FORMAT_PE &&
		 index_find(&company->linux_packages, &facts->owner, sizeof(void *), NULL))
		file->exclusion = EXCLUSION_OTHER_SYSTEM;
	file->is_optional_library = role == ROLE_OPTIONAL && has_role;
}

void exclusions_assign(struct stacks *stacks, struct stack *stack)
{
	struct company company = { 0 };

	vec_each(file, &stack->files) {
		(*file)->exclusion = own_exclusion(stacks, *file);
		meet(&company, *file);
	}
	vec_each(file, &stack->files)
		exclude_by_company(stacks, &company, *file);
	index_deinit(&company.linux_packages);
}
