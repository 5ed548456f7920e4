#include "fix/versions.h"

#include "fix/plan_result.h"
#include "fix/try.h"
#include "loader/install.h"
#include "model/supplier.h"
#include "predict/drivers.h"

struct chooser {
	struct versions *versions;
	struct stacks *like;
	const struct plan *empty;
};

/* A release that is installed already needs no step. */
static bool add_release(struct plan *plan, const struct record *record)
{
	const struct package *installed = environment_package(plan->base, record->name);
	struct step *step = (struct step *)plan_step(plan, record->name);

	if (step) {
		step->is_named = true;
		return step->record == record;
	}
	return (installed && same_text(installed->version, record->version)) ||
	       plan_add(plan, record);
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
	     (record = catalog_next(plan->catalog, name, "", &plan->base->platform, record));) {
		SCOPED(plan_deinit) struct plan longer = plan_copy(plan);

		if (!add_release(&longer, record))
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
	set->is_whole = add_release(&plan, lead);
	set->obstacle = plan.obstacle;
	for (size_t i = 1; set->is_whole && i < names->count; i++) {
		const struct record *companion = choose_companion(chooser, &plan, names->at[i]);

		set->is_whole = companion && add_release(&plan, companion);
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

static void judge_sets(const struct chooser *chooser, bool with_drivers)
{
	struct versions *versions = chooser->versions;
	const struct plan *empty = chooser->empty;
	struct arena *arena = &versions->arena;
	const struct package *like = environment_package(empty->base, versions->names->at[0]);
	bool has_fix = false;

	versions->sets.count = 0;
	for (const struct record *lead = NULL;
	     (lead = catalog_next(empty->catalog, versions->names->at[0], "",
				  &empty->base->platform, lead));) {
		struct release_set *set = vec_push(&versions->sets);

		*set = (struct release_set){
			arena_zeroed(arena, versions->names->count, sizeof(void *)),
			arena_zeroed(arena, versions->targets->count, sizeof(enum answer_kind)),
			arena_zeroed(arena, versions->targets->count, sizeof(unsigned))
		};

		SCOPED(plan_deinit) struct plan plan = plan_set(chooser, lead, set);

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
	const struct plan empty = { catalog, environment ? environment : &nothing };
	const struct chooser chooser = { versions, like, &empty };

	nothing.platform = platform_of_targets(like->targets, python);
	*versions = (struct versions){ names, like->targets, catalog->date };
	versions->is_certain = true;
	judge_sets(&chooser, false);
	if (versions->best)
		return;
	versions->is_certain = false;
	judge_sets(&chooser, true);
	if (!versions->best)
		find_conflict(versions);
}

void versions_deinit(struct versions *versions)
{
	vec_deinit(&versions->sets);
	vec_deinit(&versions->unread);
	arena_deinit(&versions->arena);
}
