#include "package/resolver.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "loader/install.h"
#include "model/package_version.h"
#include "model/supplier.h"

#define MAX_STEPS 200

struct plan plan_copy(const struct plan *plan)
{
	struct plan copy = *plan;

	vec_unshare(&copy.steps);
	vec_unshare(&copy.added_folders);
	return copy;
}

void plan_deinit(struct plan *plan)
{
	vec_deinit(&plan->steps);
	vec_deinit(&plan->added_folders);
}

const struct step *plan_step(const struct plan *plan, const char *name)
{
	vec_each(step, &plan->steps)
		if (names_are_alike(step->record->name, name))
			return step;
	return NULL;
}

const struct record *plan_pick(const struct plan *plan, const char *name, const char *specifiers)
{
	const struct record *picked = NULL;

	for (const struct record *record = NULL;
	     (record = catalog_next(plan->catalog, name, specifiers, &plan->base->platform,
				    record));) {
		picked = record;
		if (!plan->takes_old_libraries || !supplier_is_nvidias(name))
			break;
	}
	return picked;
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

static bool is_torch(const struct record *record)
{
	vec_each(file, &record->files)
		if (same_text(base_name((*file)->path), "libc10.so"))
			return true;
	return false;
}

static void add_step(struct plan *plan, const struct record *record, bool is_named, bool is_chosen)
{
	*vec_push(&plan->steps) =
		(struct step){ record, environment_package(plan->base, record->name), is_named,
			       is_chosen };
}

/* Pins come before ranges, lest the newest of a range stand in the way of a pin. */
enum pass { PASS_PINS, PASS_RANGES };

struct requirer {
	struct plan *plan;
	enum pass pass;
	bool names_all; /* nothing in the command would bring them otherwise */
};

static bool require_all(const struct requirer *requirer, const struct package *package,
			const char *extras);

static bool require(const struct requirer *requirer, const struct requirement *requirement,
		    bool is_of_extra) // NOLINT(misc-no-recursion)
{
	struct plan *plan = requirer->plan;
	const char *name = requirement->name.text, *versions = requirement->versions.text;
	const struct package *there = package_after(plan, name);
	bool is_pin = starts_with(versions, "==");

	if (!there || !there->version || !package_version_is_in(there->version, versions)) {
		if (!is_pin && requirer->pass == PASS_PINS)
			return true;
		/* Any other package is the installer's own business. */
		if (!catalog_knows(plan->catalog, name))
			return !supplier_is_nvidias(name);

		const struct record *record =
			plan_step(plan, name) ? NULL : plan_pick(plan, name, versions);

		if (!record)
			return false;
		/* Nobody wants their torch changed without a word. */
		bool is_chosen = requirer->names_all || is_torch(record);

		add_step(plan, record, is_chosen || !is_pin, is_chosen);
		there = record->package;
	}
	return is_of_extra || !requirement->extras.text[0] ||
	       require_all(requirer, there, requirement->extras.text);
}

static bool require_all(const struct requirer *requirer, const struct package *package,
			const char *extras) // NOLINT(misc-no-recursion)
{
	vec_each(claim, &package->claims) {
		struct requirement requirement = claim->kind == CLAIM_REQUIRES ?
							 requirement_parse(claim->text) :
							 (struct requirement){ 0 };

		if (claim->kind == CLAIM_REQUIRES &&
		    requirement_holds_under(&requirement, &requirer->plan->base->platform,
					    extras) &&
		    !require(requirer, &requirement, *extras))
			return false;
	}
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

static bool admits_steps(const struct plan *plan, const struct package *package)
{
	vec_each(claim, &package->claims) {
		struct requirement requirement = claim->kind == CLAIM_REQUIRES ?
							 requirement_parse(claim->text) :
							 (struct requirement){ 0 };
		const struct step *step = claim->kind == CLAIM_REQUIRES ?
						  plan_step(plan, requirement.name.text) :
						  NULL;

		if (step && requirement_holds_under(&requirement, &plan->base->platform, "") &&
		    !package_version_is_in(step->record->version, requirement.versions.text))
			return false;
	}
	return true;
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
	bool can_tell =
		!torch->record->is_compact ||
		catalog_find(plan->catalog, package->name, package->version, &plan->base->platform);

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
		if (is_torch(step->record))
			return step;
	return NULL;
}

/* Of a pin without a record, only the package's other releases tell anything. */
static bool may_pin(const struct plan *plan, const struct package *package,
		    const struct step *torch)
{
	const struct record *other =
		catalog_next(plan->catalog, package->name, "", &plan->base->platform, NULL);

	return other && !supplier_is_nvidias(package->name) &&
	       package_requires(other->package, torch->record->name, &plan->base->platform);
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
		if (!admits_steps(plan, package) ||
		    (torch && package->is_unread && may_pin(plan, package, torch)) ||
		    (torch && index_find(&extensions, item, sizeof(void *), NULL) &&
		     !is_known_to_fit(plan, package, torch)))
			return package;
	}
	return NULL;
}

static bool move_dependents(struct plan *plan)
{
	for (const struct package *package; (package = find_dependent(plan));) {
		const struct record *record = NULL;
		size_t first = plan->steps.count;

		do
			record = package->format == PACKAGE_WHEEL ?
					 catalog_next(plan->catalog, package->name, "",
						      &plan->base->platform, record) :
					 NULL;
		while (record && !(admits_steps(plan, record->package) &&
				   record_fits(record, step_of_torch(plan))));
		if (!record) {
			plan->obstacle = package;
			return false;
		}
		add_step(plan, record, true, true);
		if (!bring_requirements(plan, first))
			return false;
	}
	return true;
}

bool plan_add(struct plan *plan, const struct record *record)
{
	const struct package *installed = environment_package(plan->base, record->name);
	size_t first = plan->steps.count;

	/* An installer takes 2.5.1+cu118 for 2.5.1, and would do nothing. */
	if (plan_step(plan, record->name) || !admits_steps(plan, record->package) ||
	    !record_fits(record, step_of_torch(plan)) ||
	    (installed && !plan->reinstalls && installed->version &&
	     package_version_is_in(installed->version, label_printf("==%s", record->version).text)))
		return false;
	add_step(plan, record, true, true);
	return plan->reinstalls || (bring_requirements(plan, first) && move_dependents(plan));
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
