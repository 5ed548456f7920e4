/* What is on disk is not what was installed, is not the build that was meant, or was not read. */
#include <string.h>

#include "faults/kind.h"
#include "model/supplier.h"
#include "stack/exclusion.h"
#include "stack/leftovers.h"
#include "stack/roles.h"
#include "stack/vital.h"

static void find_packages_with_code(const struct stack *stack, const struct link_graph *graph,
				    struct index *ret)
{
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if ((*item)->graph != graph || !(file->containers.count || (*item)->library))
			continue;
		index_add(ret, &file->owner, sizeof(void *), NULL);
		if (file->owner_is_in_doubt)
			index_add(ret, &file->overwritten_owner, sizeof(void *), NULL);
	}
}

static bool has(const struct index *packages, const struct package *package)
{
	return index_find(packages, &package, sizeof(void *), NULL);
}

/* Adds one fault for each pair of packages, by the largest file that both have installed. */
static void add_overwrites(const struct stack *stack, const struct link_graph *graph,
			   bool of_gpu_build, struct fault like, fault_list *ret)
{
	SCOPED(index_deinit) struct index with_code = { 0 };
	SCOPED(index_deinit) struct index pairs = { 0 };
	size_t first = ret->count, number;

	find_packages_with_code(stack, graph, &with_code);
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;
		const struct package *pair[] = { file->overwritten_owner, file->owner };

		if ((*item)->graph != graph || !pair[0] || !file->linked ||
		    !stack_file_is_asked(*item) || package_is_ignored(stack, pair[0]) ||
		    package_is_left_over(stack, pair[0]))
			continue;

		bool loses_gpu_build = has(&with_code, pair[0]) && !has(&with_code, pair[1]) &&
				       !file->owner_is_in_doubt;
		if (!(has(&with_code, pair[0]) || has(&with_code, pair[1])) ||
		    loses_gpu_build != of_gpu_build)
			continue;
		if (index_add(&pairs, pair, sizeof(pair), &number))
			*vec_push(ret) = like;

		struct fault *fault = &ret->at[first + number];
		if (fault->subject && fault->subject->size >= file->size)
			continue;
		fault->subject = fault->supplier = file;
		fault->need = base_name(file->path);
		fault->package = pair[0];
		fault->other_package = pair[1];
	}
}

/* A package without device code has replaced a module of one that has it. */
static void find_overwritten(const struct stack *stack, const struct link_graph *graph,
			     struct fault like, fault_list *ret)
{
	add_overwrites(stack, graph, true, like, ret);
}

static void say_overwritten(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(
		explainer->text,
		"%s cannot use the GPU: %s, which has no GPU code, was installed over it, and has replaced %s.",
		name_of_package(fault->package).text, name_of_package(fault->other_package).text,
		fault->need);
}

/* Uninstalling either deletes the files of both, so the other must be installed again. */
static void add_keeping(const struct proposer *proposer, const struct package *kept,
			const struct package *dropped)
{
	propose(proposer,
		(struct fix){ FIX_REINSTALL, .subject = kept->name, .dropped = dropped->name,
			      .edits = EDITS({ EDIT_REMOVE, .package = dropped },
					     { EDIT_REINSTALL, .package = kept }) });
}

static void propose_overwritten(const struct proposer *proposer)
{
	add_keeping(proposer, proposer->cause->fault->package,
		    proposer->cause->fault->other_package);
}

/* What is there now is judged as it is, but it is not what one of the two installed. */
static void find_library_clash(const struct stack *stack, const struct link_graph *graph,
			       struct fault like, fault_list *ret)
{
	add_overwrites(stack, graph, false, like, ret);
}

static void say_library_clash(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text, "%s and %s both install %s, so %s.",
		    name_of_package(fault->package).text,
		    name_of_package(fault->other_package).text, fault->need,
		    fault->subject->owner_is_in_doubt ?
			    "one has overwritten the other's file" :
			    "the second has overwritten the first's file");
}

/* The one that another package requires stays. */
static void propose_library_clash(const struct proposer *proposer)
{
	const struct fault *fault = proposer->cause->fault;
	bool wants_first = environment_requires(fault->environment, fault->package),
	     wants_second = environment_requires(fault->environment, fault->other_package);

	if (wants_first != wants_second)
		add_keeping(proposer, wants_first ? fault->package : fault->other_package,
			    wants_first ? fault->other_package : fault->package);
	else
		propose(proposer, (struct fix){ FIX_REINSTALL });
}

/* pip removes the files of a conda package that it replaces, and leaves conda's record. */
static bool was_replaced(const struct environment *environment, const struct package *package)
{
	vec_each(other, &environment->packages)
		if (package->format == PACKAGE_CONDA && (*other)->format == PACKAGE_WHEEL &&
		    (*other)->installer && !package_is_only_a_shadow(*other) &&
		    names_are_alike((*other)->name, package->name))
			return true;
	return false;
}

/* Compiled modules import one another, which no source shows. */
static bool is_in_doubt(const struct stack *stack, const struct link_graph *graph,
			const struct gone_file *gone)
{
	const struct package_role *role = role_of(stack, gone->package);
	const char *name = base_name(gone->path);

	return graph->environment->facts & FACTS_IMPORTS && role && !role->is_nvidias &&
	       ((role->uses_gpu && role->is_needed) ||
		catalog_has_gpu_build(stack, gone->package)) &&
	       (!starts_with(name, "lib") || strstr(name, ".cpython-")) && ends_with(name, ".so") &&
	       !strstr(gone->path, "/test") &&
	       package_certainty_of(gone->package, gone->path) != CERTAINTY_GUARDED;
}

/* People slim their images, so only what a package imports, or its one library, is missed by
 * itself. A library that a file needs is that file's fault. */
static void find_gone_file(const struct stack *stack, const struct link_graph *graph,
			   struct fault like, fault_list *ret)
{
	vec_each(gone, &graph->gone) {
		bool is_imported =
			graph->environment->facts & FACTS_IMPORTS &&
			certainty_of(stack, gone->package, gone->path) == CERTAINTY_ALWAYS;
		bool is_vital = is_imported || (gone->package->files.count == 1 &&
						!package_has_claim(gone->package, CLAIM_RUNS) &&
						!library_name_parse(base_name(gone->path)).library);

		if (package_is_ignored(stack, gone->package) ||
		    (is_vital && was_replaced(graph->environment, gone->package)))
			continue;

		struct fault *fault = vec_push(ret);
		*fault = like;
		fault->weight = is_vital			? like.weight :
				is_in_doubt(stack, graph, gone) ? ANSWER_UNKNOWN :
								  WEIGHT_NOTE;
		fault->package = fault->other_package = gone->package;
		fault->at_import = is_imported;
		fault->text = gone->path;
		fault->need = base_name(gone->path);
	}
}

static void say_gone_file(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text, "%s installed %s, which is gone.",
		    name_of_package(fault->package).text,
		    explainer->naming->is_verbose ? fault->text : fault->need);
	if (fault->weight == ANSWER_UNKNOWN)
		text_printf(
			explainer->text,
			" Its source does not show whether it can be imported without that; --run tells.");
	if (fault->weight == ANSWER_FAILS)
		text_printf(explainer->text, fault->at_import ?
						     " It cannot be imported without that." :
						     " That was its only library.");
}

static void propose_gone_file(const struct proposer *proposer)
{
	propose_reinstalling(proposer, proposer->cause->fault->package);
}

/* What a pin stands for could be anything, unless there is a record of it. */
static void find_unread_pins(const struct stack *stack, const struct link_graph *graph,
			     struct fault like, fault_list *ret)
{
	vec_each(package, &graph->environment->packages) {
		like.package = *package;
		like.text = (*package)->path;
		if ((*package)->is_unread && !package_is_ignored(stack, *package))
			*vec_push(ret) = like;
	}
}

static void say_no_record(const struct explainer *explainer)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	size_t count = explainer->cause->faults.count;
	bool has_conda = false, has_known = false;

	vec_each(fault, &explainer->cause->faults) {
		*vec_push(&names) = arena_string(&arena, name_of_package(fault->package).text);
		has_conda |= fault->package->format == PACKAGE_CONDA;
		has_known |= catalog_has_gpu_build(explainer->cause->stack, fault->package);
	}
	if (!has_known && explainer->answer && explainer->answer->machine &&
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

/* A named file without device code may have its kernels in a library that the loader's search did
 * not show. */
static void find_unread_libraries(const struct stack *stack, const struct link_graph *graph,
				  struct fault like, fault_list *ret)
{
	vec_each(file, &stack->files)
		if ((*file)->file->containers.count || (*file)->uses_gpu)
			return;
	vec_each(loaded, &graph->loaded) {
		vec_each(link, &(*loaded)->links) {
			like.subject = (*loaded)->root->file;
			like.need = link->need;
			if (like.subject->place.reach == REACH_NAMED && !link->supplier &&
			    !link->is_granted && !library_name_parse(link->need).library)
				*vec_push(ret) = like;
		}
	}
}

static void say_unread_libraries(const struct explainer *explainer)
{
	SCOPED(vec_deinit) name_list names = { 0 };

	vec_each(fault, &explainer->cause->faults)
		if (name_index(names.at, names.count, fault->need) < 0)
			*vec_push(&names) = fault->need;
	text_printf(
		explainer->text,
		"%s has no device code of its own, but its libraries may. These were not found, and so not read: ",
		name_of_file(explainer->naming, explainer->fault->subject).text);
	add_names(explainer->text, explainer->naming, &names, names.count, "file");
	text_printf(explainer->text, ". Name them too, or give --system / and LD_LIBRARY_PATH.");
}

static const struct fault_kind kinds[] = {
	{ "library-not-read", STAGE_UNREAD, ANSWER_UNKNOWN, FACTS_LOADER, TRAIT_UNREAD,
	  .in_environment = find_unread_libraries, .say = say_unread_libraries },
	{ "overwritten", STAGE_FILES, ANSWER_FAILS, FACTS_LOADER,
	  .in_environment = find_overwritten, .say = say_overwritten,
	  .propose = propose_overwritten },
	{ "file-gone", STAGE_FILES, ANSWER_FAILS, FACTS_LOADER, TRAIT_FILE_IS_GONE, BY_PACKAGE,
	  .in_environment = find_gone_file, .say = say_gone_file, .propose = propose_gone_file },
	{ "library-clash", STAGE_VERSIONS, ANSWER_LIMITED, FACTS_LINKS,
	  .in_environment = find_library_clash, .say = say_library_clash,
	  .propose = propose_library_clash },
	{ "no-record", STAGE_UNREAD, ANSWER_UNKNOWN, .traits = TRAIT_UNREAD, .grouping = ALL_AS_ONE,
	  .in_environment = find_unread_pins, .say = say_no_record },
};

FAMILY(file_family, kinds);
