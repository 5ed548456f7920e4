/* The whole: the worst answer of the sets that count, and then its causes. */
#include "predict/drivers.h"
#include "predict/verdict.h"
#include "stack/internal.h"
#include "stack/variants.h"

const char *const answer_names[ANSWER_COUNT] = { "none", "loads", "limited", "unknown", "fails" };

static const enum compiler compilers_that_matter[] = { COMPILER_NVRTC, COMPILER_PTXAS };

static enum answer_kind files_answer(const struct stack *stack, struct arrival arrival)
{
	enum answer_kind worst = arrival.status ? ANSWER_FAILS : ANSWER_NONE;

	for (size_t i = 0; i < stack->sets.count && worst != ANSWER_FAILS; i++) {
		if (stack->sets.at[i]->exclusion)
			continue;

		enum answer_kind kind =
			set_answer_on(stack->sets.at[i], &arrival.target).answer.kind;
		worst = MAX(worst, kind);
	}
	for (size_t i = 0; i < COUNT_OF(compilers_that_matter); i++)
		if (compiler_unfit(stack, &arrival.target, compilers_that_matter[i]))
			worst = MAX(worst, ANSWER_LIMITED);
	return worst;
}

struct judged stack_judge(const struct stack *stack, const struct target *host)
{
	struct judged own = { image_arrival(stack, host, stack->compat_is_forced) };

	own.kind = files_answer(stack, own.arrival);
	if (stack->compat_is_forced || !image_toolkit_prefers_compat(stack, host))
		return own;

	/* A target does not tell its container runtime, so both ways are judged. */
	struct judged other = { image_arrival(stack, host, true) };
	other.kind = files_answer(stack, other.arrival);
	if (other.kind == own.kind)
		return own;

	struct judged better = other.kind < own.kind ? other : own;
	better.kind = MAX(better.kind, ANSWER_LIMITED);
	better.depends_on_runtime = true;
	return better;
}

enum answer_kind stack_answer_on(const struct stack *stack, const struct target *host)
{
	enum answer_kind kind = stack_judge(stack, host).kind;
	struct label variable;

	return image_requirements(stack->rootfs, host, &variable) == REQUIREMENT_UNMET ?
		       MAX(kind, ANSWER_LIMITED) :
		       kind;
}

static bool does_not_fail(const struct target *host, const void *stack)
{
	return driver_serves_gpu(&host->driver, host->sm) &&
	       stack_judge(stack, host).kind <= ANSWER_LIMITED;
}

static unsigned oldest_driver(const struct stack *stack, const struct target *host,
			      enum answer_kind kind)
{
	if (kind <= ANSWER_LIMITED)
		return drivers_oldest(host, does_not_fail, stack);
	return drivers_nearest(host, true, does_not_fail, stack).first;
}

static bool is_for_x86(const struct stack *stack)
{
	vec_each(file, &stack->files)
		if (stack_file_counts(*file) &&
		    same_text((*file)->file->machine, cpu_names[CPU_X86_64]))
			return true;
	return false;
}

struct support stack_support(const struct stack *stack)
{
	struct support support = { 0 };
	uint64_t gpus = is_for_x86(stack) ? gpus_discrete() : gpus_all();

	each_gpu(row, gpus) {
		struct target host = target_for_gpu(gpu_sm(row));
		enum answer_kind kind = stack_judge(stack, &host).kind;

		/* A libcuda that the image brings is refused by every newer driver. */
		if (kind == ANSWER_FAILS && stack->compat_is_forced &&
		    drivers_nearest(&host, true, does_not_fail, stack).nearest) {
			host = target_with_driver(
				&host, drivers_nearest(&host, true, does_not_fail, stack).nearest);
			kind = stack_judge(stack, &host).kind;
		}
		support.of_kind[kind] |= ARCH_BIT(row);
		if (kind <= ANSWER_LIMITED)
			support.oldest_driver[row] =
				(uint16_t)drivers_oldest(&host, does_not_fail, stack);
	}
	return support;
}

struct support package_support(const struct stack_package *package)
{
	struct support support = { 0 };
	uint64_t gpus =
		is_for_x86(package->sets.at[0]->files.at[0]->stack) ? gpus_discrete() : gpus_all();

	each_gpu(row, gpus) {
		struct target target = target_for_gpu(gpu_sm(row));

		support.of_kind[package_answer_on(package, &target)] |= ARCH_BIT(row);
	}
	return support;
}

enum answer_kind package_answer_on(const struct stack_package *package, const struct target *target)
{
	enum answer_kind worst = ANSWER_NONE;

	vec_each(set, &package->sets) {
		enum answer_kind kind =
			(*set)->exclusion ? ANSWER_NONE : set_answer_on(*set, target).answer.kind;

		worst = MAX(worst, kind);
	}
	return worst;
}

static uint64_t lost_size(const struct cause_file *lost, unsigned sm)
{
	const struct stack_file *file = lost->file;
	uint64_t size = 0;

	if (lost->answer.extent != EXTENT_KERNELS)
		return file_device_code_size(file->file);
	vec_each(container, &file->file->containers)
		if (shape_is_blamed(file, shape_number(&file->profile, container), &lost->answer,
				    file->scratch, sm))
			size += container->size;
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

static bool is_of_links(enum reason reason)
{
	return reason >= REASON_LIBRARY_MISSING && reason <= REASON_LIBRARY_CLASH;
}

/* Files share a cause if they are of one package, or if one library or the machine itself is at
 * fault.
 */
static void add_to_cause(struct answer *answer, struct index *keys, struct cause_file lost)
{
	const struct file_answer *facts = &lost.answer;
	const struct link_fault *fault =
		is_of_links(facts->load.reason) ? lost.file->link_fault : NULL;
	bool spans_packages = facts->load.reason == REASON_PROCESSOR ||
			      facts->load.reason == REASON_GPU_DROPPED ||
			      facts->load.reason == REASON_GPU_TOO_NEW || (fault && fault->library);
	const uintptr_t key[] = {
		facts->kind,
		facts->load.reason,
		facts->extent,
		spans_packages ? 0 : (uintptr_t)lost.file->file->owner,
		fault ? (uintptr_t)fault->library : 0,
		facts->extent == EXTENT_OPTIONAL_LIBRARY ? (uintptr_t)lost.file->library : 0,
	};
	struct cause *cause = index_item(keys, &answer->causes, key, sizeof(key));

	*vec_push(&cause->files) = lost;
	cause->size += lost.size;
}

static int compare_files(const void *a, const void *b)
{
	const struct cause_file *x = a, *y = b;

	return x->size != y->size ? COMPARE(y->size, x->size) :
				    strcmp(x->file->file->path, y->file->file->path);
}

static void describe_cause(struct cause *cause, const struct stack *stack)
{
	vec_sort(&cause->files, compare_files);

	const struct cause_file *first = cause->files.at;
	cause->stack = stack;
	cause->kind = first->answer.kind;
	cause->reason = first->answer.load.reason;
	cause->extent = first->answer.extent;
	cause->status = first->answer.load.status;
	cause->assumption = first->answer.load.assumption;
	cause->package = first->file->file->owner;
	cause->link_fault = is_of_links(cause->reason) ? first->file->link_fault : NULL;
}

/* What a user meets first hides the rest: the processor, the driver's start, the loader, and then
 * kernels. Among those, a package that they chose comes before the libraries of NVIDIA's that came
 * with it. */
static int precedence(const struct cause *cause)
{
	if (cause->reason == REASON_PROCESSOR)
		return 0;
	if (cause->reason >= REASON_IMAGE_REQUIREMENT)
		return 1;
	if (cause->link_fault || cause->reason == REASON_DRIVER_FUNCTION)
		return 2;
	if (cause->kind == ANSWER_FAILS && cause->files.count && cause->files.at->file->library)
		return 4;
	return 3;
}

static int compare_causes(const void *a, const void *b)
{
	const struct cause *x = a, *y = b;

	if (x->kind != y->kind)
		return COMPARE(y->kind, x->kind);
	if (precedence(x) != precedence(y))
		return precedence(x) - precedence(y);
	if (x->size != y->size)
		return COMPARE(y->size, x->size);
	if (!x->files.count || !y->files.count)
		return x->reason != y->reason ? COMPARE(x->reason, y->reason) :
						text_compare(x->subject ? x->subject->path : NULL,
							     y->subject ? y->subject->path : NULL);
	return strcmp(x->files.at->file->file->path, y->files.at->file->file->path);
}

static void add_file_causes(struct answer *answer, const struct stack *stack)
{
	SCOPED(index_deinit) struct index keys = { 0 };

	vec_each(set, &stack->sets) {
		if ((*set)->exclusion)
			continue;

		struct cause_file best = set_answer_on(*set, &answer->target);
		answer->has_partial |= best.answer.verdict.kind == VERDICT_PARTIAL;
		/* NVIDIA's libraries pick their kernels by GPU, so what they have for others is
		 * never compiled. */
		if (best.answer.kind <= ANSWER_LIMITED &&
		    best.answer.verdict.outcomes[OUTCOME_JIT] &&
		    !(best.file->library && best.answer.is_native))
			answer->jit_size += jit_size(best.file);
		if (best.answer.kind < ANSWER_LIMITED)
			continue;
		best.size = lost_size(&best, answer->target.sm);
		add_to_cause(answer, &keys, best);
	}
	vec_each(cause, &answer->causes)
		describe_cause(cause, stack);
}

static struct cause *add_stack_cause(struct answer *answer, const struct stack *stack,
				     enum answer_kind kind, enum reason reason,
				     const struct file *subject)
{
	struct cause *cause = vec_push(&answer->causes);

	*cause = (struct cause){ kind,
				 reason,
				 EXTENT_STACK,
				 .stack = stack,
				 .package = subject ? subject->owner : NULL,
				 .subject = subject };
	return cause;
}

static void add_image_causes(struct answer *answer, const struct stack *stack, struct judged judged,
			     struct arena *arena)
{
	struct label variable;
	enum requirement_result result = image_requirements(stack->rootfs, answer->host, &variable);
	struct arrival arrival = judged.depends_on_runtime ?
					 image_arrival(stack, answer->host, true) :
					 judged.arrival;

	if (arrival.status || judged.depends_on_runtime) {
		bool is_stub = arrival.status == CUDA_STUB_LIBRARY;
		struct cause *cause = add_stack_cause(
			answer, stack, judged.depends_on_runtime ? ANSWER_LIMITED : ANSWER_FAILS,
			is_stub ? REASON_STUB_LIBRARY : REASON_COMPAT_LIBRARY,
			is_stub ? stack->stub : stack->compat);

		cause->status = arrival.status;
		cause->assumption = arrival.is_assumed ? ASSUME_COMPAT_BRANCH : ASSUME_NOTHING;
		cause->depends_on_runtime = judged.depends_on_runtime;
	}
	answer->brand_is_unknown = result == REQUIREMENT_TURNS_ON_BRAND;
	if (result == REQUIREMENT_UNMET) {
		struct cause *cause = add_stack_cause(answer, stack, ANSWER_LIMITED,
						      REASON_IMAGE_REQUIREMENT, NULL);

		cause->variable = arena_string(arena, variable.text);
		cause->code_would_load = judged.kind <= ANSWER_LIMITED;
	}
}

void answer_init(struct answer *answer, const struct stack *stack, const struct target *host,
		 struct arena *arena)
{
	struct judged judged = stack_judge(stack, host);

	*answer = (struct answer){ judged.kind, host, judged.arrival.target,
				   judged.arrival.uses_compat };
	/* Where the driver does not start, no file is ever handed to it. */
	if (!judged.arrival.status) {
		add_file_causes(answer, stack);
		for (size_t i = 0; i < COUNT_OF(compilers_that_matter); i++) {
			const struct file *compiler =
				compiler_unfit(stack, &answer->target, compilers_that_matter[i]);

			if (compiler)
				add_stack_cause(answer, stack, ANSWER_LIMITED, REASON_COMPILER,
						compiler)
					->compiler_knows_gpu =
					compiler_knows_gpu(compiler, host->sm);
		}
	}
	add_image_causes(answer, stack, judged, arena);
	vec_sort(&answer->causes, compare_causes);
	vec_each(cause, &answer->causes) {
		answer->kind = MAX(answer->kind, cause->kind);
		cause->target = &answer->target;
		fixes_for_cause(cause, answer, arena);
	}
	if (judged.kind != ANSWER_NONE)
		answer->oldest_driver = oldest_driver(stack, host, judged.kind);
}

static int rank_by_link_fault(const struct stack_file *file, void *context)
{
	(void)context;
	return file->link_fault ? (int)file->link_fault->weight : 0;
}

void answer_without_target(const struct stack *stack, struct answer *ret, struct arena *arena)
{
	SCOPED(index_deinit) struct index keys = { 0 };

	*ret = (struct answer){ 0 };
	vec_each(set, &stack->sets) {
		const struct stack_file *file = variants_best(*set, rank_by_link_fault, NULL);
		const struct link_fault *fault = file->link_fault;

		if ((*set)->exclusion || !fault)
			continue;

		bool is_optional = file->is_optional_library && fault->weight == ANSWER_FAILS;
		struct file_answer answer = { is_optional ? ANSWER_LIMITED : fault->weight,
					      is_optional ? EXTENT_OPTIONAL_LIBRARY : EXTENT_MAIN,
					      load_of(OUTCOME_FAILS, fault->reason, CUDA_OK) };
		add_to_cause(
			ret, &keys,
			(struct cause_file){ file, answer, file_device_code_size(file->file) });
	}
	vec_each(cause, &ret->causes) {
		describe_cause(cause, stack);
		fixes_for_link_fault(cause->link_fault, &cause->fixes, arena);
		ret->kind = MAX(ret->kind, cause->kind);
	}
	vec_sort(&ret->causes, compare_causes);
}

void answer_merge(struct answer *whole, const struct answer *part, bool is_first)
{
	if (is_first)
		*whole = (struct answer){ .host = part->host,
					  .target = part->target,
					  .uses_compat = part->uses_compat,
					  .oldest_driver = part->oldest_driver };
	if (part->kind != ANSWER_NONE) {
		bool has_none = !part->oldest_driver ||
				(whole->kind != ANSWER_NONE && !whole->oldest_driver);

		whole->oldest_driver =
			has_none ? 0 : MAX(whole->oldest_driver, part->oldest_driver);
	}
	whole->kind = MAX(whole->kind, part->kind);
	whole->jit_size += part->jit_size;
	whole->has_partial |= part->has_partial;
	whole->brand_is_unknown |= part->brand_is_unknown;
	vec_each(cause, &part->causes)
		*vec_push(&whole->causes) = *cause;
}

void answer_sort_causes(struct answer *answer)
{
	vec_sort(&answer->causes, compare_causes);
}

void answer_deinit(struct answer *answer)
{
	vec_each(cause, &answer->causes) {
		vec_deinit(&cause->files);
		vec_deinit(&cause->fixes);
	}
	vec_deinit(&answer->causes);
}
