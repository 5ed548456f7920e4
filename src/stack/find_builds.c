/* Builds that were made without CUDA. */
#include "stack/exclusion.h"
#include "stack/finders.h"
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

/* Many packages pull torch in and use the GPU by other means, so then it is only a limit. */
void find_processor_only(const struct stack *stack, const struct link_graph *graph,
			 struct fault like, fault_list *ret)
{
	like.subject = graph->environment->is_partial ? NULL : torch_without_cuda(stack, graph);
	if (!like.subject)
		return;
	like.package = like.subject->owner;
	vec_each(file, &stack->files)
		if ((*file)->graph == graph && stack_file_counts(*file) &&
		    file_can_use_gpu(*file) && !file_needs_torch((*file)->file))
			like.weight = ANSWER_LIMITED;
	*vec_push(ret) = like;
}
