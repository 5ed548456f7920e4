#include "faults/answer.h"

#include "faults/kind.h"
#include "model/supplier.h"
#include "predict/drivers.h"
#include "predict/verdict.h"
#include "stack/code.h"

static unsigned oldest_driver(const struct stack *stack, const struct target *machine,
			      enum answer_kind kind)
{
	if (kind <= ANSWER_LIMITED)
		return drivers_oldest(machine, stack_does_not_fail, stack);
	return drivers_nearest(machine, true, stack_does_not_fail, stack).first;
}

name_list cause_paths(const struct cause *cause)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	name_list paths = { 0 };

	for (int of_subjects = 0; of_subjects <= 1; of_subjects++) {
		vec_each(fault, &cause->faults) {
			const struct file *file =
				of_subjects || !fault->file ? fault->subject : fault->file->file;

			if (file && index_add_text(&seen, file->path, NULL))
				*vec_push(&paths) = file->path;
		}
	}
	return paths;
}

bool cause_follows_from_first(const struct answer *answer, const struct cause *cause)
{
	const struct cause *lead = answer->causes.at;

	while (lead < cause && fault_has(lead->fault, TRAIT_OF_MACHINE))
		lead++;

	const struct fault *first = lead->fault, *fault = cause->fault;

	return first->reason && first->weight == ANSWER_FAILS && first->package &&
	       !first->file->library &&
	       (fault->reason || fault_has(fault, TRAIT_NO_RELEASE_MENDS)) && fault->package &&
	       fault->package != first->package && supplier_is_nvidias(fault->package->name);
}

bool cause_offers_driver(const struct cause *cause)
{
	vec_each(fix, cause->fixes)
		if (fix->kind == FIX_DRIVER)
			return true;
	return false;
}

static uint64_t lost_size(const struct fault *fault, const struct target *target)
{
	const struct stack_file *file = fault->file;
	SCOPED(arena_deinit) struct arena arena = { 0 };
	uint64_t size = 0;

	if (!file || fault->extent != EXTENT_KERNELS)
		return file ? file_device_code_size(file->file) : 0;

	struct file_account account = code_account_on(file, target, &arena);
	vec_each(container, &file->file->containers)
		size += account_of(&account, container)->is_blamed ? container->size : 0;
	return size;
}

static uint64_t jit_size(const struct stack_file *file)
{
	uint64_t size = 0;

	vec_each(container, &file->file->containers) {
		struct load load = file->scratch[shape_number(&file->profile, container)];
		const struct image *image = load_image_of(load, container);

		if (load.outcome == OUTCOME_JIT && container_counts(&file->profile, container) &&
		    image->kind == IMAGE_PTX && container->origin != ORIGIN_EMBEDDED)
			size += image->unpacked_size;
	}
	return size;
}

/* What faults must share, beside their kind and weight, to be one cause. */
static const void *shared_root(const struct fault *fault)
{
	if (fault->kind->grouping == ALL_AS_ONE || fault->reason == REASON_GPU_DROPPED ||
	    fault->reason == REASON_GPU_TOO_NEW)
		return NULL;
	if (fault->kind->grouping == BY_PACKAGE)
		return fault->package;
	if (fault->kind->grouping == BY_SUPPLIER)
		return fault->supplier;
	return fault->file && fault->subject && fault->subject->owner ?
		       (const void *)fault->subject->owner :
		       fault->subject;
}

static void add_to_cause(struct answer *answer, struct index keys[3], const struct fault *fault)
{
	cause_list *const lists[] = { &answer->notes, &answer->conditions, &answer->causes };
	size_t list = MIN(fault->weight, ANSWER_LIMITED);
	const uintptr_t key[] = {
		(uintptr_t)fault->kind,
		fault->weight,
		fault->reason,
		fault->extent,
		(uintptr_t)shared_root(fault),
		(uintptr_t)fault->other_package,
		(uintptr_t)fault->run,
		fault->extent == EXTENT_OPTIONAL_LIBRARY ? (uintptr_t)fault->file->library : 0,
	};
	struct cause *cause = index_item(&keys[list], lists[list], key, sizeof(key));

	*vec_push(&cause->faults) = *fault;
	cause->faults.at[cause->faults.count - 1].size = lost_size(fault, &answer->target);
}

static const char *path_of(const struct fault *fault)
{
	return fault->file    ? fault->file->file->path :
	       fault->subject ? fault->subject->path :
				fault->text;
}

/* People know the package that they chose, and not the libraries that came with it. */
static int compare_faults(const void *a, const void *b)
{
	const struct fault *x = a, *y = b;
	bool x_is_nvidias = !x->reason && x->file && x->file->library,
	     y_is_nvidias = !y->reason && y->file && y->file->library;

	if (x_is_nvidias != y_is_nvidias)
		return x_is_nvidias - y_is_nvidias;
	if (x->at_import != y->at_import)
		return y->at_import - x->at_import;
	if (x->size != y->size)
		return COMPARE(y->size, x->size);
	if (text_compare(path_of(x), path_of(y)))
		return text_compare(path_of(x), path_of(y));
	return COMPARE(x->order, y->order);
}

static void describe_causes(cause_list *causes, const struct stack *stack,
			    const struct target *target, struct arena *arena)
{
	vec_freeze(causes, arena);
	vec_each(cause, causes) {
		vec_freeze(&cause->faults, arena);
		vec_each(fault, &cause->faults)
			fault->order = (size_t)(fault - cause->faults.at);
		vec_sort(&cause->faults, compare_faults);
		cause->fault = cause->faults.at;
		cause->stack = stack;
		cause->target = target;
		cause->fixes = arena_zeroed(arena, 1, sizeof(*cause->fixes));
		vec_each(fault, &cause->faults)
			if (fault == cause->faults.at || fault->file != fault[-1].file)
				cause->size += fault->size;
		if (cause->fault->kind->gather)
			cause->fault->kind->gather(cause, arena);
	}
}

/* What a user meets first hides the rest. Among kernels, those of a package that they chose come
 * before the libraries of NVIDIA's that came with it. */
static int precedence(const struct fault *fault)
{
	int stage = (int)(fault->kind->stage_of ? fault->kind->stage_of(fault) :
						  fault->kind->stage),
	    place = 0;

	while (all_kinds()[place] != fault->kind)
		place++;
	return stage << 16 | place << 1 |
	       (fault->weight == ANSWER_FAILS && fault->file && fault->file->library);
}

static bool is_seen(const struct fault *fault)
{
	return fault->run || fault_has(fault, TRAIT_OF_MACHINE);
}

static int compare_causes(const void *a, const void *b)
{
	const struct cause *x = a, *y = b;

	if (x->fault->weight != y->fault->weight)
		return COMPARE(y->fault->weight, x->fault->weight);
	if (is_seen(x->fault) != is_seen(y->fault))
		return is_seen(y->fault) - is_seen(x->fault);
	if (precedence(x->fault) != precedence(y->fault))
		return precedence(x->fault) - precedence(y->fault);
	if (x->size != y->size)
		return COMPARE(y->size, x->size);
	if (text_compare(path_of(x->fault), path_of(y->fault)))
		return text_compare(path_of(x->fault), path_of(y->fault));
	return text_compare(x->fault->need, y->fault->need);
}

static void sort_causes(struct answer *answer)
{
	vec_sort(&answer->causes, compare_causes);
	vec_sort(&answer->conditions, compare_causes);
	vec_sort(&answer->notes, compare_causes);
}

static void measure_code(struct answer *answer, const struct stack *stack)
{
	vec_each(set, &stack->sets) {
		const struct stack_file *file = set_best_on(*set, &answer->target);
		struct code_answer code = (*set)->exclusion ? (struct code_answer){ 0 } :
							      code_answer_on(file, &answer->target);

		answer->has_partial |= code.verdict.kind == VERDICT_PARTIAL;
		/* NVIDIA's libraries pick their kernels by GPU, so what they have for others is
		 * never compiled. */
		if (code.kind <= ANSWER_LIMITED && code.verdict.outcomes[OUTCOME_JIT] &&
		    !(file->library && code.is_native)) {
			verdict_on(&file->profile, &answer->target, file->scratch);
			answer->jit_size += jit_size(file);
		}
	}
}

void answer_init(struct answer *answer, const struct stack *stack, const struct target *machine,
		 struct arena *arena)
{
	SCOPED(faults_deinit) struct faults faults;
	struct index keys[3] = { 0 };
	const char *assignment;

	faults_on(stack, machine, &faults);
	*answer = (struct answer){ faults.answer, machine, faults.start.target,
				   faults.start.uses_compat };
	vec_each(fault, &faults.list)
		add_to_cause(answer, keys, fault);
	/* A file without device code is in no set, and may still have something to note. */
	vec_each(file, &stack->files)
		for (size_t i = 0;
		     (*file)->exclusion == EXCLUSION_NO_CUDA && i < (*file)->faults.count; i++)
			add_to_cause(answer, keys, &(*file)->faults.at[i]);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		index_deinit(&keys[i]);
	describe_causes(&answer->causes, stack, machine ? &answer->target : NULL, arena);
	describe_causes(&answer->conditions, stack, machine ? &answer->target : NULL, arena);
	describe_causes(&answer->notes, stack, machine ? &answer->target : NULL, arena);
	sort_causes(answer);
	if (!machine)
		return;
	if (!faults.start.status)
		measure_code(answer, stack);
	answer->brand_is_unknown =
		oci_requirements(stack, machine, &assignment) == REQUIREMENT_TURNS_ON_BRAND;
	if (faults.answer != ANSWER_NONE && !machine->troubled)
		answer->oldest_driver = oldest_driver(stack, machine, faults.answer);
}

struct answer answer_of_all(const struct stacks *stacks, ptrdiff_t target, struct arena *arena)
{
	struct answer whole = { 0 };

	vec_each(stack, &stacks->each) {
		const struct answer *part =
			target < 0 ? (*stack)->without_target : &(*stack)->answers[target];
		bool has_no_driver =
			!part->oldest_driver || (whole.kind != ANSWER_NONE && !whole.oldest_driver);

		if (stack == stacks->each.at)
			whole = (struct answer){ ANSWER_NONE, part->machine, part->target,
						 part->uses_compat,
						 .oldest_driver = part->oldest_driver };
		if (part->kind != ANSWER_NONE)
			whole.oldest_driver =
				has_no_driver ? 0 : MAX(whole.oldest_driver, part->oldest_driver);
		whole.kind = MAX(whole.kind, part->kind);
		whole.jit_size += part->jit_size;
		whole.has_partial |= part->has_partial;
		whole.brand_is_unknown |= part->brand_is_unknown;
		vec_each(cause, &part->causes)
			*vec_push(&whole.causes) = *cause;
		vec_each(cause, &part->conditions)
			*vec_push(&whole.conditions) = *cause;
		vec_each(cause, &part->notes)
			*vec_push(&whole.notes) = *cause;
	}
	vec_freeze(&whole.causes, arena);
	vec_freeze(&whole.conditions, arena);
	vec_freeze(&whole.notes, arena);
	sort_causes(&whole);
	return whole;
}
