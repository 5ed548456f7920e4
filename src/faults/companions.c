/* torchvision and torchaudio ask, as they are imported, which CUDA torch was built for. */
#include "faults/kind.h"
#include "stack/exclusion.h"

/* The file with its own kernels, if their toolkit is known. */
static const struct stack_file *kernels_of(const struct stack *stack,
					   const struct link_graph *graph, const char *name)
{
	vec_each(item, &stack->files) {
		const struct stack_file *file = *item;
		const struct package *owner = file->file->owner;

		if (file->graph == graph && owner && names_are_alike(owner->name, name) &&
		    owner->format == PACKAGE_WHEEL && file->exclusion != EXCLUSION_HIDDEN &&
		    !package_is_ignored(stack, owner) && !file->library &&
		    file->profile.has_kernels && file->profile.newest_toolkit)
			return file;
	}
	return NULL;
}

static void find_other_cuda(const struct stack *stack, const struct link_graph *graph,
			    struct fault like, fault_list *ret)
{
	static const char *const companions[] = { "torchvision", "torchaudio" };
	const struct stack_file *torch = kernels_of(stack, graph, "torch");

	for (size_t i = 0; torch && i < COUNT_OF(companions); i++) {
		const struct stack_file *own = kernels_of(stack, graph, companions[i]);

		if (!own || own->has_link_fault ||
		    version_major(own->profile.newest_toolkit) ==
			    version_major(torch->profile.newest_toolkit))
			continue;
		like.package = own->file->owner;
		like.other_package = torch->file->owner;
		like.subject = own->file;
		like.supplier = torch->file;
		like.at_import = true;
		*vec_push(ret) = like;
	}
}

static void say_other_cuda(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(
		explainer->text, "%s cannot be imported: it was built for another CUDA than %s.",
		name_of_package(fault->package).text, name_of_package(fault->other_package).text);
	explainer->ret->error = "compiled with different CUDA major versions";
}

static void propose_same_cuda(const struct proposer *proposer)
{
	propose(proposer,
		(struct fix){ FIX_INSTALL,
			      .subject = arena_printf(proposer->arena,
						      "%s from the index that torch came from",
						      proposer->fault->package->name) });
}

static const struct fault_kind kinds[] = {
	{ "other-cuda-than-torch", STAGE_VERSIONS, ANSWER_FAILS, FACTS_LINKS,
	  .grouping = BY_PACKAGE, .in_environment = find_other_cuda, .say = say_other_cuda,
	  .propose = propose_same_cuda },
};

FAMILY(companion_family, kinds);
