/* A cause that lies in no one file's code: a compiler that runs later, or what a container image
 * brings. */
#include "report/explanation.h"

static void explain_compiler(struct explanation *ret, const struct naming *naming,
			     const struct answer *answer, const struct cause *cause,
			     struct text *text)
{
	const struct file *compiler = cause->subject;
	enum compiler kind = compiler_of(base_name(compiler->path));
	unsigned sm = answer->target.sm;

	text_printf(
		text,
		"Kernels that are compiled at run time will fail: the %s of %s is from CUDA %s, ",
		compiler_names[kind],
		compiler->owner ? name_of_package(compiler->owner).text :
				  name_of_file(naming, compiler).text,
		version_label(compiler->compiler_release).text);
	if (cause->compiler_knows_gpu) {
		text_printf(text, "which is too new for this driver.");
		explanation_set_status(ret, CUDA_INVALID_IMAGE, 0);
		return;
	}
	text_printf(text, "which does not know this GPU.");
	if (kind == COMPILER_PTXAS)
		ret->error = arena_printf(&ret->arena,
					  "Value 'sm_%u' is not defined for option 'gpu-name'", sm);
	else
		ret->error = "invalid value for --gpu-architecture (-arch)";
}

static void explain_requirement(struct explanation *ret, const struct cause *cause,
				struct text *text)
{
	text_printf(
		text,
		"This host does not meet the image's %s, so the image is refused where that is enforced, as by docker --gpus and enroot.",
		cause->variable);
	if (cause->code_would_load)
		text_printf(text, " The requirement is stricter than the image's code needs.");
	ret->error = "requirement error: unsatisfied condition";
}

static void explain_compat(struct explanation *ret, const struct answer *answer,
			   const struct cause *cause, struct text *text)
{
	struct driver compat = image_compat_driver(cause->subject);
	struct label own =
		label_printf("its own libcuda %s (cuda-compat)", driver_label(&compat).text);

	if (cause->depends_on_runtime && !cause->status) {
		text_printf(
			text,
			"The image loads only with %s. The nvidia container runtime puts that first; with other runtimes, the host's driver is too old.",
			own.text);
		return;
	}
	if (cause->depends_on_runtime)
		text_printf(
			text,
			"The image loads on the host's driver. But the nvidia container runtime makes it use %s, which ",
			own.text);
	else
		text_printf(text, "The image loads %s, which ", own.text);
	if (cause->status == CUDA_COMPAT_UNSUPPORTED)
		text_printf(text, "does not run on GeForce and Titan GPUs.");
	else if (cause->assumption)
		text_printf(text, "does not list driver %s among those that it runs on.",
			    driver_label(&answer->host->driver).text);
	else
		text_printf(text, "is older than the host's driver.");
	explanation_set_status(ret, cause->status, 0);
}

void explain_stack_cause(struct explanation *explanation, const struct naming *naming,
			 const struct answer *answer, const struct cause *cause,
			 struct text *sentences)
{
	switch (cause->reason) {
	case REASON_COMPILER:
		explain_compiler(explanation, naming, answer, cause, sentences);
		break;
	case REASON_IMAGE_REQUIREMENT:
		explain_requirement(explanation, cause, sentences);
		break;
	case REASON_COMPAT_LIBRARY:
		explain_compat(explanation, answer, cause, sentences);
		break;
	default:
		text_printf(
			sentences,
			"The loader finds the toolkit's stub of libcuda, /%s, before the host's driver. The stub is only for linking.",
			cause->subject->path + strlen(cause->stack->rootfs->path));
		explanation_set_status(explanation, cause->status, 0);
	}
}
