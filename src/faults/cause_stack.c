/* A cause that lies in no one file's code: a compiler that runs later, or what a container image
 * brings. */
#include <string.h>

#include "faults/answer.h"
#include "faults/cause.h"
#include "stack/image.h"

void say_unfit_compiler(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct explanation *ret = explainer->ret;
	struct text *text = explainer->text;
	const struct file *compiler = fault->subject;
	enum compiler kind = compiler_of(base_name(compiler->path));
	unsigned sm = explainer->answer->target.sm;

	text_printf(
		text,
		"GPU code that is compiled as the program runs will fail: the compiler %s (%s) is from CUDA %s, ",
		compiler_names[kind],
		compiler->owner ? name_of_package(compiler->owner).text :
				  name_of_file(explainer->naming, compiler).text,
		version_label(compiler->compiler_release).text);
	if (fault->compiler_knows_gpu) {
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

void say_image_requirement(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct explanation *ret = explainer->ret;
	struct text *text = explainer->text;

	text_printf(
		text,
		"This host does not meet the image's %s, so the image is refused where that is enforced, as by enroot and by docker --gpus without CDI.",
		words_variable(fault).text);
	if (fault->code_would_load)
		text_printf(text, " The requirement is stricter than the image's code needs.");
	ret->error = "requirement error: unsatisfied condition";
}

void say_compat_library(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct explanation *ret = explainer->ret;
	struct text *text = explainer->text;
	struct driver compat = image_compat_driver(fault->subject);
	struct label own =
		label_printf("its own libcuda %s (cuda-compat)", driver_label(&compat).text);

	if (fault->depends_on_runtime && !fault->status) {
		text_printf(
			text,
			"The image loads only with %s. The nvidia container runtime puts that first; with other runtimes, the host's driver is too old.",
			own.text);
		return;
	}
	if (fault->depends_on_runtime)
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
			    driver_label(&explainer->answer->host->driver).text);
	else
		text_printf(text, "is older than the host's driver.");
	explanation_set_status(ret, fault->status, 0);
}

void say_stub_library(const struct explainer *explainer)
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

struct label words_variable(const struct fault *fault)
{
	return label_printf("%.*s", (int)MIN(strcspn(fault->text, "="), 90), fault->text);
}

void say_runtime_ptx(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	const struct file *compiler = fault->supplier;

	text_printf(
		explainer->text,
		"%s compiles its GPU code as it runs, and this driver is too old for what comes out. The compiler, NVRTC (%s), is from CUDA %s; the driver takes up to %s.",
		name_of_owner(explainer->naming, fault->subject).text,
		name_of_owner(explainer->naming, compiler).text,
		version_label(compiler->compiler_release).text,
		version_label(explainer->cause->target->driver.cuda).text);
	explanation_set_status(explainer->ret, fault->status, 0);
}

void say_image_capabilities(const struct explainer *explainer)
{
	text_printf(
		explainer->text,
		"The image's NVIDIA_DRIVER_CAPABILITIES lacks \"compute\", so a container runtime that does not use CDI gives it no CUDA driver.");
	explainer->ret->error = "libcuda.so.1: cannot open shared object file";
}
