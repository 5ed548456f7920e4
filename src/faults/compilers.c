/* The compilers that a program runs on its user's machine. */
#include "faults/kind.h"
#include "model/supplier.h"
#include "stack/components.h"

/* A driver runs the SASS of any NVRTC of its major, but reads no PTX that is newer than itself. */
static bool find_runtime_ptx(const struct stack_file *file, const struct target *target,
			     const struct code_answer *code, struct fault *fault)
{
	(void)code;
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

static void say_runtime_ptx(const struct explainer *explainer)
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

/* NVRTC's wheels and conda packages are numbered as their CUDA release is. */
static void propose_runtime_ptx(const struct proposer *proposer)
{
	const struct cause *cause = proposer->cause;
	const struct package *owner = cause->fault->supplier->owner;
	unsigned newest = cause->target->driver.cuda;
	struct fix fix = { FIX_COMPILER, .subject = compiler_names[COMPILER_NVRTC] };

	if (toolkits_for(cause->target, &fix) && fix.first <= newest &&
	    version_major(newest) == version_major(cause->fault->supplier->compiler_release)) {
		bool is_conda = owner && owner->format == PACKAGE_CONDA;
		const char *release =
			owner && owner->name ?
				arena_printf(proposer->arena, is_conda ? "%s=%s" : "%s==%s.*",
					     is_conda ? "cuda-version" : owner->name,
					     version_label(newest).text) :
				NULL;

		struct edit edit = { EDIT_INSTALL, release, owner };

		fix.first = fix.last = newest;
		if (release && supplier_is_named(file_library_name(cause->fault->supplier).library,
						 owner->name))
			fix.edits = (edit_list){ &edit, 1 };
		propose(proposer, fix);
	}
	propose_driver(proposer, false);
}

static void find_unfit_compiler(const struct stack *stack, const struct target *machine,
				const struct driver_start *start, struct fault like,
				fault_list *ret)
{
	static const enum compiler that_matter[] = { COMPILER_NVRTC, COMPILER_PTXAS };

	(void)machine;
	for (size_t i = 0; !start->status && i < COUNT_OF(that_matter); i++) {
		like.subject = compiler_unfit(stack, &start->target, that_matter[i]);
		if (!like.subject)
			continue;
		like.package = like.subject->owner;
		*vec_push(ret) = like;
	}
}

static void say_unfit_compiler(const struct explainer *explainer)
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
	if (compiler_knows_gpu(compiler, sm)) {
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

static void propose_compiler(const struct proposer *proposer)
{
	const struct cause *cause = proposer->cause;
	const struct file *compiler = cause->fault->subject;
	struct fix fix = { FIX_COMPILER,
			   .subject = compiler_names[compiler_of(base_name(compiler->path))] };

	propose_driver(proposer, false);
	if (toolkits_for(cause->target, &fix))
		propose(proposer, fix);
}

static const struct fault_kind kinds[] = {
	{ "runtime-ptx", STAGE_COMPILERS, ANSWER_FAILS, FACTS_LINKS, .in_file = find_runtime_ptx,
	  .say = say_runtime_ptx, .propose = propose_runtime_ptx },
	{ "runtime-compiler", STAGE_COMPILERS, ANSWER_LIMITED, .traits = TRAIT_NO_RELEASE_MENDS,
	  .in_stack = find_unfit_compiler, .say = say_unfit_compiler, .propose = propose_compiler },
};

FAMILY(compiler_family, kinds);
