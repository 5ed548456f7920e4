#include "package/resolver.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "loader/install.h"
#include "model/package_version.h"
#include "model/supplier.h"
#include "package/torch.h"

#define MAX_STEPS 400
#define MAX_DEPTH_OF_EXTRAS 3

/* conda's packages for CUDA all depend on this one, which tells the toolkit's release. */
#define CUDA_VERSION "cuda-version"

struct plan plan_for(const struct catalog *catalog, const struct environment *base)
{
	return (struct plan){ catalog, base, base->platform };
}

struct plan plan_copy(const struct plan *plan)
{
	struct plan copy = *plan;

	vec_unshare(&copy.steps);
	vec_unshare(&copy.unknown);
	vec_unshare(&copy.added_folders);
	return copy;
}

void plan_deinit(struct plan *plan)
{
	vec_deinit(&plan->steps);
	vec_deinit(&plan->unknown);
	vec_deinit(&plan->added_folders);
}

const struct step *plan_step(const struct plan *plan, const char *name)
{
	vec_each(step, &plan->steps)
		if (names_are_alike(step->record->name, name))
			return step;
	return NULL;
}

static bool record_meets(const struct record *record, const struct requirement *requirement)
{
	return package_version_is_in(record->version, requirement->versions.text) &&
	       (record->package->format != PACKAGE_CONDA ||
		record_has_build(record, requirement->build.text));
}

static bool package_meets(const struct package *package, const struct requirement *requirement)
{
	return package->version &&
	       package_version_is_in(package->version, requirement->versions.text) &&
	       (!package->build || !requirement->build.text[0] ||
		!fnmatch(requirement->build.text, package->build, 0));
}

static bool binds(const struct plan *plan, const struct claim *claim)
{
	return claim->requirement->name.text[0] &&
	       requirement_holds_under(claim->requirement, &plan->platform, "");
}

static bool admits_steps(const struct plan *plan, const struct package *package)
{
	vec_each(claim, &package->claims) {
		const struct step *step = plan_step(plan, claim->requirement->name.text);

		if (step && binds(plan, claim) && !record_meets(step->record, claim->requirement))
			return false;
	}
	return true;
}

static bool steps_admit(const struct plan *plan, const struct record *record)
{
	vec_each(step, &plan->steps)
		vec_each(claim, &step->record->package->claims)
			if (names_are_alike(claim->requirement->name.text, record->name) &&
			    binds(plan, claim) && !record_meets(record, claim->requirement))
				return false;
	return true;
}

/* A solver keeps the toolkit's release where it can. */
static bool admits_toolkit(const struct plan *plan, const struct record *record)
{
	const struct package *toolkit = plan->platform.is_conda && !plan_step(plan, CUDA_VERSION) ?
						environment_package(plan->base, CUDA_VERSION) :
						NULL;

	vec_each(claim, &record->package->claims)
		if (toolkit && same_text(claim->requirement->name.text, CUDA_VERSION) &&
		    !package_meets(toolkit, claim->requirement))
			return false;
	return true;
}

static const struct record *pick(const struct plan *plan, const struct requirement *requirement)
{
	const char *name = requirement->name.text;
	bool takes_oldest = plan->takes_old_libraries &&
			    (supplier_is_nvidias(name) || same_text(name, CUDA_VERSION));
	const struct record *picked = NULL;

	for (const struct record *record = NULL;
	     (record = catalog_next(plan->catalog, name, requirement->versions.text,
				    &plan->platform, record));) {
		if (plan->platform.is_conda &&
		    !(record_meets(record, requirement) && admits_steps(plan, record->package)))
			continue;
		if (!picked || (admits_toolkit(plan, picked) == admits_toolkit(plan, record) ?
					takes_oldest :
					admits_toolkit(plan, record)))
			picked = record;
		if (!takes_oldest && admits_toolkit(plan, picked))
			break;
	}
	return picked;
}

const struct record *plan_pick(const struct plan *plan, const char *name, const char *specifiers)
{
	return pick(plan, &(struct requirement){ label_of(name, SIZE_MAX),
						 .versions = label_of(specifiers, SIZE_MAX) });
}

size_t plan_size(const struct plan *plan)
{
	size_t size = 0;

	vec_each(step, &plan->steps)
		size += step->is_chosen && step->replaced &&
			!supplier_is_nvidias(step->record->name);
	return size;
}

/* The package of that name once the plan is carried out; NULL if there is none. */
static const struct package *package_after(const struct plan *plan, const char *name)
{
	const struct step *step = plan_step(plan, name);

	return step ? step->record->package : environment_package(plan->base, name);
}

static void add_step(struct plan *plan, const struct record *record, bool is_named, bool is_chosen)
{
	*vec_push(&plan->steps) =
		(struct step){ record, environment_package(plan->base, record->name), NULL,
			       is_named, is_chosen };
}

/* Pins come before ranges, lest the newest of a range stand in the way of a pin. */
enum pass { PASS_PINS, PASS_RANGES };

struct requirer {
	struct plan *plan;
	enum pass pass;
	bool names_all; /* nothing in the command would bring them otherwise */
	unsigned depth; /* of extras that require extras */
};

static bool require_all(const struct requirer *requirer, const struct package *package,
			const char *extras);

static bool is_met(const struct plan *plan, const struct requirement *requirement)
{
	const struct step *step = plan_step(plan, requirement->name.text);
	const struct package *there = environment_package(plan->base, requirement->name.text);

	if (plan->only_adds)
		return step || there;
	return step ? record_meets(step->record, requirement) :
		      there && package_meets(there, requirement);
}

static void note_unknown(struct plan *plan, const struct requirement *requirement)
{
	vec_each(known, &plan->unknown)
		if (same_text((*known)->name.text, requirement->name.text))
			return;
	*vec_push(&plan->unknown) = requirement;
}

/* Of headers and bindings, any release that the installer picks will do. */
static bool release_matters(const struct plan *plan, const struct record *record)
{
	vec_each(file, &record->files)
		if (file_library_name(*file).library || (*file)->compiler_release)
			return true;
	return catalog_has_gpu_package(plan->catalog, record->name);
}

static bool bring(const struct requirer *requirer, const struct requirement *requirement)
{
	struct plan *plan = requirer->plan;
	const char *name = requirement->name.text;
	const struct record *record = plan_step(plan, name) ? NULL : pick(plan, requirement);

	if (!record && plan->only_adds)
		record = catalog_find_any_release(plan->catalog, name, false);
	if (!record && plan->only_adds)
		note_unknown(plan, requirement);
	/* What is not CUDA's own, and not a package that people choose, is the installer's own
	 * business. */
	if (!plan->only_adds && !supplier_is_nvidias(name) &&
	    !catalog_has_gpu_package(plan->catalog, name) && !same_text(name, CUDA_VERSION) &&
	    (!record || !name_is_of_toolkit(name)) &&
	    !(record && specifiers_pin(requirement->versions.text)))
		return true;
	if (!record)
		return plan->only_adds;
	/* Nobody wants their torch changed without a word. */
	bool is_chosen = requirer->names_all || record_is_torch(record);
	add_step(plan, record,
		 is_chosen || (plan->platform.is_conda ?
				       same_text(name, CUDA_VERSION) :
				       !starts_with(requirement->versions.text, "==") &&
					       !requirer->depth && release_matters(plan, record)),
		 is_chosen);
	return true;
}

static bool require(const struct requirer *requirer,
		    const struct requirement *requirement) // NOLINT(misc-no-recursion)
{
	struct requirer of_extras = *requirer;

	if (!is_met(requirer->plan, requirement)) {
		if (requirer->pass == PASS_PINS && !starts_with(requirement->versions.text, "==") &&
		    !same_text(requirement->name.text, CUDA_VERSION))
			return true;
		if (!bring(requirer, requirement))
			return false;
	}
	const struct package *there = package_after(requirer->plan, requirement->name.text);
	return !there || !requirement->extras.text[0] || ++of_extras.depth > MAX_DEPTH_OF_EXTRAS ||
	       require_all(&of_extras, there, requirement->extras.text);
}

static bool require_all(const struct requirer *requirer, const struct package *package,
			const char *extras) // NOLINT(misc-no-recursion)
{
	vec_each(claim, &package->claims)
		if (claim->kind == CLAIM_REQUIRES &&
		    requirement_holds_under(claim->requirement, &requirer->plan->platform,
					    extras) &&
		    (requirer->plan->steps.count > MAX_STEPS ||
		     !require(requirer, claim->requirement)))
			return false;
	return true;
}

static bool bring_requirements(struct plan *plan, size_t first)
{
	for (enum pass pass = PASS_PINS; pass <= PASS_RANGES; pass++)
		for (size_t i = first; i < plan->steps.count; i++)
			if (plan->steps.count > MAX_STEPS ||
			    !require_all(&(struct requirer){ plan, pass },
					 plan->steps.at[i].record->package, ""))
				return false;
	return true;
}

static bool bring_extras(struct plan *plan, const struct package *package, const char *extras)
{
	return !extras ||
	       (require_all(&(struct requirer){ plan, PASS_PINS, .depth = 1 }, package, extras) &&
		require_all(&(struct requirer){ plan, PASS_RANGES, .depth = 1 }, package, extras));
}

void plan_complete(struct plan *plan, const struct package *package, const char *extras)
{
	size_t first = plan->steps.count;

	require_all(&(struct requirer){ plan, PASS_PINS }, package, "");
	for (size_t i = first; i < plan->steps.count; i++)
		require_all(&(struct requirer){ plan, PASS_PINS },
			    plan->steps.at[i].record->package, "");
	require_all(&(struct requirer){ plan, PASS_RANGES }, package, "");
	bring_extras(plan, package, extras);
	bring_requirements(plan, first);
}

static bool is_torchs(const struct import *import)
{
	return !import->library &&
	       family_of_symbol(reader_of(import->symbol, strlen(import->symbol))) ==
		       family_of_torch;
}

static bool fits(const struct file *file, const struct record *torch)
{
	vec_each(import, &file->links.imports) {
		bool is_defined = !is_torchs(import);

		for (size_t i = 0; !is_defined && i < torch->files.count; i++)
			is_defined = links_define(&torch->files.at[i]->links, import);
		if (!is_defined)
			return false;
	}
	return true;
}

static bool record_fits(const struct record *record, const struct step *torch)
{
	vec_each(file, &record->files)
		if (torch && !fits(*file, torch->record))
			return false;
	return true;
}

/* A compact record of torch can speak only of the extensions that its catalog has. */
static bool is_known_to_fit(const struct plan *plan, const struct package *package,
			    const struct step *torch)
{
	bool can_tell = !torch->record->package->is_compact || package->is_compact ||
			(package->format == PACKAGE_CONDA ?
				 catalog_find_conda(plan->catalog, package->name, package->version,
						    package->build) :
				 catalog_find(plan->catalog, package->name, package->version,
					      &plan->platform));

	vec_each(item, &plan->base->files) {
		if (item->file->owner != package || !file_needs_torch(item->file))
			continue;
		vec_each(import, &item->file->links.imports)
			if (!can_tell && is_torchs(import))
				return false;
		if (!fits(item->file, torch->record))
			return false;
	}
	return true;
}

static const struct step *step_of_torch(const struct plan *plan)
{
	vec_each(step, &plan->steps)
		if (record_is_torch(step->record))
			return step;
	return NULL;
}

/* Of a pin without a record, only the package's other releases tell anything. */
static bool may_pin(const struct plan *plan, const struct package *package,
		    const struct step *torch)
{
	const struct record *other =
		catalog_next(plan->catalog, package->name, "", &plan->platform, NULL);

	return other && !supplier_is_nvidias(package->name) &&
	       package_requires(other->package, torch->record->name, &plan->platform);
}

/* torch's companions must come from where it does. */
static bool is_of_other_index(const struct plan *plan, const struct package *package)
{
	const char *local = package->version ? strchr(package->version, '+') : NULL;

	return package->format == PACKAGE_WHEEL &&
	       !same_text(local ? local + 1 : "", plan->platform.torch_build.text);
}

/* The first installed package that the steps so far would break. */
static const struct package *find_dependent(const struct plan *plan)
{
	const struct step *torch = step_of_torch(plan);
	SCOPED(index_deinit) struct index extensions = { 0 };

	vec_each(item, &plan->base->files)
		if (torch && file_needs_torch(item->file))
			index_add(&extensions, &item->file->owner, sizeof(void *), NULL);
	vec_each(item, &plan->base->packages) {
		const struct package *package = *item;

		if (package == plan->dropped || !package->name ||
		    package_is_only_a_shadow(package) || plan_step(plan, package->name))
			continue;
		/* The solver moves the rest of the toolkit with it. */
		if (package->format == PACKAGE_CONDA &&
		    !catalog_knows(plan->catalog, package->name, &plan->platform) &&
		    (name_is_of_toolkit(package->name) || !package->files.count))
			continue;
		if (torch && torch_has_builds_of(package->name) && is_of_other_index(plan, package))
			return package;
		if (!admits_steps(plan, package) ||
		    (torch && package->is_unread && may_pin(plan, package, torch)) ||
		    (torch && index_find(&extensions, item, sizeof(void *), NULL) &&
		     !is_known_to_fit(plan, package, torch)))
			return package;
	}
	return NULL;
}

/* conda's solver refuses a command whose packages rule each other out, as cuda-version 13 does
 * cudatoolkit 11. */
static bool is_solvable(const struct plan *plan)
{
	vec_each(step, &plan->steps)
		if (plan->platform.is_conda && !admits_steps(plan, step->record->package))
			return false;
	return true;
}

static bool is_solvable_with(const struct plan *plan, const struct record *record)
{
	if (!plan->platform.is_conda)
		return true;

	SCOPED(plan_deinit) struct plan longer = plan_copy(plan);

	add_step(&longer, record, false, false);
	return bring_requirements(&longer, plan->steps.count) && is_solvable(&longer);
}

static bool move_dependents(struct plan *plan)
{
	for (const struct package *package; (package = find_dependent(plan));) {
		const struct record *record = NULL;
		size_t first = plan->steps.count;

		do
			record = (package->format == PACKAGE_CONDA) == plan->platform.is_conda ?
					 catalog_next(plan->catalog, package->name, "",
						      &plan->platform, record) :
					 NULL;
		while (record && !(admits_steps(plan, record->package) &&
				   record_fits(record, step_of_torch(plan)) &&
				   is_solvable_with(plan, record)));
		if (!record) {
			plan->obstacle = package;
			return false;
		}
		bool is_solvers = plan->platform.is_conda &&
				  !catalog_has_gpu_package(plan->catalog, record->name);
		add_step(plan, record, !is_solvers, !is_solvers);
		if (!bring_requirements(plan, first))
			return false;
	}
	return true;
}

/* pip takes 2.5.1+cu118 for 2.5.1, and would do nothing. */
static bool is_installed(const struct plan *plan, const struct record *record)
{
	const struct package *installed = environment_package(plan->base, record->name);

	if (!installed || !installed->version ||
	    !package_version_is_in(installed->version, label_printf("==%s", record->version).text))
		return false;
	return !plan->platform.is_conda || !installed->build ||
	       record_has_build(record, installed->build);
}

bool plan_add_with_extras(struct plan *plan, const struct record *record, const char *extras)
{
	size_t first = plan->steps.count;

	if (plan_step(plan, record->name) || !admits_steps(plan, record->package) ||
	    !steps_admit(plan, record) || !record_fits(record, step_of_torch(plan)) ||
	    (!plan->reinstalls && !extras && is_installed(plan, record)))
		return false;
	add_step(plan, record, true, true);
	plan->steps.at[first].extras = extras;
	return plan->reinstalls ||
	       (bring_extras(plan, record->package, extras) && bring_requirements(plan, first) &&
		move_dependents(plan) && is_solvable(plan));
}

bool plan_add(struct plan *plan, const struct record *record)
{
	return plan_add_with_extras(plan, record, NULL);
}

bool plan_repair(struct plan *plan, const struct package *package)
{
	size_t first = plan->steps.count;

	return require_all(&(struct requirer){ plan, PASS_PINS, true }, package, "") &&
	       require_all(&(struct requirer){ plan, PASS_RANGES, true }, package, "") &&
	       plan->steps.count > first && bring_requirements(plan, first) &&
	       move_dependents(plan);
}

/* Packages of different names may install the same path, and then the last one's file is there. */
static void drop_overwritten(struct environment *environment, size_t first_new)
{
	SCOPED(index_deinit) struct index paths = { 0 };
	size_t kept = 0;

	for (size_t i = first_new; i < environment->files.count; i++)
		index_add_text(&paths, environment->files.at[i].path, NULL);
	for (size_t i = 0; i < environment->files.count; i++)
		if (i >= first_new || !index_find_text(&paths, environment->files.at[i].path, NULL))
			environment->files.at[kept++] = environment->files.at[i];
	environment->files.count = kept;
}

static void change_library_path(const struct plan *plan, struct environment *environment,
				struct system *system)
{
	size_t root_size = environment->space.rootfs ? strlen(environment->space.rootfs->path) : 0;
	AUTO(free) char *removed = path_as_folder(plan->removed_folder ? plan->removed_folder : "");

	*system = *plan->base->system;
	system->library_path = (name_list){ 0 };
	vec_each(folder, &plan->added_folders)
		*vec_push(&system->library_path) =
			root_size ? arena_printf(&environment->arena, "/%s", *folder + root_size) :
				    *folder;
	vec_each(folder, &plan->base->system->library_path) {
		AUTO(free) char *own = path_as_folder(*folder);

		if (!plan->removed_folder || !same_text(own + (root_size && *own == '/'),
							removed + MIN(root_size, strlen(removed))))
			*vec_push(&system->library_path) = *folder;
	}
	vec_freeze(&system->library_path, &environment->arena);
	environment->system = system;
}

struct environment *plan_apply(const struct plan *plan, struct system *ret_system)
{
	struct environment *environment = environment_copy(plan->base);

	if (plan->dropped)
		environment_uninstall(environment, plan->dropped);
	vec_each(step, &plan->steps)
		if (step->replaced)
			environment_uninstall(environment, step->replaced);

	size_t first_new = environment->files.count;

	vec_each(step, &plan->steps) {
		*vec_push(&environment->packages) = step->record->package;
		vec_each(file, &step->record->files)
			environment_install_file(environment, *file);
	}
	drop_overwritten(environment, first_new);
	environment->imported_first = plan->imported_first;
	change_library_path(plan, environment, ret_system);
	return environment;
}
