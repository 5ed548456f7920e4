/* What a container image brings: its requirements, its capabilities, and a libcuda of its own. */
#include <string.h>

#include "faults/kind.h"

struct requirement_evidence {
	bool code_would_load; /* the requirement is stricter than the image's code needs */
};

/* The container runtime asks this before anything starts. */
static void find_unmet_requirement(const struct stack *stack, const struct target *machine,
				   struct fault like, struct faults *faults)
{
	EVIDENCE(struct requirement_evidence, &like)->code_would_load =
		faults->answer <= ANSWER_LIMITED;
	if (oci_requirements(stack, machine, &like.variable) == REQUIREMENT_UNMET)
		*vec_push(&faults->list) = like;
}

static void say_image_requirement(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct explanation *ret = explainer->ret;
	struct text *text = explainer->text;

	text_printf(
		text,
		"This host does not meet the image's %s, so the image is refused where that is enforced, as by enroot and by docker --gpus without CDI.",
		words_variable(fault->variable).text);
	if (EVIDENCE(struct requirement_evidence, fault)->code_would_load)
		text_printf(text, " The requirement is stricter than the image's code needs.");
	ret->error = "requirement error: unsatisfied condition";
}

static void propose_image_requirement(const struct proposer *proposer)
{
	const char *assignment = "NVIDIA_DISABLE_REQUIRE=1";

	if (EVIDENCE(struct requirement_evidence, proposer->fault)->code_would_load)
		propose(proposer, (struct fix){ FIX_SET, .subject = assignment,
						.edits = EDITS({ EDIT_VARIABLE, assignment }) });
	propose_driver(proposer, false);
}

/* The legacy hook mounts libcuda only for "compute". Without the variable it takes that for
 * granted, and CDI always does. */
static void find_lacking_capability(const struct stack *stack, const struct target *machine,
				    const struct driver_start *start, struct fault like,
				    fault_list *ret)
{
	(void)machine, (void)start;
	like.text = stack->rootfs && !stack->rootfs->is_apptainers ?
			    oci_variable(stack, VARIABLE_DRIVER_CAPABILITIES) :
			    NULL;
	if (like.text && *like.text && !strstr(like.text, "compute") && !strstr(like.text, "all") &&
	    stack->sets.count)
		*vec_push(ret) = like;
}

static void say_image_capabilities(const struct explainer *explainer)
{
	text_printf(
		explainer->text,
		"The image's NVIDIA_DRIVER_CAPABILITIES lacks \"compute\", so a container runtime that does not use CDI gives it no CUDA driver.");
	explainer->ret->error = "libcuda.so.1: cannot open shared object file";
}

static void propose_image_capabilities(const struct proposer *proposer)
{
	const char *assignment = "NVIDIA_DRIVER_CAPABILITIES=compute,utility";

	propose(proposer, (struct fix){ FIX_SET, .subject = assignment,
					.edits = EDITS({ EDIT_VARIABLE, assignment }) });
}

struct compat_evidence {
	bool depends_on_runtime; /* it arises only under one of the container runtimes */
};

static void find_refused_compat(const struct stack *stack, const struct target *machine,
				const struct driver_start *start, struct fault like,
				fault_list *ret)
{
	(void)machine;
	like.subject = stack->compat;
	like.status = start->status;
	like.assumption = start->is_assumed ? ASSUME_COMPAT_BRANCH : ASSUME_NOTHING;
	if (start->status && !stack->stub)
		*vec_push(ret) = like;
}

/* A target does not tell its container runtime, so an image's spare libcuda is judged both ways. */
static void mind_container_runtimes(const struct stack *stack, const struct target *machine,
				    struct fault like, struct faults *faults)
{
	if (stack->compat_is_forced || !oci_toolkit_prefers_compat(stack, machine))
		return;

	struct driver_start with_compat = oci_driver_start(stack, machine, true);
	SCOPED(faults_deinit) struct faults other;

	faults_with_start(stack, machine, with_compat, &other);
	if (other.answer == faults->answer)
		return;
	if (other.answer < faults->answer) {
		struct faults worse = *faults;

		*faults = other;
		other = worse;
	}
	like.weight = ANSWER_LIMITED;
	like.subject = stack->compat;
	like.status = with_compat.status;
	like.assumption = with_compat.is_assumed ? ASSUME_COMPAT_BRANCH : ASSUME_NOTHING;
	EVIDENCE(struct compat_evidence, &like)->depends_on_runtime = true;
	*vec_push(&faults->list) = like;
}

static void say_compat_library(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct explanation *ret = explainer->ret;
	struct text *text = explainer->text;
	struct driver compat = oci_compat_driver(fault->subject);
	struct label own =
		label_printf("its own libcuda %s (cuda-compat)", driver_label(&compat).text);

	if (EVIDENCE(struct compat_evidence, fault)->depends_on_runtime && !fault->status) {
		text_printf(
			text,
			"The image loads only with %s. The nvidia container runtime puts that first; with other runtimes, the host's driver is too old.",
			own.text);
		return;
	}
	if (EVIDENCE(struct compat_evidence, fault)->depends_on_runtime)
		text_printf(
			text,
			"The image loads on the host's driver. But the nvidia container runtime makes it use %s, which ",
			own.text);
	else
		text_printf(text, "The image loads %s, which ", own.text);
	if (fault->status == CUDA_COMPAT_UNSUPPORTED)
		text_printf(text, "does not run on GeForce and Titan GPUs.");
	else if (fault->assumption)
		text_printf(text, "does not list driver %s among those that it runs on.",
			    driver_label(&explainer->answer->machine->driver).text);
	else
		text_printf(text, "is older than the host's driver.");
	explanation_set_status(ret, fault->status, 0);
}

static void propose_compat_library(const struct proposer *proposer)
{
	const struct fault *fault = proposer->fault;
	bool needs_compat =
		EVIDENCE(struct compat_evidence, fault)->depends_on_runtime && !fault->status;

	if (needs_compat)
		propose(proposer,
			(struct fix){ FIX_NVIDIA_RUNTIME, .edits = EDITS({ EDIT_OCI_LIBCUDA }) });
	else
		propose(proposer,
			(struct fix){ FIX_LEAVE_OFF_PATH,
				      .subject = folder_as_typed(fault->subject, proposer->arena),
				      .edits = EDITS({ EDIT_MACHINES_LIBCUDA }) });
	propose(proposer, (struct fix){ FIX_DRIVER, .edits = EDITS({ EDIT_ANY_DRIVER }),
					.is_last_resort = !needs_compat });
}

static bool find_linked_stub(const struct broken_link *broken, struct fault *fault)
{
	if (!broken->link || !broken->link->supplier ||
	    broken->link->supplier->file == broken->file->graph->libcuda)
		return false;
	fault->supplier = broken->link->supplier->file;
	fault->status = library_is_libcuda(fault->need) ? CUDA_STUB_LIBRARY : 0;
	return true;
}

static void find_stub_libcuda(const struct stack *stack, const struct target *machine,
			      const struct driver_start *start, struct fault like, fault_list *ret)
{
	(void)machine;
	like.subject = like.supplier = stack->stub;
	like.status = start->status;
	if (stack->stub && start->status)
		*vec_push(ret) = like;
}

static void say_stub_library(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	const struct file *stub = fault->supplier;

	text_printf(
		explainer->text,
		"The loader finds the toolkit's stub of %s, %s%s, before %s. The stub is only for linking.",
		fault->status ? "libcuda" : fault->need, stub->rootfs ? "/" : "",
		stub->path + (stub->rootfs ? strlen(stub->rootfs->path) : 0),
		fault->status ? "the host's driver" : "the real library");
	explanation_set_status(explainer->ret, fault->status, 0);
}

static void propose_stub_library(const struct proposer *proposer)
{
	propose(proposer, (struct fix){ FIX_LEAVE_OFF_PATH,
					.subject = folder_as_typed(proposer->cause->fault->supplier,
								   proposer->arena) });
}

static const struct fault_kind kinds[] = {
	{ "image-requirement", STAGE_CONTAINER, ANSWER_LIMITED, .in_answer = find_unmet_requirement,
	  .say = say_image_requirement, .propose = propose_image_requirement },
	{ "image-capabilities", STAGE_CONTAINER, ANSWER_LIMITED,
	  .in_stack = find_lacking_capability, .say = say_image_capabilities,
	  .propose = propose_image_capabilities },
	{ "compat-library", STAGE_CONTAINER, ANSWER_FAILS, .in_stack = find_refused_compat,
	  .in_answer = mind_container_runtimes, .say = say_compat_library,
	  .propose = propose_compat_library },
	{ "stub-library", STAGE_CONTAINER, ANSWER_FAILS, FACTS_LOADER, .in_link = find_linked_stub,
	  .in_stack = find_stub_libcuda, .say = say_stub_library, .propose = propose_stub_library },
};

FAMILY(oci_family, kinds);
