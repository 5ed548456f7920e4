#include "result/packages.h"

#include "faults/judge.h"
#include "model/requirement.h"
#include "stack/roles.h"

/* The heaviest fault of each package, by its address or that of its stack_package. */
struct weights {
	struct index keys;
	VEC(enum answer_kind) each;
	bool driver_starts;
};

static enum answer_kind *weight_of(struct weights *weights, const void *package)
{
	return index_item(&weights->keys, &weights->each, &package, sizeof(void *));
}

static void weights_init(struct weights *weights, const struct answer *answer)
{
	*weights = (struct weights){ .driver_starts = true };
	vec_each(cause, &answer->causes) {
		vec_each(fault, &cause->faults) {
			const void *struck = fault->package ? (const void *)fault->package :
					     fault->file    ? fault->file->package :
							      NULL;
			enum answer_kind *weight = weight_of(weights, struck);

			*weight = MAX(*weight, fault->weight);
			weights->driver_starts &= fault->weight != ANSWER_FAILS || struck ||
						  fault->file || fault_has(fault, TRAIT_OF_MACHINE);
		}
	}
}

static void weights_deinit(struct weights *weights)
{
	index_deinit(&weights->keys);
	vec_deinit(&weights->each);
}

static const struct fault *find_processor_only(const cause_list *causes,
					       const struct package *package)
{
	vec_each(cause, causes)
		if (cause->fault->package == package &&
		    fault_has(cause->fault, TRAIT_PROCESSOR_ONLY))
			return cause->fault;
	return NULL;
}

/* A package is no better off than the libraries of NVIDIA's that it loads. */
static void pass_on_from_libraries(const struct stack *stack, const struct loaded_file *loaded,
				   size_t target)
{
	const struct package_role *user = role_of(stack, loaded->file->owner);

	vec_each(link, &loaded->links) {
		const struct package_role *library =
			link->supplier ? role_of(stack, link->supplier->file->owner) : NULL;

		if (user && !user->is_nvidias && library && library->is_nvidias &&
		    library->answers[target] >= ANSWER_LIMITED &&
		    library->answers[target] != ANSWER_UNKNOWN)
			user->answers[target] =
				MAX(user->answers[target], library->answers[target]);
	}
}

/* Numba has no device code, and drives the GPU through CUDA's Python bindings. */
static bool drives_gpu_from_python(const struct package_role *role)
{
	if (role->is_required || role->is_nvidias)
		return false;
	vec_each(claim, &role->package->claims)
		if (claim->kind == CLAIM_REQUIRES && !claim->requirement->is_conditional &&
		    starts_with(claim->requirement->name.text, "cuda-"))
			return true;
	return false;
}

static void answer_on(struct stack *stack, const struct answer *answer, size_t target)
{
	SCOPED(weights_deinit) struct weights weights;

	weights_init(&weights, answer);
	for (size_t i = 0; answer->machine && i < stack->packages.count; i++) {
		struct stack_package *package = stack->packages.at[i];
		enum answer_kind own =
			MIN(package_answer_on(package, &answer->target), ANSWER_LOADS);
		enum answer_kind *weight = weight_of(
			&weights, package->package ? (const void *)package->package : package);

		*weight = package->answers[target] =
			own && !weights.driver_starts ? ANSWER_FAILS : MAX(own, *weight);
	}
	vec_each(role, &stack->roles) {
		const struct run *run = role->package->run;

		role->answers[target] = *weight_of(&weights, role->package);
		/* One that another package has taken down has no fault of its own. */
		if (run_has_failed(run) && !run->has_imported)
			role->answers[target] = ANSWER_FAILS;
		if (answer->machine && !role->answers[target] && drives_gpu_from_python(role))
			role->answers[target] = weights.driver_starts ? ANSWER_LOADS : ANSWER_FAILS;
	}
	vec_each(graph, &stack->graphs)
		vec_each(loaded, &(*graph)->loaded)
			pass_on_from_libraries(stack, *loaded, target);
}

void packages_answer(struct stack *stack, size_t target_count, struct arena *arena)
{
	const struct answer *first = target_count ? stack->answers : stack->without_target;

	vec_each(package, &stack->packages)
		(*package)->answers = arena_zeroed(arena, target_count, sizeof(enum answer_kind));
	vec_each(role, &stack->roles)
		role->answers = arena_zeroed(arena, MAX(target_count, 1), sizeof(enum answer_kind));
	for (size_t i = 0; i < MAX(target_count, 1); i++)
		answer_on(stack, first + i, i);
	vec_each(role, &stack->roles) {
		role->processor_only = find_processor_only(&first->causes, role->package);
		if (!role->processor_only)
			role->processor_only = find_processor_only(&first->notes, role->package);
		role->is_shown =
			!role->is_nvidias && role->package->name &&
			(role->processor_only || role->package->run ||
			 ((role->is_chosen || drives_gpu_from_python(role)) && role->answers[0]) ||
			 (role->answers[0] > ANSWER_LOADS && !role->package->is_unread));
	}
}
