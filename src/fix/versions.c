#include "fix/versions.h"

#include "fix/plan_result.h"
#include "fix/try.h"
#include "loader/install.h"
#include "model/package_version.h"
#include "model/supplier.h"
#include "package/torch.h"
#include "predict/drivers.h"

struct lead {
	const struct record *record;
	const char *extras;
	size_t order;
};

typedef VEC(struct lead) lead_list;

struct chooser {
	struct versions *versions;
	struct stacks *like;
	const struct plan *empty;
	const lead_list *leads;
};

/* A release that is installed already needs no step. */
static bool add_release(struct plan *plan, const struct record *record, const char *extras)
{
	const struct package *installed = environment_package(plan->base, record->name);
	struct step *step = (struct step *)plan_step(plan, record->name);

	if (step) {
		step->is_named = true;
		return step->record == record;
	}
	return (installed && !extras && same_text(installed->version, record->version) &&
		(!installed->build || record_has_build(record, installed->build))) ||
	       plan_add_with_extras(plan, record, extras);
}

static size_t count_failing(const struct chooser *chooser, const struct plan *plan)
{
	SCOPED(plan_result_deinit) struct plan_result result;
	size_t failing = 0;

	plan_result_init(&result, plan, chooser->like);
	vec_each(faults, &result.on)
		failing += faults->answer == ANSWER_FAILS;
	return failing;
}

static bool pins_a_step(const struct plan *plan, const struct record *record)
{
	vec_each(step, &plan->steps)
		if (step->is_named && package_pins(record->package, step->record->name))
			return true;
	return false;
}

/* The newest release that goes with the plan, and fails on no more targets than it does; else the
 * newest that goes with it. */
static const struct record *choose_companion(const struct chooser *chooser, const struct plan *plan,
					     const char *name)
{
	const struct record *newest = NULL;
	size_t failing = SIZE_MAX;

	for (const struct record *record = NULL;
	     (record = catalog_next(plan->catalog, name, "", &plan->platform, record));) {
		SCOPED(plan_deinit) struct plan longer = plan_copy(plan);

		if (!add_release(&longer, record, NULL))
			continue;
		if (pins_a_step(plan, record))
			return record;
		newest = newest ? newest : record;

		size_t with_it = count_failing(chooser, &longer);

		if (with_it && failing == SIZE_MAX)
			failing = count_failing(chooser, plan);
		if (with_it <= failing)
			return record;
	}
	return newest;
}

static void note_fault(struct versions *versions, struct release_set *set,
		       const struct fault *fault)
{
	if (fault_has(fault, TRAIT_UNREAD) && fault->package &&
	    name_index(versions->unread.at, versions->unread.count, fault->package->name) < 0)
		*vec_push(&versions->unread) = arena_string(&versions->arena, fault->package->name);
	if (fault->weight != WEIGHT_CONDITION || !fault->link ||
	    name_index(set->needs.at, set->needs.count, fault->need) >= 0)
		return;

	struct library_name need = library_name_parse(fault->need);
	const char *text =
		need.library ? package_requires_library(set->releases[0], &need, NULL) : NULL;
	struct requirement requirement = requirement_parse(text ? text : "");

	*vec_push(&set->needs) = arena_string(&versions->arena, fault->need);
	if (!set->extra.text[0])
		set->extra = requirement_extra(&requirement);
}

/* The drivers that would help are asked for only where no release loads on every target. */
static void judge_set(const struct chooser *chooser, const struct plan *plan,
		      struct release_set *set, bool with_drivers)
{
	const target_list *targets = chooser->versions->targets;
	SCOPED(plan_result_deinit) struct plan_result result;

	plan_result_init(&result, plan, chooser->like);
	for (size_t i = 0; i < targets->count; i++) {
		set->answers[i] = result.on.at[i].answer;
		for (size_t j = 0; j < result.on.at[i].list.count; j++)
			note_fault(chooser->versions, set, &result.on.at[i].list.at[j]);
		if (with_drivers && set->answers[i] == ANSWER_FAILS)
			set->drivers[i] =
				drivers_nearest(&targets->at[i], false, stack_does_not_fail,
						result.stacks.each.at[0])
					.first;
	}
	vec_freeze(&set->needs, &chooser->versions->arena);
}

static struct plan plan_set(const struct chooser *chooser, const struct record *lead,
			    struct release_set *set)
{
	const name_list *names = chooser->versions->names;
	struct plan plan = plan_copy(chooser->empty);

	set->releases[0] = lead->package;
	set->is_whole = add_release(&plan, lead, set->extras);
	set->obstacle = plan.obstacle;
	for (size_t i = 1; set->is_whole && i < names->count; i++) {
		const struct record *companion = choose_companion(chooser, &plan, names->at[i]);

		set->is_whole = companion && add_release(&plan, companion, NULL);
		set->releases[i] = companion ? companion->package : NULL;
	}
	return plan;
}

/* Where a pin has no record, the most that can be known is that a release does not fail. */
static bool serves(const struct versions *versions, const struct release_set *set, size_t target)
{
	return set->answers[target] == ANSWER_LOADS || set->answers[target] == ANSWER_LIMITED ||
	       (set->answers[target] == ANSWER_UNKNOWN && !versions->is_certain);
}

static bool serves_all(const struct versions *versions, const struct release_set *set,
		       bool with_drivers)
{
	for (size_t i = 0; i < versions->targets->count; i++)
		if (!serves(versions, set, i) && !(with_drivers && set->drivers[i]))
			return false;
	return set->is_whole;
}

static bool some_set_serves(const struct versions *versions, size_t first, size_t second)
{
	vec_each(set, &versions->sets)
		if (serves(versions, set, first) && serves(versions, set, second))
			return true;
	return false;
}

static void find_conflict(struct versions *versions)
{
	size_t count = versions->targets->count;

	for (size_t distance = 0; distance < count; distance++) {
		for (size_t first = 0; first + distance < count; first++) {
			versions->conflict[0] = first;
			versions->conflict[1] = first + distance;
			if (!some_set_serves(versions, first, first + distance))
				return;
		}
	}
}

const char *const *gpu_packages_meant_by(const char *name)
{
	static const char *const of_jax[] = { "jax[cuda13]", "jax[cuda12]", NULL };
	static const char *const of_cupy[] = { "cupy-cuda13x[ctk]", "cupy-cuda12x[ctk]",
					       "cupy-cuda11x", NULL };

	return names_are_alike(name, "jax")  ? of_jax :
	       names_are_alike(name, "cupy") ? of_cupy :
					       NULL;
}

static bool has_extra(const struct package *package, const char *extra)
{
	vec_each(claim, &package->claims)
		if (same_text(requirement_extra(claim->requirement).text, extra))
			return true;
	return false;
}

static int compare_leads(const void *a, const void *b)
{
	const struct lead *x = a, *y = b;
	int order = package_version_compare(y->record->version, x->record->version);

	return order ? order : COMPARE(x->order, y->order);
}

/* The releases of the first name, the newest first. */
static void find_leads(const struct plan *empty, const char *name, struct arena *arena,
		       lead_list *ret)
{
	const char *const *meant = empty->platform.is_conda ? NULL : gpu_packages_meant_by(name),
			  *const own[] = { name, NULL };

	for (const char *const *text = meant ? meant : own; *text; text++) {
		struct requirement wanted = requirement_parse(*text);

		for (const struct record *record = NULL;
		     (record = catalog_next(empty->catalog, wanted.name.text, "", &empty->platform,
					    record));) {
			bool has_it = wanted.extras.text[0] &&
				      has_extra(record->package, wanted.extras.text);

			if (has_it || !meant || record->uses_gpu)
				*vec_push(ret) = (struct lead){
					record,
					has_it ? arena_string(arena, wanted.extras.text) : NULL,
					ret->count
				};
		}
	}
	vec_sort(ret, compare_leads);
}

/* Some release has a file for this platform, of which the catalog has no record. */
static bool has_unread_releases(const struct plan *empty, const char *name)
{
	record_list releases = catalog_releases(empty->catalog, name);

	vec_each(record, &releases)
		if (succeeded(record_load(*record)) &&
		    name_index((*record)->platforms.at, (*record)->platforms.count,
			       platform_name(&empty->platform).text) >= 0 &&
		    !catalog_find(empty->catalog, name, (*record)->version,
				  &(struct platform){ .machine = empty->platform.machine,
						      .is_windows = empty->platform.is_windows }))
			return true;
	return false;
}

/* Whose installer the command is for: the package itself, or else any of its kind. */
static const struct package *installed_like(const struct plan *empty, const char *name)
{
	static const struct package of_conda = { .format = PACKAGE_CONDA };
	const struct package *like = environment_package(empty->base, name);

	vec_each(package, &empty->base->packages)
		if ((!like || (like->format == PACKAGE_CONDA) != empty->platform.is_conda) &&
		    ((*package)->format == PACKAGE_CONDA) == empty->platform.is_conda &&
		    !package_is_only_a_shadow(*package))
			like = *package;
	return like || !empty->platform.is_conda ? like : &of_conda;
}

static void judge_sets(const struct chooser *chooser, bool with_drivers)
{
	struct versions *versions = chooser->versions;
	const struct plan *empty = chooser->empty;
	struct arena *arena = &versions->arena;
	const struct package *like = installed_like(empty, versions->names->at[0]);
	bool has_fix = false;

	versions->sets.count = 0;
	vec_each(lead, chooser->leads) {
		struct release_set *set = vec_push(&versions->sets);

		*set = (struct release_set){
			arena_zeroed(arena, versions->names->count, sizeof(void *)),
			arena_zeroed(arena, versions->targets->count, sizeof(enum answer_kind)),
			arena_zeroed(arena, versions->targets->count, sizeof(unsigned))
		};

		set->extras = lead->extras;
		SCOPED(plan_deinit) struct plan plan = plan_set(chooser, lead->record, set);

		if (set->is_whole)
			judge_set(chooser, &plan, set, with_drivers);
		if (!has_fix && serves_all(versions, set, false)) {
			has_fix = true;
			versions->fix = plan.steps.count ? fix_of_plan(&plan, like, arena) :
							   (struct fix){ FIX_RELEASES };
		}
	}
	for (size_t i = versions->sets.count; i--;) {
		if (serves_all(versions, &versions->sets.at[i], false))
			versions->best = &versions->sets.at[i];
		else if (with_drivers && serves_all(versions, &versions->sets.at[i], true))
			versions->with_drivers = &versions->sets.at[i];
	}
}

void versions_init(struct versions *versions, const name_list *names, struct stacks *like,
		   const struct environment *environment, const char *python,
		   const struct catalog *catalog)
{
	static const struct system unknown = { .root = "" };
	struct environment nothing = { ENVIRONMENT_PYTHON, ASSEMBLED_PREFIX, .system = &unknown,
				       .is_assembled = true, .facts = FACTS_ALL };
	SCOPED(vec_deinit) lead_list leads = { 0 };

	nothing.platform = platform_of_targets(like->targets, python);
	struct plan empty = plan_for(catalog, environment ? environment : &nothing);
	const struct chooser chooser = { versions, like, &empty, &leads };
	const struct package *installed = environment_package(empty.base, names->at[0]);

	empty.platform.is_conda =
		catalog_knows(catalog, names->at[0], &(struct platform){ .is_conda = true }) &&
		(installed ? installed->format == PACKAGE_CONDA :
			     empty.base->is_conda ||
				     !(catalog_knows(catalog, names->at[0], &empty.platform) ||
				       gpu_packages_meant_by(names->at[0])));
	nothing.is_conda = empty.platform.is_conda;
	*versions = (struct versions){ names, like->targets, catalog->date };
	versions->has_unread_releases = has_unread_releases(&empty, names->at[0]);
	find_leads(&empty, names->at[0], &versions->arena, &leads);
	versions->is_certain = true;
	judge_sets(&chooser, false);
	if (versions->best)
		return;
	versions->is_certain = false;
	judge_sets(&chooser, true);
	if (!versions->best)
		find_conflict(versions);
	/* Where no release could be put together from records, none has been judged. */
	bool has_judged = false;

	vec_each(set, &versions->sets)
		has_judged |= set->is_whole || set->obstacle;
	versions->has_unread_releases |= !has_judged;
}

void versions_deinit(struct versions *versions)
{
	vec_deinit(&versions->sets);
	vec_deinit(&versions->unread);
	arena_deinit(&versions->arena);
}
