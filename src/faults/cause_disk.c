/* What is on disk is not what was installed, or not what was meant. */
#include "faults/cause.h"
#include "faults/fault.h"

void say_overwritten(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(
		explainer->text,
		"%s cannot use the GPU: %s, which has no GPU code, was installed over it, and has replaced %s.",
		name_of_package(fault->package).text, name_of_package(fault->other_package).text,
		fault->need);
}

void say_library_clash(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text, "%s and %s both install %s, so %s.",
		    name_of_package(fault->package).text,
		    name_of_package(fault->other_package).text, fault->need,
		    fault->subject->owner_is_in_doubt ?
			    "one has overwritten the other's file" :
			    "the second has overwritten the first's file");
}

void say_gone_file(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text, "%s installed %s, which is gone.",
		    name_of_package(fault->package).text,
		    explainer->naming->is_verbose ? fault->text : fault->need);
	if (fault->weight == ANSWER_FAILS)
		text_printf(explainer->text, " That was its only library.");
}

void say_processor_only(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text,
		    "%s cannot use the GPU: it is a build for the processor alone, without CUDA.",
		    name_of_package(fault->package).text);
	if (!fault->subject || library_is_torch(base_name(fault->subject->path)))
		explainer->ret->error = "Torch not compiled with CUDA enabled";
}

void say_no_record(const struct explainer *explainer)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	size_t count = explainer->cause->faults.count;
	const name_list *known = &explainer->cause->stack->options->gpu_packages;
	bool has_conda = false, has_known = false;

	vec_each(fault, &explainer->cause->faults) {
		*vec_push(&names) = arena_string(&arena, name_of_package(fault->package).text);
		has_conda |= fault->package->format == PACKAGE_CONDA;
		has_known |= name_index(known->at, known->count,
					name_normalised(fault->package->name).text) >= 0;
	}
	if (!has_known && explainer->answer && explainer->answer->host &&
	    explainer->answer->causes.count == 1 && explainer->cause->stack->packages.count)
		text_printf(explainer->text, "What was read loads. But ");
	text_printf(explainer->text, "fatscan has no record of %s, so it has not read ",
		    words_counted(count, "package").text);
	add_names(explainer->text, explainer->naming, &names, count, "package");
	text_printf(
		explainer->text,
		has_conda ?
			". To read conda's packages, scan the environment itself, or a pixi.lock with --fetch." :
			". With --fetch, the Python package downloads wheels and reads them.");
}
