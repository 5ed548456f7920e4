/* The faults that depend on the machine: its processor, its GPU and driver, and what an image makes
 * of them. */
#include "stack/components.h"
#include "faults/finders.h"
#include "stack/image.h"

static bool suits_processor(const struct file *file, const struct target *target)
{
	if (target->is_arm_product && file->format == FORMAT_PE)
		return false;
	return !target->cpu || !file->machine || same_text(file->machine, cpu_names[target->cpu]);
}

/* A package may hold builds for several processors, and then only the right one is loaded. */
static bool has_sibling_for_processor(const struct stack_file *file, const struct target *target)
{
	if (!file->package || !file->package->package)
		return false;
	vec_each(set, &file->package->sets)
		vec_each(other, &(*set)->files)
			if (stack_file_counts(*other) && (*other)->file->machine &&
			    suits_processor((*other)->file, target))
				return true;
	return false;
}

bool find_other_processor(const struct stack_file *file, const struct target *target,
			  struct fault *fault)
{
	if (suits_processor(file->file, target) || file->file->problems.count)
		return false;
	if (file->file->rootfs && file->file->rootfs->has_other_platforms)
		fault->weight = ANSWER_UNKNOWN;
	else if (has_sibling_for_processor(file, target))
		fault->weight = WEIGHT_NOTE;
	else if (file->is_optional_library)
		fault->weight = ANSWER_LIMITED;
	return true;
}

static bool is_of_old_driver(enum reason reason)
{
	return reason == REASON_RUNTIME_TOO_NEW || reason == REASON_DRIVER_FUNCTION ||
	       reason == REASON_SASS_TOO_NEW || reason == REASON_ZSTD || reason == REASON_GROUP ||
	       reason == REASON_PTX_TOO_NEW;
}

/* What no driver mends comes first: whoever updated theirs would only meet that next. */
bool find_failing_code(const struct stack_file *file, const struct target *target,
		       struct fault *fault)
{
	fault->code = code_answer_on(file, target);
	if (fault->code.kind == ANSWER_FAILS && is_of_old_driver(fault->code.load.reason)) {
		struct target newest = target_on_newest_driver(target);
		struct code_answer there = code_answer_on(file, &newest);

		fault->is_beyond_drivers = there.kind == ANSWER_FAILS &&
					   there.load.reason == REASON_NO_IMAGE &&
					   there.extent == EXTENT_MAIN;
		there.verdict = fault->code.verdict;
		fault->code = fault->is_beyond_drivers ? there : fault->code;
	}
	fault->weight = fault->code.kind;
	fault->extent = fault->code.extent;
	fault->status = fault->code.load.status;
	fault->assumption = fault->code.load.assumption;
	return fault->weight >= ANSWER_LIMITED;
}

void find_unmet_requirement(const struct stack *stack, const struct target *host,
			    const struct arrival *arrival, struct fault like, fault_list *ret)
{
	(void)arrival;
	if (image_requirements(stack, host, &like.text) == REQUIREMENT_UNMET)
		*vec_push(ret) = like;
}

/* The legacy hook mounts libcuda only for "compute". Without the variable it takes that for
 * granted, and CDI always does. */
void find_lacking_capability(const struct stack *stack, const struct target *host,
			     const struct arrival *arrival, struct fault like, fault_list *ret)
{
	(void)host, (void)arrival;
	like.text = stack->rootfs && !stack->rootfs->is_apptainers ?
			    image_variable(stack, VARIABLE_DRIVER_CAPABILITIES) :
			    NULL;
	if (like.text && *like.text && !strstr(like.text, "compute") && !strstr(like.text, "all") &&
	    stack->sets.count)
		*vec_push(ret) = like;
}

void find_refused_compat(const struct stack *stack, const struct target *host,
			 const struct arrival *arrival, struct fault like, fault_list *ret)
{
	(void)host;
	like.subject = stack->compat;
	like.status = arrival->status;
	like.assumption = arrival->is_assumed ? ASSUME_COMPAT_BRANCH : ASSUME_NOTHING;
	if (arrival->status && !stack->stub)
		*vec_push(ret) = like;
}

void find_stub_libcuda(const struct stack *stack, const struct target *host,
		       const struct arrival *arrival, struct fault like, fault_list *ret)
{
	(void)host;
	like.subject = like.supplier = stack->stub;
	like.status = arrival->status;
	if (stack->stub)
		*vec_push(ret) = like;
}

void find_unfit_compiler(const struct stack *stack, const struct target *host,
			 const struct arrival *arrival, struct fault like, fault_list *ret)
{
	static const enum compiler that_matter[] = { COMPILER_NVRTC, COMPILER_PTXAS };

	for (size_t i = 0; !arrival->status && i < COUNT_OF(that_matter); i++) {
		like.subject = compiler_unfit(stack, &arrival->target, that_matter[i]);
		if (!like.subject)
			continue;
		like.package = like.subject->owner;
		like.compiler_knows_gpu = compiler_knows_gpu(like.subject, host->sm);
		*vec_push(ret) = like;
	}
}

/* A driver runs the SASS of any NVRTC of its major, but reads no PTX that is newer than itself. */
bool find_runtime_ptx(const struct stack_file *file, const struct target *target,
		      struct fault *fault)
{
	const struct loaded_file *loaded =
		file->makes_only_ptx ? link_graph_load_of(file->graph, file->file) : NULL;

	for (size_t i = 0; loaded && i < loaded->links.count; i++) {
		const struct link *link = &loaded->links.at[i];

		if (link->supplier && compiler_of(link->need) == COMPILER_NVRTC)
			fault->supplier = link->supplier->file;
	}
	fault->subject = file->file;
	fault->status = CUDA_UNSUPPORTED_PTX;
	if (!file->is_vital)
		fault->weight = ANSWER_LIMITED;
	return fault->supplier && !target->architecture_only && !target->driver.newer_than_tables &&
	       fault->supplier->compiler_release > target->driver.cuda;
}
