/*
 * How much a broken link matters. A package fails through its vital files, through what they load,
 * or when every build of one has a fault. A library that only a side module needs is a note.
 */
#include <stdlib.h>
#include <string.h>

#include "faults/kind.h"
#include "stack/roles.h"
#include "stack/variants.h"
#include "stack/vital.h"

/* "ops_2.2.1.so" and "ops_2_2_1.so" both name 2.2.1. */
static bool names_release(const struct file *file, const char *version)
{
	return strstr(name_normalised(base_name(file->path)).text,
		      name_normalised(label_of(version, strcspn(version, "+")).text).text);
}

/* Some packages bring a build for each release of torch, and pick one by its name. */
static bool has_sibling_for(const struct stack_file *file, const struct package *torch)
{
	if (!torch || !torch->version || names_release(file->file, torch->version))
		return false;
	vec_each(other, &file->stack->files)
		if ((*other)->file->owner == file->file->owner &&
		    file_needs_torch((*other)->file) &&
		    names_release((*other)->file, torch->version))
			return true;
	return false;
}

/* CuPy imports without a toolkit, and can then compile no kernel and multiply no matrix. */
static bool module_wants_toolkit(const struct stack_file *file, const struct fault *fault,
				 const struct nvidia_library *library)
{
	return fault->link && !fault->link->loaded_by && fault->subject == file->file &&
	       file->file->links.is_python_module && file->is_beside_kernels &&
	       library_is_of_toolkit(library);
}

static bool is_certainly_used(const struct stack_file *file)
{
	const struct package_role *role = role_of(file->stack, file->file->owner);

	return role && (!role->is_required || role->is_imported);
}

static bool is_torch_mismatch(const struct fault *fault)
{
	return same_text(fault->kind->name, "torch-mismatch");
}

static enum answer_kind weight_in_package(const struct stack_file *file, const struct fault *fault)
{
	const struct nvidia_library *library =
		fault->need ? library_name_parse(fault->need).library : NULL;
	bool is_own = fault->subject->owner == file->file->owner;

	if (file->is_plug_in)
		return WEIGHT_NOTE;
	/* Whatever else a program opens, it has been written to do without. */
	if (fault->link && fault->link->is_opened_later &&
	    !(links_cannot_spare(&fault->subject->links, library) && file->is_vital))
		return WEIGHT_NOTE;
	if (is_torch_mismatch(fault) && file->file->owner &&
	    has_sibling_for(file, fault->supplier->owner))
		return WEIGHT_NOTE;
	/* What is left of such a package works through torch's own operators. */
	if (file->certainty == CERTAINTY_GUARDED && file_needs_torch(file->file) &&
	    (file->is_vital || is_torch_mismatch(fault)))
		return MIN(fault->weight, ANSWER_LIMITED);
	/* One module for another torch shows that the whole package was built for it. */
	if (file->is_imported || file->is_vital || (is_torch_mismatch(fault) && is_own))
		return fault->weight;
	if (module_wants_toolkit(file, fault, library))
		return MIN(fault->weight,
			   compiler_of(fault->need) == COMPILER_NVRTC && is_certainly_used(file) ?
				   ANSWER_FAILS :
				   ANSWER_LIMITED);
	if (file->library || is_side_program(file->file) || fault->weight < ANSWER_LIMITED)
		return WEIGHT_NOTE;
	/* A side module still limits its package if what it lacks should have been there. */
	bool is_required = fault->requirement && fault->required_by == file->file->owner;
	bool strands_kernels = file->profile.has_kernels && library && library->role == ROLE_CORE;
	return fault->unresolved || is_required || strands_kernels ? ANSWER_LIMITED : WEIGHT_NOTE;
}

void weigh_through(const struct stack_file *file, struct fault *fault)
{
	fault->weight = weight_in_package(file, fault);
	fault->at_import = fault->weight == ANSWER_FAILS && file->is_imported &&
			   !(fault->link && fault->link->is_opened_later);
	if (!package_only_came_along(file->stack, file->file->owner))
		return;
	/* Whatever brought it along is imported first, and has loaded the environment's own
	 * libraries by then. */
	bool has_good_copy =
		(fault->link && fault->link->out_of_reach) ||
		(fault->unresolved && fault->unresolved->rival && !fault->unresolved->rival_lacks);
	fault->weight =
		has_good_copy || fault->weight < ANSWER_LIMITED ? WEIGHT_NOTE : ANSWER_LIMITED;
}

static enum answer_kind heaviest(const struct stack_file *file)
{
	enum answer_kind weight = WEIGHT_NOTE;

	vec_each(fault, &file->faults)
		weight = MAX(weight, fault->weight);
	return weight;
}

static void excuse(struct stack_file *file)
{
	vec_each(fault, &file->faults)
		fault->weight = WEIGHT_NOTE;
}

/* Of several builds of one module, as for FFmpeg 4 to 8, the package picks one that loads. The
 * others' faults become notes. */
static void excuse_other_builds(struct stack *stack)
{
	SCOPED(vec_deinit) VEC(struct stack_file *) best_builds = { 0 };
	SCOPED(index_deinit) struct index modules = { 0 };

	vec_each(item, &stack->files) {
		struct stack_file *file = *item;

		/* Among variants with device code, the best depends on the target too. */
		if (!file_is_weighed(file) || file->is_imported ||
		    !(file->is_vital || file->file->containers.count) ||
		    (file->file->containers.count && file_has_variant_word(file->file)))
			continue;

		AUTO(free) char *key = module_key(file);
		struct stack_file **best = index_text_item(&modules, &best_builds, key);
		bool is_better = !*best || heaviest(file) <= heaviest(*best);
		if (*best)
			excuse(is_better ? *best : file);
		if (is_better)
			*best = file;
	}
}

bool file_can_use_gpu(const struct stack_file *file)
{
	return file->is_vital && !file->library && (file->profile.has_kernels || file->uses_gpu) &&
	       heaviest(file) < ANSWER_FAILS;
}

/*
 * A package that misses what it opens later still imports, and may only be there for its
 * processor's code. If another package can use the GPU, that is a limit.
 */
static void limit_what_is_opened_later(struct stack *stack)
{
	SCOPED(index_deinit) struct index failing = { 0 };
	SCOPED(index_deinit) struct index working = { 0 };

	vec_each(file, &stack->files)
		if (heaviest(*file) == ANSWER_FAILS)
			index_add(&failing, &(*file)->file->owner, sizeof(void *), NULL);
	vec_each(file, &stack->files)
		if (file_can_use_gpu(*file) &&
		    !index_find(&failing, &(*file)->file->owner, sizeof(void *), NULL))
			index_add(&working, &(*file)->graph, sizeof(void *), NULL);
	vec_each(file, &stack->files)
		vec_each(fault, &(*file)->faults)
			if (fault->link && fault->link->is_opened_later &&
			    index_find(&working, &(*file)->graph, sizeof(void *), NULL))
				fault->weight = MIN(fault->weight, ANSWER_LIMITED);
}

void weigh_links_together(struct stack *stack)
{
	excuse_other_builds(stack);
	limit_what_is_opened_later(stack);
	vec_each(file, &stack->files)
		(*file)->has_link_fault = heaviest(*file) > WEIGHT_NOTE;
}
