/* Packages that are whole, but are the wrong build, do not go together, or lack their compiler. */
#include "faults/kind.h"
#include "faults/link_words.h"
#include "model/package_version.h"
#include "model/requirement.h"
#include "model/supplier.h"
#include "stack/exclusion.h"
#include "stack/roles.h"

/* Packages that often come without CUDA, and what has it instead. NULL where the index has no such
 * build. */
static const struct gpu_build {
	const char *name, *wheel, *conda;
} gpu_builds[] = {
	{ "onnxruntime", "onnxruntime-gpu", "onnxruntime=*=*cuda*" },
	{ "paddlepaddle", "paddlepaddle-gpu" },
	{ "faiss-cpu", "faiss-gpu-cu12" },
	{ "libfaiss", NULL, "faiss-gpu" },
	{ "xgboost-cpu", "xgboost" },
	{ "libxgboost", NULL, "libxgboost=*=cuda*" },
	{ "lightgbm", NULL, "lightgbm=*=cuda*" },
	{ "liblightgbm", NULL, "liblightgbm=*=cuda*" },
	{ "llama-cpp-python" },
	{ "llama.cpp", NULL, "llama.cpp=*=cuda*" },
	{ "tensorflow-cpu", "tensorflow[and-cuda]" },
	{ "tensorflow-base", NULL, "tensorflow-base=*=cuda*" },
	{ "jaxlib", NULL, "jaxlib=*=cuda*" },
	{ "libtorch", NULL, "pytorch-gpu" },
	{ "pytorch", NULL, "pytorch-gpu" },
};

static const struct gpu_build *gpu_build_of(const struct package *package)
{
	for (size_t i = 0; i < COUNT_OF(gpu_builds); i++)
		if (names_are_alike(gpu_builds[i].name, package->name))
			return &gpu_builds[i];
	return NULL;
}

static const char *gpu_requirement_of(const struct package *package)
{
	const struct gpu_build *build = gpu_build_of(package);

	return !build ? NULL : package->format == PACKAGE_CONDA ? build->conda : build->wheel;
}

/* A part of the same release, which one of the package's extras for the GPU brings: jax[cuda12],
 * openmm[cuda12]. */
static bool is_plug_in_of(const struct package *package, const struct requirement *requirement)
{
	struct label extra = requirement_extra(requirement);

	return package->version && (strstr(extra.text, "cuda") || strstr(extra.text, "gpu")) &&
	       requirement->versions.text[0] &&
	       starts_with(requirement->name.text, name_normalised(package->name).text) &&
	       (specifiers_pin(requirement->versions.text) ||
		strstr(requirement->versions.text, "<=")) &&
	       package_version_is_in(package->version, requirement->versions.text);
}

static bool package_has_plug_ins(const struct package *package)
{
	vec_each(claim, &package->claims) {
		struct requirement requirement = *claim->requirement;

		if (requirement.is_conditional && is_plug_in_of(package, &requirement))
			return true;
	}
	return false;
}

/* The first such requirement, if none of them is installed; else NULL. */
static const char *absent_plug_in(const struct environment *environment,
				  const struct package *package)
{
	const char *first = NULL;

	for (size_t i = 0; package->name && i < package->claims.count; i++) {
		const struct claim *claim = &package->claims.at[i];
		struct requirement requirement = *claim->requirement;

		if (!requirement.is_conditional || !is_plug_in_of(package, &requirement))
			continue;
		if (environment_package(environment, requirement.name.text))
			return NULL;
		/* CUDA 12 serves the most GPUs and drivers. */
		if (!first || same_text(requirement_extra(&requirement).text, "cuda12"))
			first = claim->text;
	}
	return first;
}

static bool is_part_of_torch(const struct file *file, const char *part)
{
	const char *name = base_name(file->path);

	skip_prefix(&name, "lib");
	return library_is_torch(base_name(file->path)) && skip_prefix(&name, "torch_") &&
	       skip_prefix(&name, part);
}

/* NULL if libtorch has its CUDA part, or had it once, or is not there. */
static const struct file *torch_without_cuda(const struct stack *stack,
					     const struct link_graph *graph)
{
	const struct file *found = NULL;

	vec_each(gone, &graph->gone)
		if (strstr(base_name(gone->path), "torch_cuda"))
			return NULL;
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if ((*item)->graph != graph || (*item)->exclusion == EXCLUSION_HIDDEN ||
		    !file->owner)
			continue;
		if (is_part_of_torch(file, "cuda"))
			return NULL;
		if (is_part_of_torch(file, "cpu") && file->linked && !file->containers.count &&
		    stack_file_is_asked(*item))
			found = file;
	}
	return found;
}

/* A pin of torch that has not been read, and whose version says that it has no CUDA. */
static const struct package *torch_labelled_cpu(const struct stack *stack,
						const struct environment *environment)
{
	const struct package *torch = environment_package(environment, "torch");

	return torch && torch->is_unread && torch->version &&
			       (ends_with(torch->version, "+cpu") ||
				strstr(torch->version, "+rocm") ||
				strstr(torch->version, "+xpu")) &&
			       !package_is_ignored(stack, torch) ?
		       torch :
		       NULL;
}

/* The package itself, or one of the same version that only pins it, as tensorflow does
 * tensorflow-intel; else NULL. */
static const struct package *known_package_of(const struct stack *stack,
					      const struct environment *environment,
					      const struct package *package)
{
	/* jaxlib's wheels never have CUDA: a plug-in has. */
	if (gpu_build_of(package) && package->format == PACKAGE_WHEEL &&
	    names_are_alike(package->name, "jaxlib"))
		return NULL;
	if (gpu_build_of(package) ||
	    (package->format == PACKAGE_WHEEL && catalog_has_gpu_build(stack, package) &&
	     !package_has_plug_ins(package)))
		return package;
	vec_each(other, &environment->packages)
		if (package->name && package->format == PACKAGE_WHEEL && !(*other)->files.count &&
		    same_text((*other)->version, package->version) &&
		    catalog_has_gpu_build(stack, *other) && !package_has_plug_ins(*other) &&
		    package_pins(*other, package->name))
			return *other;
	return NULL;
}

static bool is_torchvision(const struct package *package)
{
	return names_are_alike(package->name, "torchvision");
}

static bool has_torch_for_cuda(const struct stack *stack, const struct link_graph *graph)
{
	vec_each(item, &stack->files)
		if ((*item)->graph == graph && is_part_of_torch((*item)->file, "cuda"))
			return true;
	return false;
}

/* A package with binaries and no use of the GPU, which has other builds that use it. */
static void find_known_packages(const struct stack *stack, const struct link_graph *graph,
				struct fault like, fault_list *ret)
{
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(vec_deinit) VEC(struct build {
		const struct file *binary;
		bool has_cuda;
	}) builds = { 0 };

	vec_each(gone, &graph->gone)
		index_item(&owners, &builds, &gone->package, sizeof(void *))->has_cuda = true;
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if ((*item)->graph != graph || !file->owner || file->owner->format == PACKAGE_DEB)
			continue;
		struct build *build = index_item(&owners, &builds, &file->owner, sizeof(void *));
		build->binary = file->linked && stack_file_is_asked(*item) &&
						(*item)->exclusion != EXCLUSION_HIDDEN ?
					file :
					build->binary;
		build->has_cuda |= (file_is_judged(file) && !is_torchvision(file->owner)) ||
				   file->containers.count || file->compiler_release ||
				   file->problems.count || file->overwritten_owner ||
				   (*item)->uses_gpu;
	}
	vec_each(build, &builds) {
		like.subject = build->binary;
		like.package =
			build->binary && !build->has_cuda ?
				known_package_of(stack, graph->environment, build->binary->owner) :
				NULL;
		like.requirement = like.package ? gpu_requirement_of(like.package) : NULL;
		if (!like.package ||
		    (is_torchvision(like.package) && !has_torch_for_cuda(stack, graph)))
			continue;
		*vec_push(ret) = like;
		/* Its operators take torch's tensors, wherever those are. */
		if (is_torchvision(like.package))
			ret->at[ret->count - 1].weight = ANSWER_LIMITED;
	}
}

static void find_absent_plug_ins(const struct stack *stack, const struct environment *environment,
				 struct fault like, fault_list *ret)
{
	vec_each(role, &stack->roles) {
		like.package = like.required_by = role->package;
		like.text = role->package->path;
		like.requirement = role->environment == environment && !role->uses_gpu &&
						   role->package->format == PACKAGE_WHEEL &&
						   !package_is_ignored(stack, role->package) ?
					   absent_plug_in(environment, role->package) :
					   NULL;
		if (like.requirement)
			*vec_push(ret) = like;
	}
}

/* Many packages pull such a build in and use the GPU by other means. Then it is a note, or for
 * torch a limit. */
static void find_processor_only(const struct stack *stack, const struct link_graph *graph,
				struct fault like, fault_list *ret)
{
	const struct package *labelled = torch_labelled_cpu(stack, graph->environment);
	bool has_other_use = graph->environment->has_unread && !labelled;
	struct fault of_torch = like;

	if (graph->environment->is_partial)
		return;
	vec_each(file, &stack->files)
		has_other_use |= (*file)->graph == graph && stack_file_counts(*file) &&
				 file_can_use_gpu(*file) && !file_needs_torch((*file)->file);
	of_torch.subject = torch_without_cuda(stack, graph);
	if (of_torch.subject || labelled) {
		of_torch.package = of_torch.subject ? of_torch.subject->owner : labelled;
		of_torch.text = of_torch.package->path;
		of_torch.requirement = gpu_requirement_of(of_torch.package);
		of_torch.weight = has_other_use ? ANSWER_LIMITED : ANSWER_FAILS;
		*vec_push(ret) = of_torch;
		has_other_use = true;
	}
	vec_each(file, &stack->files)
		has_other_use |= (*file)->graph == graph && (*file)->is_vital && !(*file)->library;
	like.weight = has_other_use ? WEIGHT_NOTE : ANSWER_FAILS;
	if (graph->environment->facts & FACTS_LOADER)
		find_known_packages(stack, graph, like, ret);
	find_absent_plug_ins(stack, graph->environment, like, ret);
}

struct label gpu_build_wanted(const struct fault *fault)
{
	struct requirement requirement =
		requirement_parse(fault->requirement ? fault->requirement : "");

	if (fault->required_by)
		return label_printf("%.30s[%.20s]==%.30s", fault->package->name,
				    requirement_extra(&requirement).text, fault->package->version);
	return label_printf("%s", fault->requirement ? fault->requirement : "");
}

static void say_processor_only(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text,
		    "%s cannot use the GPU: ", name_of_package(fault->package).text);
	if (fault->required_by)
		text_printf(explainer->text, "its plug-in for CUDA, %s, is not installed.",
			    requirement_parse(fault->requirement).name.text);
	else if (fault->package->version && (strstr(fault->package->version, "+rocm") ||
					     strstr(fault->package->version, "+xpu")))
		text_printf(explainer->text,
			    "it is a build for another maker's GPUs, without CUDA.");
	else
		text_printf(explainer->text,
			    "it is a build for the processor alone, without CUDA.");
	if (is_torchvision(fault->package))
		explainer->ret->error =
			"Could not run 'torchvision::nms' with arguments from the 'CUDA' backend";
	if (fault->subject ? library_is_torch(base_name(fault->subject->path)) :
			     !fault->required_by)
		explainer->ret->error = "Torch not compiled with CUDA enabled";
}

/* Two wheels that install the same files cannot both stay. */
static void propose_processor_only(const struct proposer *proposer)
{
	const struct fault *fault = proposer->fault;
	const char *wanted = arena_string(proposer->arena, gpu_build_wanted(fault).text);
	struct edit edits[] = { { EDIT_REMOVE, .package = fault->package },
				{ EDIT_INSTALL, wanted, fault->package } };
	bool is_replaced = fault->package->format == PACKAGE_WHEEL && !fault->required_by;

	if (*wanted)
		propose(proposer,
			(struct fix){ FIX_INSTALL, .subject = wanted,
				      .dropped = is_replaced ? fault->package->name : NULL,
				      .edits = { edits + !is_replaced, 1 + (size_t)is_replaced } });
	else
		propose(proposer,
			(struct fix){ FIX_BUILD_WITH_CUDA, .subject = fault->package->name });
}

/* Its files have told already what the pin only hints at. */
static bool has_broken_link(const struct stack *stack, const struct package *package)
{
	vec_each(file, &stack->files)
		if ((*file)->file->owner == package && (*file)->has_link_fault)
			return true;
	return false;
}

static void judge_pin(const struct stack *stack, const struct package_role *role, const char *text,
		      struct fault like, fault_list *ret)
{
	struct requirement requirement = requirement_parse(text);
	bool is_plug_in = requirement.is_conditional && is_plug_in_of(role->package, &requirement);
	const char *pin = specifiers_pin(requirement.versions.text);

	if (!is_plug_in &&
	    !(pin && role->is_chosen &&
	      requirement_holds(&requirement, &role->environment->platform) == TRUTH_YES))
		return;
	const struct package_role *other =
		role_of(stack, environment_package(role->environment, requirement.name.text));
	if (!other || !other->package->version || !other->uses_gpu ||
	    package_version_is_in(other->package->version, requirement.versions.text) ||
	    has_broken_link(stack, role->package))
		return;
	like.package = like.required_by = role->package;
	like.other_package = other->package;
	like.text = role->package->path;
	like.requirement = text;
	/* A patch release keeps its interface. */
	if (package_version_minor_release(other->package->version) ==
	    package_version_minor_release(is_plug_in ? role->package->version : pin))
		like.weight = is_plug_in ? ANSWER_LIMITED : WEIGHT_NOTE;
	else if (is_plug_in)
		like.weight = ANSWER_FAILS;
	*vec_push(ret) = like;
}

static void find_broken_pins(const struct stack *stack, const struct link_graph *graph,
			     struct fault like, fault_list *ret)
{
	vec_each(role, &stack->roles) {
		if (role->environment != graph->environment ||
		    role->package->format != PACKAGE_WHEEL || !role->package->name ||
		    package_is_ignored(stack, role->package))
			continue;
		vec_each(claim, &role->package->claims)
			if (claim->kind == CLAIM_REQUIRES &&
			    (role->is_chosen || strstr(claim->text, "cuda")))
				judge_pin(stack, role, claim->text, like, ret);
	}
}

static struct label pinned_release(const struct fault *fault)
{
	struct requirement requirement = requirement_parse(fault->requirement);

	return label_printf("%.45s%.45s", requirement.name.text, requirement.versions.text);
}

static void say_broken_pin(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text, "%s was made for %s, and %s is installed.",
		    name_of_package(fault->package).text, pinned_release(fault).text,
		    name_of_package(fault->other_package).text);
	if (fault->weight < ANSWER_FAILS)
		text_printf(explainer->text, " Its files load, but the two may not work together.");
}

static void propose_pinned_release(const struct proposer *proposer)
{
	propose_installing(proposer,
			   &(edit_list)EDITS({ EDIT_INSTALL,
					       arena_string(proposer->arena,
							    pinned_release(proposer->fault).text),
					       proposer->fault->package }));
}

/* FlashInfer's kernels can also be had ready-made, in a package named after its module. */
static bool has_kernels_somewhere(const struct stack *stack, const struct package *package)
{
	vec_each(file, &stack->files) {
		const struct package *owner = (*file)->file->owner;

		if (!owner || !owner->name || !(*file)->file->linked ||
		    !(*file)->profile.has_kernels)
			continue;
		vec_each(claim, &package->claims)
			if (claim->kind == CLAIM_MODULE &&
			    (owner == package || starts_with(name_normalised(owner->name).text,
							     name_normalised(claim->text).text)))
				return true;
	}
	return false;
}

/* A wheel's nvcc lies in no folder that these packages look in; conda's does. */
static bool has_nvcc(const struct stack *stack, const struct environment *environment)
{
	vec_each(file, &stack->files)
		if (same_text(base_name((*file)->file->path), "nvcc") &&
		    !strstr((*file)->file->path, "-packages/"))
			return true;
	return !environment->space.rootfs && !environment->system->lacks_nvcc;
}

static void find_missing_compiler(const struct stack *stack, const struct link_graph *graph,
				  struct fault like, fault_list *ret)
{
	vec_each(role, &stack->roles) {
		like.package = role->package;
		like.text = role->package->path;
		if (role->environment == graph->environment &&
		    package_has_claim(role->package, CLAIM_RUNS) &&
		    !package_is_ignored(stack, role->package) &&
		    !has_nvcc(stack, role->environment) &&
		    !has_kernels_somewhere(stack, role->package))
			*vec_push(ret) = like;
	}
}

static void say_missing_compiler(const struct explainer *explainer)
{
	text_printf(
		explainer->text,
		"%s builds its GPU code when that is first used, and its compiler, nvcc, is not on this system.",
		name_of_package(explainer->fault->package).text);
}

static void propose_toolkit(const struct proposer *proposer)
{
	propose(proposer,
		(struct fix){ FIX_INSTALL,
			      .subject =
				      "the CUDA toolkit on the machine, and set CUDA_HOME to it" });
}

static const struct fault_kind kinds[] = {
	{ "processor-only", STAGE_FILES, ANSWER_FAILS, FACTS_LINKS, TRAIT_PROCESSOR_ONLY,
	  BY_PACKAGE, .in_environment = find_processor_only, .say = say_processor_only,
	  .propose = propose_processor_only },
	{ "broken-pin", STAGE_VERSIONS, ANSWER_LIMITED, FACTS_LINKS, .grouping = BY_PACKAGE,
	  .in_environment = find_broken_pins, .say = say_broken_pin,
	  .propose = propose_pinned_release },
	{ "compiler-missing", STAGE_COMPILERS, ANSWER_LIMITED, FACTS_IMPORTS,
	  TRAIT_NO_RELEASE_MENDS, BY_PACKAGE, .in_environment = find_missing_compiler,
	  .say = say_missing_compiler, .propose = propose_toolkit },
};

FAMILY(build_family, kinds);
