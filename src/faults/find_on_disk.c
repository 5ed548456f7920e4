/* What is on disk must be what was installed. */
#include "stack/exclusion.h"
#include "faults/finders.h"
#include "stack/leftovers.h"

static void find_packages_with_code(const struct stack *stack, const struct link_graph *graph,
				    struct index *ret)
{
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if ((*item)->graph != graph || !(file->containers.count || (*item)->library))
			continue;
		index_add(ret, &file->owner, sizeof(void *), NULL);
		if (file->owner_is_in_doubt)
			index_add(ret, &file->overwritten_owner, sizeof(void *), NULL);
	}
}

static bool has(const struct index *packages, const struct package *package)
{
	return index_find(packages, &package, sizeof(void *), NULL);
}

/* Adds one fault for each pair of packages, by the largest file that both have installed. */
static void add_overwrites(const struct stack *stack, const struct link_graph *graph,
			   bool of_gpu_build, struct fault like, fault_list *ret)
{
	SCOPED(index_deinit) struct index with_code = { 0 };
	SCOPED(index_deinit) struct index pairs = { 0 };
	size_t first = ret->count, number;

	find_packages_with_code(stack, graph, &with_code);
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;
		const struct package *pair[] = { file->overwritten_owner, file->owner };

		if ((*item)->graph != graph || !pair[0] || !file->linked ||
		    !stack_file_is_asked(*item) || package_is_ignored(stack, pair[0]) ||
		    package_is_left_over(stack, pair[0]))
			continue;

		bool loses_gpu_build = has(&with_code, pair[0]) && !has(&with_code, pair[1]) &&
				       !file->owner_is_in_doubt;
		if (!(has(&with_code, pair[0]) || has(&with_code, pair[1])) ||
		    loses_gpu_build != of_gpu_build)
			continue;
		if (index_add(&pairs, pair, sizeof(pair), &number))
			*vec_push(ret) = like;

		struct fault *fault = &ret->at[first + number];
		if (fault->subject && fault->subject->size >= file->size)
			continue;
		fault->subject = fault->supplier = file;
		fault->need = base_name(file->path);
		fault->package = pair[0];
		fault->other_package = pair[1];
	}
}

/* A package without device code has replaced a module of one that has it. */
void find_overwritten(const struct stack *stack, const struct link_graph *graph, struct fault like,
		      fault_list *ret)
{
	add_overwrites(stack, graph, true, like, ret);
}

/* What is there now is judged as it is, but it is not what one of the two installed. */
void find_library_clash(const struct stack *stack, const struct link_graph *graph,
			struct fault like, fault_list *ret)
{
	add_overwrites(stack, graph, false, like, ret);
}

/* pip removes the files of a conda package that it replaces, and leaves conda's record. */
static bool was_replaced(const struct environment *environment, const struct package *package)
{
	vec_each(other, &environment->packages)
		if (package->format == PACKAGE_CONDA && (*other)->format == PACKAGE_WHEEL &&
		    (*other)->installer && !package_is_only_a_shadow(*other) &&
		    names_are_alike((*other)->name, package->name))
			return true;
	return false;
}

/* People slim their images, so only a package's one library is missed by itself. A library that a
 * file needs is that file's fault. */
void find_gone_file(const struct stack *stack, const struct link_graph *graph, struct fault like,
		    fault_list *ret)
{
	vec_each(gone, &graph->gone) {
		bool is_vital = gone->package->files.count == 1 &&
				!library_name_parse(base_name(gone->path)).library;

		if (package_is_ignored(stack, gone->package) ||
		    (is_vital && was_replaced(graph->environment, gone->package)))
			continue;

		struct fault *fault = vec_push(ret);
		*fault = like;
		fault->weight = is_vital ? like.weight : WEIGHT_NOTE;
		fault->package = fault->other_package = gone->package;
		fault->text = gone->path;
		fault->need = base_name(gone->path);
	}
}

/* What a pin stands for could be anything, unless there is a record of it. */
void find_unread_pins(const struct stack *stack, const struct link_graph *graph, struct fault like,
		      fault_list *ret)
{
	vec_each(package, &graph->environment->packages) {
		like.package = *package;
		like.text = (*package)->path;
		if ((*package)->is_unread && !package_is_ignored(stack, *package))
			*vec_push(ret) = like;
	}
}
