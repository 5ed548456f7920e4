#include "stack/exclusion.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"

const char *const exclusion_names[EXCLUSION_COUNT] = {
	NULL,	      "no-cuda", "ignored",   "unmatched",	"loose-image",
	"not-linked", "tool",	 "plug-in",   "driver",		"other-system",
	"cache",      "hidden",	 "left-over", "unused-archive",
};

static bool pattern_takes(const char *pattern, const struct package *package)
{
	return package && (names_are_alike(pattern, package->name) ||
			   (package->name && !fnmatch(pattern, package->name, FNM_CASEFOLD)) ||
			   (!package->is_installed && path_matches(pattern, package->path)));
}

bool package_is_ignored(const struct stack *stack, const struct package *package)
{
	vec_each(pattern, &stack->options->ignores)
		if (pattern_takes(*pattern, package))
			return true;
	return false;
}

static bool is_ignored(const name_list *patterns, const struct file *file, bool *ret_was_used)
{
	bool ignored = false;

	for (size_t i = 0; i < patterns->count; i++)
		if (path_matches(patterns->at[i], file->path) ||
		    pattern_takes(patterns->at[i], file->owner))
			ignored = ret_was_used[i] = true;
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

/* Test data is often damaged on purpose. An archive that lies in an installation is not loaded as
 * it is. */
static bool is_unused_archive(const struct stack_file *file)
{
	const struct file *facts = file->file;
	const struct environment *environment = file->graph->environment;
	size_t root_size = facts->rootfs ? strlen(facts->rootfs->path) : 0;
	bool is_member = facts->place.archive_size >
			 MAX(root_size,
			     strlen(environment->path) * (environment->kind == ENVIRONMENT_PYTHON));
	bool is_archive =
		facts->format == FORMAT_OTHER && !content_name_is_binary(facts->path) &&
		strlen(facts->path) > root_size &&
		(facts->problems.at[0].kind == ERROR_DAMAGED ||
		 facts->problems.at[0].kind == ERROR_TRUNCATED ||
		 content_name_is_archive(facts->path) || strstr(base_name(facts->path), ".tar"));

	return (is_archive || (is_member && facts->format == FORMAT_OTHER)) &&
	       !environment->is_assembled &&
	       (facts->rootfs || environment->kind == ENVIRONMENT_PYTHON ||
		strstr(facts->path, "-packages/")) &&
	       facts->place.reach != REACH_NAMED;
}

/* What can be told from the file alone. It may be known to be hidden already. */
static enum exclusion own_exclusion(const struct stack_options *options,
				    const struct stack_file *file, bool *ret_ignore_was_used)
{
	const struct file *facts = file->file;
	bool is_plain = !facts->containers.count && !file->profile.driver_function &&
			!file->uses_gpu && !file->has_link_fault;

	if (is_ignored(&options->ignores, facts, ret_ignore_was_used))
		return EXCLUSION_IGNORED;
	if (file->graph->environment->kind == ENVIRONMENT_CACHE)
		return is_plain && !facts->problems.count ? EXCLUSION_NO_CUDA : EXCLUSION_CACHE;
	/* Whatever else it is, what could not be read is never fine. */
	if (facts->problems.count)
		return is_unused_archive(file) ? EXCLUSION_UNUSED_ARCHIVE : EXCLUSION_NONE;
	if (options->matches && !has_match(facts))
		return EXCLUSION_UNMATCHED;
	if (file->exclusion)
		return is_plain && !facts->compiler_release ? EXCLUSION_NO_CUDA : file->exclusion;
	if (is_plain)
		return EXCLUSION_NO_CUDA;
	return file_is_stray_image(facts) && !options->matches ? EXCLUSION_LOOSE_IMAGE :
								 EXCLUSION_NONE;
}

/* What else the stack has, among the files with device code that count so far. */
struct neighbours {
	bool has_linked;
	bool has_more_than_plug_ins;
	bool has_others; /* than one of NVIDIA's libraries */
	const struct nvidia_library *library;
	struct index linux_packages;
};

static void add_neighbour(struct neighbours *neighbours, const struct stack_file *file)
{
	const struct file *facts = file->file;

	neighbours->has_more_than_plug_ins |= stack_file_counts(file) && !file->is_plug_in &&
					      !file->library &&
					      (file->profile.has_kernels || file->uses_gpu);
	if (!stack_file_counts(file) || !facts->containers.count)
		return;
	neighbours->has_linked |= !is_for_linking(facts) && file->profile.has_kernels;
	neighbours->has_others |=
		!file->library || (neighbours->library && neighbours->library != file->library);
	neighbours->library = file->library;
	if (facts->owner && facts->format == FORMAT_ELF)
		index_add(&neighbours->linux_packages, &facts->owner, sizeof(void *), NULL);
}

static void exclude_by_neighbours(const struct stack_options *options,
				  const struct neighbours *neighbours, struct stack_file *file)
{
	const struct file *facts = file->file;
	enum role role = file->library ? file->library->role : ROLE_CORE;
	/* A profiler's library is judged as itself only if it is all that was asked about. */
	bool has_role = !options->matches &&
			(neighbours->has_others || neighbours->library != file->library);

	if (!stack_file_counts(file) || facts->problems.count)
		return;
	if (role == ROLE_DRIVER && (has_role || facts->rootfs))
		file->exclusion = EXCLUSION_DRIVER;
	else if (role == ROLE_TOOL && has_role)
		file->exclusion = EXCLUSION_TOOL;
	else if (file->is_plug_in && neighbours->has_more_than_plug_ins && !options->matches)
		file->exclusion = EXCLUSION_PLUG_IN;
	else if (is_for_linking(facts) && neighbours->has_linked)
		file->exclusion = EXCLUSION_NOT_LINKED;
	else if (facts->format == FORMAT_PE &&
		 index_find(&neighbours->linux_packages, &facts->owner, sizeof(void *), NULL))
		file->exclusion = EXCLUSION_OTHER_SYSTEM;
	file->is_optional_library = role == ROLE_OPTIONAL && has_role;
}

void exclusions_assign(struct stack *stack, bool *ret_ignore_was_used)
{
	struct neighbours neighbours = { 0 };
	const name_list *patterns = &stack->options->ignores;

	vec_each(graph, &stack->graphs)
		vec_each(package, &(*graph)->environment->packages)
			for (size_t i = 0; i < patterns->count; i++)
				ret_ignore_was_used[i] |= pattern_takes(patterns->at[i], *package);
	vec_each(file, &stack->files) {
		(*file)->exclusion = own_exclusion(stack->options, *file, ret_ignore_was_used);
		add_neighbour(&neighbours, *file);
	}
	vec_each(file, &stack->files)
		exclude_by_neighbours(stack->options, &neighbours, *file);
	index_deinit(&neighbours.linux_packages);
}
