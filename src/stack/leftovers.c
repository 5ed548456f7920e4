#include "stack/leftovers.h"

#include "model/supplier.h"

struct use {
	struct index packages; /* that supply a library to one that is not NVIDIA's */
	struct index libraries; /* that those supply */
};

static void find_use(struct link_graph *graph, struct use *use)
{
	SCOPED(vec_deinit) loaded_list reached = { 0 };

	vec_each(loaded, &graph->loaded) {
		const struct package *importer = (*loaded)->importer;

		if (!(*loaded)->loader && !(importer && supplier_is_nvidias(importer->name)) &&
		    !file_library_name((*loaded)->root->file).library)
			link_graph_reach(graph, *loaded, true, &reached);
		else if (importer && !supplier_is_nvidias(importer->name))
			*vec_push(&reached) = *loaded;
	}
	vec_each(loaded, &reached) {
		const struct nvidia_library *library = file_library_name((*loaded)->file).library;

		if (library && (*loaded)->file->owner) {
			index_add(&use->packages, &(*loaded)->file->owner, sizeof(void *), NULL);
			index_add(&use->libraries, &library, sizeof(void *), NULL);
		}
	}
}

static bool is_required_by_another(const struct environment *environment,
				   const struct package *package)
{
	vec_each(other, &environment->packages)
		if (!supplier_is_nvidias((*other)->name) &&
		    package_requires(*other, package->name, &environment->platform))
			return true;
	return false;
}

bool package_is_left_over(const struct stack *stack, const struct package *package)
{
	return index_find(&stack->leftovers, &package, sizeof(void *), NULL);
}

static void find_in(struct stack *stack, struct link_graph *graph)
{
	struct use use = { 0 };

	find_use(graph, &use);
	vec_each(item, &graph->environment->packages) {
		bool is_spare = false;

		for (size_t i = 0; use.packages.keys.count && i < nvidia_library_count; i++) {
			const struct nvidia_library *library = &nvidia_libraries[i];

			is_spare |= supplier_is_named(library, (*item)->name) &&
				    (library->role == ROLE_OPTIONAL ||
				     index_find(&use.libraries, &library, sizeof(void *), NULL));
		}
		if (is_spare && (*item)->format == PACKAGE_WHEEL &&
		    !index_find(&use.packages, item, sizeof(void *), NULL) &&
		    !is_required_by_another(graph->environment, *item))
			index_add(&stack->leftovers, item, sizeof(void *), NULL);
	}
	index_deinit(&use.packages);
	index_deinit(&use.libraries);
}

void leftovers_exclude(struct stack *stack)
{
	vec_each(graph, &stack->graphs)
		if ((*graph)->environment->kind == ENVIRONMENT_PYTHON)
			find_in(stack, *graph);
	vec_each(file, &stack->files)
		if (!(*file)->exclusion && package_is_left_over(stack, (*file)->file->owner))
			(*file)->exclusion = EXCLUSION_LEFT_OVER;
}
