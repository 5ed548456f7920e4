/* What is on disk is not what was installed, is not the build that was meant, or was not read. */
#include <string.h>

#include "faults/kind.h"
#include "input/content.h"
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

/* Its only one; or of a package that is known for the GPU and now has no such code, the largest. */
static bool was_main_library(const struct stack *stack, const struct environment *environment,
			     const struct gone_file *gone)
{
	const struct package_role *role = role_of(stack, gone->package);
	uint64_t own = 0, largest_other = 0;
	size_t count = 0;

	vec_each(listed, &gone->package->files) {
		count += content_name_is_library(listed->path);
		if (same_text(listed->path, gone->path))
			own = listed->size;
		else
			largest_other = MAX(largest_other, listed->size);
	}
	/* One that is built on torch may do its work with torch's kernels. */
	if (package_requires(gone->package, "torch", &environment->platform))
		return false;
	return count == 1 || (own > largest_other && role && !role->uses_gpu &&
			      catalog_has_gpu_build(stack, gone->package));
}

/* By a file of its package that the import may reach, and that is not blamed for it already. */
static bool is_needed_within(const struct stack *stack, const struct gone_file *gone)
{
	bool is_needed = false;

	vec_each(item, &stack->files) {
		const struct stack_file *file = *item;
		const name_list *needs = &file->file->links.needs;

		if (file->file->owner != gone->package || file->file->links.is_program ||
		    name_index(needs->at, needs->count, base_name(gone->path)) < 0)
			continue;
		if (file->is_imported || file->is_vital)
			return false;
		is_needed |= file->certainty != CERTAINTY_GUARDED;
	}
	return is_needed;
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
	       (((!starts_with(name, "lib") || strstr(name, ".cpython-")) &&
		 ends_with(name, ".so")) ||
		is_needed_within(stack, gone)) &&
	       !strstr(gone->path, "/test") &&
	       package_certainty_of(gone->package, gone->path) != CERTAINTY_GUARDED;
}

/* People slim their images, so only what a package imports, or its main library, is missed by
 * itself. A library that a file needs is that file's fault. */
static void find_gone_file(const struct stack *stack, const struct link_graph *graph,
			   struct fault like, fault_list *ret)
{
	vec_each(gone, &graph->gone) {
		bool is_imported =
			graph->environment->facts & FACTS_IMPORTS &&
			certainty_of(stack, gone->package, gone->path) == CERTAINTY_ALWAYS;
		bool is_vital = is_imported || (was_main_library(stack, graph->environment, gone) &&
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
						     " That was its main library.");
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

/* "torch 2.9.0 and 14 more load; " */
static void add_what_loads(const struct explainer *explainer)
{
	const struct stack *stack = explainer->cause->stack;
	const struct package *leader = NULL;
	size_t count = 0;

	if (!explainer->answer || !explainer->answer->machine ||
	    explainer->answer->causes.count > 1)
		return;
	vec_each(package, &stack->packages) {
		const struct package *own = (*package)->package;

		if (!(*package)->counts || !own || own->is_unread)
			continue;
		leader = leader && (!supplier_is_nvidias(leader->name) ||
				    supplier_is_nvidias(own->name)) ?
				 leader :
				 own;
		count++;
	}
	if (count > 1)
		text_printf(explainer->text, "%s and %zu more load; ", name_of_package(leader).text,
			    count - 1);
	else if (count)
		text_printf(explainer->text, "%s loads; ", name_of_package(leader).text);
}

static void say_no_record(const struct explainer *explainer)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	size_t count = explainer->cause->faults.count;

	/* Those that people choose for the GPU come first. */
	for (int is_known = 1; is_known >= 0; is_known--)
		vec_each(fault, &explainer->cause->faults)
			if (catalog_has_gpu_build(explainer->cause->stack, fault->package) ==
			    is_known)
				*vec_push(&names) =
					arena_string(&arena, name_of_package(fault->package).text);
	add_what_loads(explainer);
	add_names(explainer->text, explainer->naming, &names, count, "package");
	text_printf(
		explainer->text,
		" %s not read: fatscan has no record of %s. With --fetch, the Python package downloads and reads %s.",
		count > 1 ? "were" : "was", count > 1 ? "those files" : "that file",
		count > 1 ? "them" : "it");
}

/* A compact record of torch lists only what the extensions of its own catalog would miss. */
static void find_unchecked_symbols(const struct stack *stack, const struct link_graph *graph,
				   struct fault like, fault_list *ret)
{
	const struct package *torch = environment_package(graph->environment, "torch");
	SCOPED(index_deinit) struct index owners = { 0 };

	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		like.package = file->owner;
		like.subject = file;
		like.other_package = torch;
		if (torch && torch->is_compact && !stack->options->is_hypothetical &&
		    (*item)->graph == graph && file->owner && !file->owner->is_compact &&
		    file_needs_torch(file) && file->links.imports.count &&
		    stack_file_is_asked(*item) &&
		    index_add(&owners, &file->owner, sizeof(void *), NULL))
			*vec_push(ret) = like;
	}
}

static void say_unchecked_symbols(const struct explainer *explainer)
{
	text_printf(
		explainer->text,
		"Whether %s has each function that %s needs is not known: its record is compact. With --fetch, the Python package reads it whole.",
		name_of_package(explainer->fault->other_package).text,
		name_of_package(explainer->fault->package).text);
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
	{ "symbols-not-read", STAGE_UNREAD, ANSWER_UNKNOWN, .grouping = BY_PACKAGE,
	  .in_environment = find_unchecked_symbols, .say = say_unchecked_symbols },
	{ "no-record", STAGE_UNREAD, ANSWER_UNKNOWN, .traits = TRAIT_UNREAD, .grouping = ALL_AS_ONE,
	  .in_environment = find_unread_pins, .say = say_no_record },
};

FAMILY(file_family, kinds);
