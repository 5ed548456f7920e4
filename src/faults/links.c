/* A library that the dynamic loader does not find. What an unknown system could mend is only a
 * condition. */
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "base/path.h"
#include "faults/link_words.h"
#include "model/package_version.h"
#include "model/supplier.h"

#define LONGEST_SYMBOL 46
#define LONGEST_SIGNATURE 60

/* What the want of a library weighs, by what the system could supply. */
static enum answer_kind weight_of_want(const struct broken_link *broken)
{
	const struct environment *environment = environment_of(broken);
	struct library_name name = library_name_parse(broken->link->need);
	bool is_whole = environment->kind == ENVIRONMENT_PYTHON && !environment->is_partial;

	/* A name with auditwheel's hash is on no system. */
	if (name.is_vendored && (is_whole || environment->kind == ENVIRONMENT_PACKAGE))
		return ANSWER_FAILS;
	/* A torch that has not been read is told of already. */
	if (environment->has_unread && library_is_torch(broken->link->need) &&
	    (environment_package(environment, "torch") ||
	     environment_package(environment, "pytorch")))
		return WEIGHT_NOTE;
	if (broken->from->system == SYSTEM_UNKNOWN || environment->has_unread)
		return WEIGHT_CONDITION;
	return broken->from->system == SYSTEM_ROOT || name.library ||
			       library_is_torch(broken->link->need) ?
		       ANSWER_FAILS :
		       WEIGHT_NOTE;
}

static bool find_library_out_of_reach(const struct broken_link *broken, struct fault *fault)
{
	if (!is_missing(broken) || !broken->link->out_of_reach)
		return false;
	fault->supplier = broken->link->out_of_reach;
	fault->other_package = broken->link->loaded_by;
	fault->weight = weight_of_want(broken);
	if (fault->other_package)
		fault->weight = MIN(fault->weight, ANSWER_LIMITED);
	/* A plug-in's program, which nothing here names, may have loaded it. */
	if (fault->weight > WEIGHT_CONDITION &&
	    environment_of(broken)->kind == ENVIRONMENT_FOLDER &&
	    !broken->from->root->file->links.is_program)
		fault->weight = WEIGHT_NOTE;
	return true;
}

/* Whoever imports the other package first never meets this one. */
static enum stage stage_of_out_of_reach(const struct fault *fault)
{
	return fault->other_package ? STAGE_IMPORT_ORDER : STAGE_LIBRARIES;
}

static void say_out_of_reach(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	add_link_lead(explainer);
	text_printf(explainer->text,
		    add_needs(explainer) ? ". They are installed" : ". It is installed");
	bool has_one_owner = fault->supplier->owner;
	vec_each(other, &explainer->cause->faults)
		has_one_owner &= other->supplier->owner == fault->supplier->owner;
	if (has_one_owner)
		text_printf(explainer->text, " (%s)", name_of_package(fault->supplier->owner).text);
	text_printf(explainer->text, ", but not where the loader looks.");
	if (fault->other_package)
		text_printf(explainer->text, " That does no harm once %s has been imported.",
			    name_of_package(fault->other_package).text);
	add_other_packages(explainer);
	set_not_found(explainer);
}

static void propose_out_of_reach(const struct proposer *proposer)
{
	const struct fault *first = proposer->fault;
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(text_deinit) struct text folders = { 0 };
	SCOPED(vec_deinit) edit_list edits = { 0 };

	if (first->other_package)
		propose(proposer,
			(struct fix){ FIX_IMPORT_FIRST, .subject = first->other_package->name,
				      .edits = EDITS({ EDIT_IMPORT_FIRST,
						       .package = first->other_package }) });
	if (first->environment->is_assembled || first->environment->kind == ENVIRONMENT_PACKAGE)
		return;
	vec_each(fault, &proposer->cause->faults) {
		const char *folder = folder_as_typed(fault->supplier, proposer->arena);

		if (!index_add_text(&seen, folder, NULL))
			continue;
		text_join(&folders, ":", "%s", folder);
		if (first->subject->format != FORMAT_PE)
			*vec_push(&edits) = (struct edit){ EDIT_ADD_FOLDER, folder };
	}
	propose(proposer, (struct fix){ FIX_ADD_TO_PATH,
					.subject = arena_string(proposer->arena, folders.data),
					.edits = edits });
}

/* The installer was to bring it, and has brought the package's other libraries. */
static bool should_be_installed(const struct broken_link *broken, const struct library_name *need)
{
	const struct environment *environment = environment_of(broken);
	const struct package *owner = broken->file->file->owner;

	return need->library && !broken->link->is_opened_later && !environment->has_unread &&
	       environment->kind == ENVIRONMENT_PYTHON &&
	       package_requires_library(owner, need, &environment->platform) &&
	       suppliers_meet_some_requirement(broken->suppliers, owner);
}

static bool find_library_major(const struct broken_link *broken, struct fault *fault)
{
	struct library_name need = library_name_parse(is_missing(broken) ? fault->need : "");

	fault->supplier = suppliers_other_major(broken->suppliers, &need, fault->subject);
	if (!fault->supplier || environment_of(broken)->has_unread ||
	    should_be_installed(broken, &need))
		return false;
	fault->weight = MAX(weight_of_want(broken), ANSWER_LIMITED);
	return true;
}

static void say_library_major(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct library_name need = library_name_parse(fault->need),
			    there = file_library_name(fault->supplier);
	bool goes_by_cuda = library_cuda_major(&need) && library_cuda_major(&there);
	const char *what = goes_by_cuda ? "CUDA" : need.library->title;

	text_printf(explainer->text, "%s was built for %s %u; this environment has %s %u.",
		    name_of_owner(explainer->naming, fault->file->file).text, what,
		    goes_by_cuda ? library_cuda_major(&need) : need.major, what,
		    goes_by_cuda ? library_cuda_major(&there) : there.major);
	text_printf(explainer->text, " %s needs %s, and there is only %s.",
		    name_of_subject(explainer, "It").text, fault->need,
		    name_with_owner(explainer->naming, fault->supplier).text);
	if (fault->link->from->system == SYSTEM_UNKNOWN)
		text_printf(explainer->text, " Unless the system supplies it, its GPU code fails.");
	add_other_packages(explainer);
	set_not_found(explainer);
}

static void propose_library_major(const struct proposer *proposer)
{
	const struct fault *fault = proposer->cause->fault;
	struct library_name there = file_library_name(fault->supplier);
	unsigned cuda = library_cuda_major(&there);

	if (cuda)
		propose(proposer, (struct fix){ FIX_BUILD_FOR_DRIVER, VERSION(cuda, 0),
						release_at_most(VERSION(cuda, 99))->cuda,
						.is_for_builder = is_builders(fault->file) });
	else
		propose(proposer,
			(struct fix){ FIX_BUILD_FOR_LIBRARY,
				      .subject = arena_printf(proposer->arena, "%s %u",
							      there.library->title, there.major),
				      .is_for_builder = is_builders(fault->file) });
}

/* A package file has not been installed yet, and its installer would add what it requires. */
static bool is_left_to_installer(const struct broken_link *broken, const struct library_name *need)
{
	const struct file *file = broken->file->file;

	return environment_of(broken)->kind == ENVIRONMENT_PACKAGE && !need->is_vendored &&
	       (!need->library || package_requires_library(file->owner, need, NULL) ||
		(file_needs_torch(file) && !broken->suppliers->torch));
}

static bool find_library_missing(const struct broken_link *broken, struct fault *fault)
{
	if (!is_missing(broken))
		return false;

	struct library_name need = library_name_parse(fault->need);
	fault->supplier = suppliers_other_major(broken->suppliers, &need, fault->subject);
	fault->other_package = suppliers_that_lost(broken->suppliers, fault->need);
	find_requirement(broken, fault);
	if (is_left_to_installer(broken, &need))
		fault->weight = WEIGHT_NOTE;
	else if (!fault->other_package && !should_be_installed(broken, &need))
		fault->weight = weight_of_want(broken);
	return true;
}

static void say_library_missing(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	const char *place = "in this environment";

	if (fault->link->from->system == SYSTEM_ROOT)
		place = fault->environment->space.rootfs ?
				"anywhere that the loader looks in this image" :
				"in this environment, nor on the system";
	add_link_lead(explainer);
	text_printf(explainer->text, ", which %s not %s.", add_needs(explainer) ? "are" : "is",
		    place);
	if (fault->other_package)
		text_printf(explainer->text, " %s installed it, but it is gone.",
			    name_of_package(fault->other_package).text);
	else if (fault->supplier)
		text_printf(explainer->text, " There is only %s.",
			    name_with_owner(explainer->naming, fault->supplier).text);
	add_other_packages(explainer);
	set_not_found(explainer);
}

/* No package says where it should come from. */
static void add_install_on_machine(const struct proposer *proposer, struct library_name need)
{
	unsigned cuda = library_cuda_major(&need);

	if (!need.library || !need.major || need.is_vendored || need.library->role == ROLE_DRIVER)
		return;
	propose(proposer,
		(struct fix){ FIX_INSTALL,
			      .subject =
				      cuda ? arena_printf(proposer->arena,
							  "the toolkit of CUDA %u on the machine",
							  cuda) :
					     arena_printf(proposer->arena, "%s %u on the machine",
							  need.library->title, need.major) });
}

/* One command brings all that the cause's files miss. */
static void propose_library_missing(const struct proposer *proposer)
{
	const struct fault *first = proposer->fault;
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(vec_deinit) edit_list edits = { 0 };

	/* NVIDIA's wheels have no libnccl.so, or any other name that is meant for the linker. */
	if (!first->other_package && first->requirement && ends_with(first->need, ".so") &&
	    library_name_parse(first->need).library)
		return;
	if (first->other_package || (first->requirement && package_that_meets(first))) {
		propose_reinstalling(proposer, first->other_package ? first->other_package :
								      package_that_meets(first));
		return;
	}
	vec_each(fault, &proposer->cause->faults)
		if (fault->requirement &&
		    index_add_text(&seen, edit_for_requirement(fault, proposer->arena).text, NULL))
			*vec_push(&edits) = edit_for_requirement(fault, proposer->arena);
	if (edits.count)
		propose_installing(proposer, &edits);
	else if (first->weight >= ANSWER_LIMITED)
		add_install_on_machine(proposer, library_name_parse(first->need));
}

static const char *torch_requirement(const struct package *package, const struct platform *platform)
{
	for (size_t i = 0; package && i < package->claims.count; i++) {
		const struct claim *claim = &package->claims.at[i];
		struct requirement requirement = *claim->requirement;

		if (claim->kind == CLAIM_REQUIRES && requirement.versions.text[0] &&
		    (same_text(requirement.name.text, "torch") ||
		     same_text(requirement.name.text, "pytorch")) &&
		    requirement_holds(&requirement, platform) == TRUTH_YES)
			return claim->text;
	}
	return NULL;
}

static bool abi_differs(const struct broken_link *broken)
{
	const struct links *own = &broken->from->file->links;
	bool has_old = false, has_new = false;

	vec_each(link, &broken->from->links) {
		has_old |= link->supplier &&
			   links_export(&link->supplier->file->links, TORCH_CHECK_FAIL_OLD_ABI);
		has_new |= link->supplier &&
			   links_export(&link->supplier->file->links, TORCH_CHECK_FAIL_CXX11_ABI);
	}
	return (links_import(own, TORCH_CHECK_FAIL_OLD_ABI) && has_new && !has_old) ||
	       (links_import(own, TORCH_CHECK_FAIL_CXX11_ABI) && has_old && !has_new);
}

/* The torch that is here lacks a name, or a whole library, as its builds without CUDA do. */
static bool find_torch_mismatch(const struct broken_link *broken, struct fault *fault)
{
	const struct file *torch = broken->suppliers->torch;

	if (broken->unresolved && broken->unresolved->family == family_of_torch)
		fault->supplier = broken->unresolved->supplier->file;
	else if (is_missing(broken) && !broken->link->out_of_reach &&
		 library_is_torch(fault->need) && torch && torch->owner &&
		 torch->owner != fault->subject->owner && !environment_of(broken)->is_partial &&
		 !suppliers_that_lost(broken->suppliers, fault->need))
		fault->supplier = torch;
	else
		return false;
	fault->abi_differs = abi_differs(broken);
	fault->requirement =
		torch_requirement(fault->subject->owner, &environment_of(broken)->platform);
	fault->required_by = fault->subject->owner;
	return true;
}

/* The loader checks versions before it binds any symbol. */
static void set_unresolved(const struct explainer *explainer)
{
	const struct unresolved *unresolved = explainer->fault->unresolved;
	struct arena *arena = &explainer->ret->arena;

	if (unresolved->version)
		explainer->ret->error =
			arena_printf(arena, "version `%s' not found", unresolved->version);
	else
		explainer->ret->error =
			arena_printf(arena, "undefined symbol: %s",
				     explainer->naming->is_verbose ?
					     unresolved->symbol :
					     words_head(unresolved->symbol, LONGEST_SYMBOL).text);
}

static void add_torchs_names(const struct explainer *explainer)
{
	const struct unresolved *unresolved = explainer->fault->unresolved;
	bool is_verbose = explainer->naming->is_verbose;
	AUTO(free) char *name =
		is_verbose ? demangle(unresolved->symbol) : demangle_template(unresolved->symbol);

	text_printf(explainer->text, "%s",
		    is_verbose ? name : words_head(name, LONGEST_SIGNATURE).text);
	if (unresolved->symbol_count > 1)
		text_printf(explainer->text, " and %s",
			    words_counted(unresolved->symbol_count - 1, "more name").text);
}

static void say_torch_mismatch(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct text *text = explainer->text;

	text_printf(text, "%s was built for another torch than %s. %s needs ",
		    name_of_owner(explainer->naming, fault->file->file).text,
		    fault->supplier->owner ? name_of_package(fault->supplier->owner).text :
					     "the one that is here",
		    name_of_subject(explainer, "It").text);
	if (fault->unresolved)
		add_torchs_names(explainer);
	else
		text_printf(text, "%s", fault->need);
	text_printf(text, ", which this torch lacks.");
	if (fault->abi_differs)
		text_printf(
			text,
			" The two were built with different C++ ABI flags (_GLIBCXX_USE_CXX11_ABI).");
	if (fault->requirement)
		text_printf(text, " Its metadata asks for %s.",
			    words_requirement(fault->requirement).text);
	add_other_packages(explainer);
	(fault->unresolved ? set_unresolved : set_not_found)(explainer);
}

static void propose_torch_mismatch(const struct proposer *proposer)
{
	const struct fault *fault = proposer->cause->fault;
	const struct package *torch = fault->supplier->owner;

	propose(proposer,
		(struct fix){ FIX_BUILD_FOR_TORCH, .subject = torch ? torch->version : NULL,
			      .is_for_builder = is_builders(fault->file) });
}

static bool find_symbol_missing(const struct broken_link *broken, struct fault *fault)
{
	const struct unresolved *unresolved = broken->unresolved;

	if (!unresolved)
		return false;
	if (unresolved->supplier == broken->from) {
		fault->supplier = fault->subject;
		return true;
	}
	fault->supplier = unresolved->rival_lacks ? unresolved->rival : unresolved->supplier->file;
	if (!fault->need)
		fault->need = base_name(fault->supplier->path);
	if (unresolved->waits_for_call || unresolved->rival_may_come_first)
		fault->weight = ANSWER_LIMITED;
	find_requirement(broken, fault);
	return true;
}

static void say_symbol_missing(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	const struct unresolved *unresolved = fault->unresolved;
	const struct naming *naming = explainer->naming;
	bool is_on_path =
		unresolved->supplier->found_by == FOUND_IN_LIBRARY_PATH && !unresolved->rival_lacks;
	struct text *text = explainer->text;

	add_link_lead(explainer);
	if (unresolved->version)
		text_printf(text, " needs version %s, which ",
			    words_head(unresolved->version, LONGEST_SYMBOL).text);
	else
		text_printf(text, " needs %s that ",
			    unresolved->symbol_count > 1 ?
				    words_counted(unresolved->symbol_count, "function").text :
				    "a function");
	if (fault->supplier == fault->subject)
		text_printf(text, "no library here has.");
	else
		text_printf(text, "%s lacks.", name_with_owner(naming, fault->supplier).text);
	if (unresolved->supplier->found_by == FOUND_IN_PRELOADS)
		text_printf(text, " LD_PRELOAD makes the loader take that file.");
	if (is_on_path || (unresolved->rival && !unresolved->rival_lacks))
		text_printf(text, is_on_path ? " LD_LIBRARY_PATH makes the loader take that file" :
					       " The loader takes that file");
	if (unresolved->rival && !unresolved->rival_lacks)
		text_printf(text, " in place of %s.",
			    name_with_owner(naming, unresolved->rival).text);
	else if (is_on_path)
		text_printf(text, ".");
	if (unresolved->rival_may_come_first)
		text_printf(
			text,
			" The package's own code may open another copy first; the files do not tell.");
	if (unresolved->waits_for_call)
		text_printf(text, " The program starts, and stops where it calls one.");
	if (fault->supplier->overwritten_owner)
		text_printf(text, " That package has overwritten the file of %s.",
			    name_of_package(fault->supplier->overwritten_owner).text);
	else if (fault->requirement && !unresolved->rival)
		text_printf(text, " %s asks for %s.", name_of_package(fault->required_by).text,
			    words_requirement(fault->requirement).text);
	add_other_packages(explainer);
	set_unresolved(explainer);
}

static void add_newer(const struct proposer *proposer, const struct file *supplier)
{
	const struct nvidia_library *library = file_library_name(supplier).library;
	const struct package *owner = supplier->owner;

	/* Only of NVIDIA's libraries is it known that a later release keeps each function. */
	if (library && owner && owner->name && owner->version && owner->format != PACKAGE_DEB)
		propose_installing(
			proposer,
			&(edit_list)EDITS(
				{ EDIT_INSTALL,
				  arena_printf(proposer->arena,
					       owner->format == PACKAGE_CONDA ? "%s >%s" : "%s>%s",
					       owner->name, owner->version),
				  owner }));
	else
		propose(proposer,
			(struct fix){ FIX_INSTALL,
				      .subject = arena_printf(proposer->arena, "a newer %s",
							      library ? library->title :
									proposer->fault->need) });
}

static void propose_symbol_missing(const struct proposer *proposer)
{
	const struct fault *fault = proposer->fault;
	const struct unresolved *unresolved = fault->unresolved;
	bool is_on_path =
		!unresolved->rival_lacks && unresolved->supplier->found_by == FOUND_IN_LIBRARY_PATH;
	AUTO(free) char *own_folder = path_folder(fault->supplier->path);

	if (unresolved->supplier->found_by == FOUND_IN_PRELOADS) {
		propose(proposer,
			(struct fix){ FIX_UNSET, .subject = variable_names[VARIABLE_PRELOAD] });
		return;
	}
	if (fault->supplier == fault->subject) {
		propose(proposer, (struct fix){ FIX_BUILD_FOR_LIBRARY,
						.subject = "the libraries that are here",
						.is_for_builder = is_builders(fault->file) });
		return;
	}
	if (is_on_path)
		propose(proposer,
			(struct fix){
				FIX_LEAVE_OFF_PATH,
				.subject = folder_as_typed(fault->supplier, proposer->arena),
				.edits = EDITS({ EDIT_DROP_FOLDER,
						 arena_string(proposer->arena, own_folder) }) });
	if (is_on_path && (unresolved->rival || !fault->requirement))
		return;
	if (unresolved->rival && !unresolved->rival_lacks &&
	    unresolved->supplier->found_by == FOUND_IN_SYSTEM &&
	    !fault->environment->is_assembled) {
		const char *folder = folder_as_typed(unresolved->rival, proposer->arena);

		propose(proposer, (struct fix){ FIX_ADD_TO_PATH, .subject = folder,
						.edits = EDITS({ EDIT_ADD_FOLDER, folder }) });
	} else if (fault->supplier->overwritten_owner) {
		propose_reinstalling(proposer, fault->supplier->overwritten_owner);
	} else if (fault->requirement && !package_that_meets(fault)) {
		propose_installing(proposer,
				   &(edit_list)EDITS(edit_for_requirement(fault, proposer->arena)));
	} else {
		add_newer(proposer, fault->supplier);
	}
}

/* From here on, dlopen() refuses a library that asks for an executable stack. */
#define GLIBC_WITHOUT_EXECUTABLE_STACK "GLIBC_2.41"

/* NULL unless the system's C library was found. */
static const struct file *c_library_of(const struct loaded_file *loaded)
{
	for (; loaded; loaded = loaded->loader)
		vec_each(link, &loaded->links)
			if (link->supplier && same_text(link->need, "libc.so.6"))
				return link->supplier->file;
	return NULL;
}

/* A program may have such a stack from its start, but Python has none. */
static bool find_executable_stack(const struct broken_link *broken, struct fault *fault)
{
	const struct loaded_file *from = broken->from;

	if (broken->link || broken->unresolved || !from->file->links.needs_executable_stack ||
	    from->root->file->links.is_program)
		return false;
	if (from->system == SYSTEM_UNKNOWN && !c_library_of(from)) {
		fault->weight = WEIGHT_CONDITION;
		return true;
	}
	fault->supplier = c_library_of(from);
	for (size_t i = 0; fault->supplier && i < fault->supplier->links.versions.count; i++) {
		const char *version = fault->supplier->links.versions.at[i];

		if (starts_with(version, "GLIBC_2.") &&
		    strverscmp(version, GLIBC_WITHOUT_EXECUTABLE_STACK) >= 0)
			return true;
	}
	return false;
}

static void say_executable_stack(const struct explainer *explainer)
{
	add_link_lead(explainer);
	text_printf(explainer->text,
		    " asks for an executable stack, which glibc refuses from 2.41 on.");
	add_other_packages(explainer);
	explainer->ret->error = "cannot enable executable stack as shared object requires";
}

static void propose_executable_stack(const struct proposer *proposer)
{
	propose(proposer,
		(struct fix){ FIX_BUILD_WITHOUT_EXECUTABLE_STACK,
			      .is_for_builder = is_builders(proposer->cause->fault->file) });
}

/* Where the system is known, its C library is judged as any other supplier. */
static bool find_old_glibc(const struct broken_link *broken, struct fault *fault)
{
	const char *newest = USUAL_GLIBC;

	if (broken->link || broken->unresolved || broken->from->system != SYSTEM_UNKNOWN ||
	    c_library_of(broken->from))
		return false;
	vec_each(need, &broken->from->file->links.version_needs)
		if (starts_with(need->version, "GLIBC_2.") && strverscmp(need->version, newest) > 0)
			fault->text = newest = need->version;
	return fault->text;
}

static void say_old_glibc(const struct explainer *explainer)
{
	add_link_lead(explainer);
	text_printf(explainer->text, " needs glibc %s or newer.",
		    explainer->fault->text + strlen("GLIBC_"));
	explainer->ret->error = arena_printf(&explainer->ret->arena, "version `%s' not found",
					     explainer->fault->text);
}

/* TensorFlow and torch refuse a cuDNN of an older minor than they were built with, which their
 * metadata names. */
static bool find_old_cudnn(const struct broken_link *broken, struct fault *fault)
{
	const struct file *cudnn = broken->from->file;
	struct library_name name = file_library_name(cudnn);

	if (broken->link || broken->unresolved || !same_text(name.stem.text, "cudnn") ||
	    !cudnn->owner || !supplier_is_named(name.library, cudnn->owner->name))
		return false;
	fault->requirement = package_requires_library(fault->package, &name, NULL);
	if (!fault->requirement)
		return false;

	unsigned wanted = package_version_minor_release(
		specifiers_lower_bound(requirement_parse(fault->requirement).versions.text).text);
	unsigned there = package_version_minor_release(cudnn->owner->version);

	fault->required_by = fault->package;
	fault->supplier = cudnn;
	fault->subject = broken->file->file;
	fault->need = base_name(cudnn->path);
	return there && version_major(there) == version_major(wanted) && there < wanted;
}

static void say_old_cudnn(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(
		explainer->text,
		"%s was built for a newer cuDNN than %s, and refuses an older one. It asks for %s.",
		name_of_package(fault->package).text, name_of_package(fault->supplier->owner).text,
		words_requirement(fault->requirement).text);
}

static void propose_old_cudnn(const struct proposer *proposer)
{
	propose_installing(proposer, &(edit_list)EDITS(edit_for_requirement(proposer->fault,
									    proposer->arena)));
}

static const struct fault_kind kinds[] = {
	{ "torch-mismatch", STAGE_LIBRARIES, ANSWER_FAILS, FACTS_LINKS,
	  .in_link = find_torch_mismatch, .say = say_torch_mismatch,
	  .propose = propose_torch_mismatch },
	{ "library-out-of-reach", STAGE_LIBRARIES, ANSWER_FAILS, FACTS_LOADER,
	  TRAIT_OUT_OF_REACH | TRAIT_BUILDER_CAN_SPARE, .in_link = find_library_out_of_reach,
	  .stage_of = stage_of_out_of_reach, .say = say_out_of_reach,
	  .propose = propose_out_of_reach },
	{ "library-major", STAGE_LIBRARIES, ANSWER_FAILS, FACTS_LINKS,
	  .in_link = find_library_major, .say = say_library_major,
	  .propose = propose_library_major },
	{ "library-missing", STAGE_LIBRARIES, ANSWER_FAILS, FACTS_LINKS, TRAIT_LACKS_LIBRARY,
	  .in_link = find_library_missing, .say = say_library_missing,
	  .propose = propose_library_missing },
	{ "symbol-missing", STAGE_SYMBOLS, ANSWER_FAILS, FACTS_LINKS, .grouping = BY_SUPPLIER,
	  .in_link = find_symbol_missing, .say = say_symbol_missing,
	  .propose = propose_symbol_missing },
	{ "executable-stack", STAGE_SYMBOLS, ANSWER_FAILS, FACTS_LOADER, TRAIT_BUILDER_CAN_SPARE,
	  .in_link = find_executable_stack, .say = say_executable_stack,
	  .propose = propose_executable_stack },
	{ "old-glibc", STAGE_SYMBOLS, WEIGHT_CONDITION, FACTS_LOADER, .grouping = ALL_AS_ONE,
	  .in_link = find_old_glibc, .say = say_old_glibc },
	{ "old-cudnn", STAGE_VERSIONS, ANSWER_LIMITED, FACTS_LINKS, .in_link = find_old_cudnn,
	  .say = say_old_cudnn, .propose = propose_old_cudnn },
};

FAMILY(link_family, kinds);
