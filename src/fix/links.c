/* The fixes for faults of the links and of the disk that follow from an environment's own metadata.
 */
#include "fix/command.h"
#include "fix/kinds.h"
#include "model/package_version.h"
#include "model/supplier.h"

static struct installer installer_of(const struct fixer *fixer, const struct package *like)
{
	return (struct installer){ fixer->cause->fault->environment, like };
}

static void add_install(const struct fixer *fixer, const struct package *like,
			const name_list *specifications)
{
	SCOPED(text_deinit) struct text subject = { 0 };

	vec_each(specification, specifications)
		text_join(&subject, " and ", "%s", *specification);
	add_fix(fixer,
		(struct fix){ FIX_INSTALL, .subject = arena_string(fixer->arena, subject.data),
			      .command = command_install(installer_of(fixer, like), INSTALL_PLAIN,
							 specifications, fixer->arena) });
}

static void add_install_of(const struct fixer *fixer, const struct package *like,
			   const char *specification)
{
	add_install(fixer, like, &(name_list){ &specification, 1 });
}

static const char *command_again(const struct fixer *fixer, const struct package *package)
{
	const char *release = specification_of_release(package, fixer->arena);

	/* No index that the installer knows by itself has a local version, such as 2.5.1+cu124. */
	if (package->version && strchr(package->version, '+'))
		return NULL;
	return command_install(installer_of(fixer, package), INSTALL_AGAIN,
			       &(name_list){ &release, 1 }, fixer->arena);
}

static void add_again(const struct fixer *fixer, const struct package *package)
{
	add_fix(fixer, (struct fix){ FIX_REINSTALL, .subject = package->name,
				     .command = command_again(fixer, package) });
}

/* Of cuda-toolkit's many extras, only the one for this library. */
static const char *specification_of(const struct fault *fault, struct arena *arena)
{
	struct requirement requirement = requirement_parse(fault->requirement);
	const struct nvidia_library *library = library_name_parse(fault->need).library;
	bool needs_space =
		fault->required_by->format == PACKAGE_CONDA && requirement.versions.text[0];

	if (!library || !requirement.extras.text[0])
		return arena_printf(arena, "%s%s%s", requirement.name.text, needs_space ? " " : "",
				    requirement.versions.text);

	struct label extra = library_short_name(library);

	if (!requirement_has_extra(&requirement, extra.text) && library->wheel)
		extra = label_printf("%s", library->wheel);
	return arena_printf(arena, "%s[%s]%s", requirement.name.text, extra.text,
			    requirement.versions.text);
}

/* The package, if it is there in a version that meets the requirement, so that an installer would
 * do nothing. */
static const struct package *package_that_meets(const struct fault *fault)
{
	struct requirement requirement = requirement_parse(fault->requirement);
	const struct package *package =
		environment_package(fault->environment, requirement.name.text);

	return package && package->version && !requirement.extras.text[0] &&
			       package_version_is_in(package->version, requirement.versions.text) ?
		       package :
		       NULL;
}

/* No package says where it should come from. */
static void add_install_on_machine(const struct fixer *fixer, struct library_name need)
{
	unsigned cuda = library_cuda_major(&need);

	if (!need.library || !need.major || need.is_vendored || need.library->role == ROLE_DRIVER)
		return;
	add_fix(fixer,
		(struct fix){ FIX_INSTALL,
			      .subject =
				      cuda ? arena_printf(fixer->arena,
							  "the toolkit of CUDA %u on the machine",
							  cuda) :
					     arena_printf(fixer->arena, "%s %u on the machine",
							  need.library->title, need.major) });
}

/* One command brings all that the cause's files miss. */
void fix_library_missing(const struct fixer *fixer)
{
	const struct fault *first = fixer->cause->fault;
	const struct package *like = NULL;
	SCOPED(vec_deinit) name_list wanted = { 0 };

	if (first->other_package || (first->requirement && package_that_meets(first))) {
		add_again(fixer,
			  first->other_package ? first->other_package : package_that_meets(first));
		return;
	}
	vec_each(fault, &fixer->cause->faults) {
		const char *specification =
			fault->requirement ? specification_of(fault, fixer->arena) : NULL;

		if (specification && name_index(wanted.at, wanted.count, specification) < 0) {
			*vec_push(&wanted) = specification;
			like = fault->required_by;
		}
	}
	if (like)
		add_install(fixer, like, &wanted);
	else if (first->weight >= ANSWER_LIMITED)
		add_install_on_machine(fixer, library_name_parse(first->need));
}

void fix_out_of_reach(const struct fixer *fixer)
{
	const struct fault *first = fixer->cause->fault;
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(text_deinit) struct text folders = { 0 };

	if (first->other_package)
		add_fix(fixer,
			(struct fix){ FIX_IMPORT_FIRST, .subject = first->other_package->name,
				      .is_tried = true });
	if (first->environment->is_assembled || first->environment->kind == ENVIRONMENT_PACKAGE)
		return;
	vec_each(fault, &fixer->cause->faults) {
		const char *folder = folder_as_typed(fault->supplier, fixer->arena);

		if (index_add_text(&seen, folder, NULL))
			text_join(&folders, ":", "%s", folder);
	}
	add_fix(fixer,
		(struct fix){ FIX_ADD_TO_PATH, .subject = arena_string(fixer->arena, folders.data),
			      .command = first->subject->format == FORMAT_PE ?
						 NULL :
						 command_add_to_path(text_string(&folders),
								     fixer->arena) });
}

void fix_stub_library(const struct fixer *fixer)
{
	add_fix(fixer, (struct fix){ FIX_LEAVE_OFF_PATH,
				     .subject = folder_as_typed(fixer->cause->fault->supplier,
								fixer->arena) });
}

static void add_newer(const struct fixer *fixer, const struct file *supplier)
{
	const struct nvidia_library *library = file_library_name(supplier).library;
	const struct package *owner = supplier->owner;

	if (owner && owner->name && owner->version && owner->format != PACKAGE_DEB)
		add_install_of(fixer, owner,
			       arena_printf(fixer->arena,
					    owner->format == PACKAGE_CONDA ? "%s >%s" : "%s>%s",
					    owner->name, owner->version));
	else
		add_fix(fixer,
			(struct fix){ FIX_INSTALL, .subject = arena_printf(
							   fixer->arena, "a newer %s",
							   library ? library->title :
								     fixer->cause->fault->need) });
}

void fix_symbol_missing(const struct fixer *fixer)
{
	const struct fault *fault = fixer->cause->fault;
	const struct unresolved *unresolved = fault->unresolved;
	bool is_on_path =
		!unresolved->rival_lacks && unresolved->supplier->found_by == FOUND_IN_LIBRARY_PATH;

	if (is_on_path)
		add_fix(fixer,
			(struct fix){ FIX_LEAVE_OFF_PATH,
				      .subject = folder_as_typed(fault->supplier, fixer->arena) });
	if (is_on_path && (unresolved->rival || !fault->requirement))
		return;
	if (unresolved->rival && !unresolved->rival_lacks &&
	    unresolved->supplier->found_by == FOUND_IN_SYSTEM &&
	    !fault->environment->is_assembled) {
		const char *folder = folder_as_typed(unresolved->rival, fixer->arena);

		add_fix(fixer,
			(struct fix){ FIX_ADD_TO_PATH, .subject = folder,
				      .command = command_add_to_path(folder, fixer->arena) });
	} else if (fault->supplier->overwritten_owner) {
		add_again(fixer, fault->supplier->overwritten_owner);
	} else if (fault->requirement && !package_that_meets(fault)) {
		add_install_of(fixer, fault->required_by, specification_of(fault, fixer->arena));
	} else {
		add_newer(fixer, fault->supplier);
	}
}

void fix_torch_mismatch(const struct fixer *fixer)
{
	const struct fault *fault = fixer->cause->fault;
	const struct package *torch = fault->supplier->owner;

	add_fix(fixer, (struct fix){ FIX_BUILD_FOR_TORCH, .subject = torch ? torch->version : NULL,
				     .is_for_builder = is_builders(fault->file) });
}

void fix_library_major(const struct fixer *fixer)
{
	const struct fault *fault = fixer->cause->fault;
	struct library_name there = file_library_name(fault->supplier);
	unsigned cuda = library_cuda_major(&there);

	if (cuda)
		add_fix(fixer, (struct fix){ FIX_BUILD_FOR_DRIVER, VERSION(cuda, 0),
					     release_at_most(VERSION(cuda, 99))->cuda,
					     .is_for_builder = is_builders(fault->file) });
	else
		add_fix(fixer,
			(struct fix){ FIX_BUILD_FOR_LIBRARY,
				      .subject = arena_printf(fixer->arena, "%s %u",
							      there.library->title, there.major),
				      .is_for_builder = is_builders(fault->file) });
}

/* Uninstalling either deletes the files of both, so the other must be installed again. */
static void add_keeping(const struct fixer *fixer, const struct package *kept,
			const struct package *dropped)
{
	const char *name = dropped->name;
	const char *uninstall = command_uninstall(installer_of(fixer, dropped),
						  &(name_list){ &name, 1 }, fixer->arena);

	add_fix(fixer, (struct fix){ FIX_REINSTALL, .subject = kept->name, .dropped = name,
				     .command = command_then(uninstall, command_again(fixer, kept),
							     fixer->arena) });
}

void fix_overwritten(const struct fixer *fixer)
{
	add_keeping(fixer, fixer->cause->fault->package, fixer->cause->fault->other_package);
}

/* The one that another package requires stays. */
void fix_library_clash(const struct fixer *fixer)
{
	const struct fault *fault = fixer->cause->fault;
	bool wants_first = environment_requires(fault->environment, fault->package),
	     wants_second = environment_requires(fault->environment, fault->other_package);

	if (wants_first != wants_second)
		add_keeping(fixer, wants_first ? fault->package : fault->other_package,
			    wants_first ? fault->other_package : fault->package);
	else
		add_fix(fixer, (struct fix){ FIX_REINSTALL });
}

void fix_gone_file(const struct fixer *fixer)
{
	add_again(fixer, fixer->cause->fault->package);
}

void fix_executable_stack(const struct fixer *fixer)
{
	add_fix(fixer, (struct fix){ FIX_BUILD_WITHOUT_EXECUTABLE_STACK,
				     .is_for_builder = is_builders(fixer->cause->fault->file) });
}

void fix_processor_only(const struct fixer *fixer)
{
	add_fix(fixer,
		(struct fix){ FIX_BUILD_WITH_CUDA, .subject = fixer->cause->fault->package->name });
	if (fixer->cause->target)
		fix_by_makers_build(fixer);
}

void fix_old_cudnn(const struct fixer *fixer)
{
	const struct fault *fault = fixer->cause->fault;

	add_install_of(fixer, fault->required_by, specification_of(fault, fixer->arena));
}
