/* Builds that were made without CUDA. */
#include "model/supplier.h"
#include "stack/exclusion.h"
#include "faults/finders.h"
#include "stack/vital.h"

static bool is_part_of_torch(const struct file *file, const char *part)
{
	const char *name = base_name(file->path);

	skip_prefix(&name, "lib");
	return library_is_torch(base_name(file->path)) && skip_prefix(&name, "torch_") &&
	       skip_prefix(&name, part);
}

/* NULL if libtorch has its CUDA part, or had it once, or is not there. */
static const struct file *torch_without_cuda(const struct stack *stack,
					     const struct link_graph *graph)
{
	const struct file *found = NULL;

	vec_each(gone, &graph->gone)
		if (strstr(base_name(gone->path), "torch_cuda"))
			return NULL;
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if ((*item)->graph != graph || (*item)->exclusion == EXCLUSION_HIDDEN ||
		    !file->owner)
			continue;
		if (is_part_of_torch(file, "cuda"))
			return NULL;
		if (is_part_of_torch(file, "cpu") && file->linked && !file->containers.count &&
		    stack_file_is_asked(*item))
			found = file;
	}
	return found;
}

/* A pin of torch that has not been read, and whose version says that it has no CUDA. */
static const struct package *torch_labelled_cpu(const struct stack *stack,
						const struct environment *environment)
{
	const struct package *torch = environment_package(environment, "torch");

	return torch && torch->is_unread && torch->version && ends_with(torch->version, "+cpu") &&
			       !package_is_ignored(stack, torch) ?
		       torch :
		       NULL;
}

static bool is_known(const struct stack *stack, const struct package *package)
{
	const name_list *known = &stack->options->gpu_packages;

	return package->name &&
	       name_index(known->at, known->count, name_normalised(package->name).text) >= 0;
}

/* The package itself, or one of the same version that only pins it, as tensorflow does
 * tensorflow-intel; else NULL. */
static const struct package *known_package_of(const struct stack *stack,
					      const struct environment *environment,
					      const struct package *package)
{
	if (is_known(stack, package))
		return package;
	vec_each(other, &environment->packages)
		if (package->name && !(*other)->files.count &&
		    same_text((*other)->version, package->version) && is_known(stack, *other) &&
		    package_pins(*other, package->name))
			return *other;
	return NULL;
}

/* A wheel with binaries and no use of the GPU, of a package that has builds which use it. */
static void find_known_packages(const struct stack *stack, const struct link_graph *graph,
				struct fault like, fault_list *ret)
{
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(vec_deinit) VEC(struct build {
		const struct file *binary;
		bool has_cuda;
	}) builds = { 0 };

	vec_each(gone, &graph->gone)
		index_item(&owners, &builds, &gone->package, sizeof(void *))->has_cuda = true;
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if ((*item)->graph != graph || !file->owner || file->owner->format != PACKAGE_WHEEL)
			continue;

		struct build *build = index_item(&owners, &builds, &file->owner, sizeof(void *));

		build->binary = file->linked && stack_file_is_asked(*item) &&
						(*item)->exclusion != EXCLUSION_HIDDEN ?
					file :
					build->binary;
		build->has_cuda |= file_is_judged(file) || file->containers.count ||
				   file->compiler_release || file->problems.count ||
				   file->overwritten_owner;
	}
	vec_each(build, &builds) {
		like.subject = build->binary;
		like.package =
			build->binary && !build->has_cuda ?
				known_package_of(stack, graph->environment, build->binary->owner) :
				NULL;
		if (like.package)
			*vec_push(ret) = like;
	}
}

/* Many packages pull such a build in and use the GPU by other means. Then it is a note, or for
 * torch a limit. */
void find_processor_only(const struct stack *stack, const struct link_graph *graph,
			 struct fault like, fault_list *ret)
{
	const struct package *labelled = torch_labelled_cpu(stack, graph->environment);
	bool has_other_use = graph->environment->has_unread && !labelled;

	if (graph->environment->is_partial)
		return;
	vec_each(file, &stack->files)
		has_other_use |= (*file)->graph == graph && stack_file_counts(*file) &&
				 file_can_use_gpu(*file) && !file_needs_torch((*file)->file);
	like.subject = torch_without_cuda(stack, graph);
	if (like.subject || labelled) {
		like.package = like.subject ? like.subject->owner : labelled;
		like.text = like.package->path;
		like.weight = has_other_use ? ANSWER_LIMITED : ANSWER_FAILS;
		*vec_push(ret) = like;
		return;
	}
	vec_each(file, &stack->files)
		has_other_use |= (*file)->graph == graph && (*file)->is_vital && !(*file)->library;
	like.weight = has_other_use ? WEIGHT_NOTE : ANSWER_FAILS;
	if (graph->environment->facts & FACTS_LOADER)
		find_known_packages(stack, graph, like, ret);
}
