#include "fix/search.h"

#include "fix/try.h"
#include "model/supplier.h"
#include "package/torch.h"

#define MAX_EXTENSIONS 4
#define MAX_ROUNDS 3
#define MAX_SUSPECTS 8

/* A cause of this environment, on the target of that number. */
struct sought_cause {
	const struct cause *cause;
	size_t target;
	bool is_ended; /* by the best plan */
};

struct search {
	struct stacks *stacks;
	VEC(struct sought_cause) causes;
	struct plan_result before;
	struct plan best;
	size_t most_ended;
	const struct package *obstacle; /* of the first plan that one stopped */
};

/* No package need change where a variable is all that is wrong. */
static bool is_ended_by_unsetting(const struct cause *cause)
{
	vec_each(fix, cause->fixes)
		if (fix->kind == FIX_UNSET && fix->is_tried)
			return true;
	return false;
}

static void add_causes(struct search *search, const cause_list *causes, size_t target)
{
	vec_each(cause, causes)
		if (cause->fault->environment == search->best.base &&
		    !is_ended_by_unsetting(cause) &&
		    (fault_is_trouble(cause->fault) || fault_has(cause->fault, TRAIT_OUT_OF_REACH)))
			*vec_push(&search->causes) = (struct sought_cause){ cause, target };
}

static size_t count_choices(const struct plan *plan)
{
	size_t count = plan->added_folders.count;

	vec_each(step, &plan->steps)
		count += step->is_chosen;
	return count;
}

/* One command that mends everything, then the fewest changed packages. Of equals, the first stays:
 * the newest. */
static bool is_better(const struct search *search, const struct plan *plan, size_t ended,
		      bool is_rival)
{
	if (ended != search->most_ended)
		return ended > search->most_ended;
	if (plan_size(plan) != plan_size(&search->best))
		return plan_size(plan) < plan_size(&search->best);
	return is_rival && count_choices(plan) < count_choices(&search->best);
}

static size_t count_ended(const struct search *search, const struct plan_result *result)
{
	size_t ended = 0;

	vec_each(sought, &search->causes)
		ended += plan_result_ends(result, sought->cause, sought->target);
	return ended;
}

/* @is_rival: the best so far has changed another package. Tells whether the plan is the best now.
 */
static bool try_plan(struct search *search, struct plan *plan, bool is_rival)
{
	for (int i = 0;; i++) {
		SCOPED(plan_result_deinit) struct plan_result result;

		plan_result_init(&result, plan, search->stacks);
		if (i < MAX_EXTENSIONS && !plan->reinstalls &&
		    plan_result_extend_plan(&result, plan, &search->stacks->arena))
			continue;

		size_t ended = count_ended(search, &result);

		if (!ended || plan_result_is_worse(&result, &search->before) ||
		    !is_better(search, plan, ended, is_rival))
			return false;
		vec_each(sought, &search->causes)
			sought->is_ended = plan_result_ends(&result, sought->cause, sought->target);
		plan_deinit(&search->best);
		search->best = plan_copy(plan);
		search->most_ended = ended;
		return true;
	}
}

static bool has_code_in_some_release(const struct catalog *catalog, const char *name)
{
	const struct record *newest =
		catalog_next(catalog, name, "", &(struct platform){ 0 }, NULL);

	for (const struct record *record = newest; record;
	     record = catalog_next(catalog, name, "", &(struct platform){ 0 }, record))
		if (record->uses_gpu)
			return true;
	return !newest;
}

/* A build for the processor alone would end every fault, and help nobody. */
static void try_releases(struct search *search, const struct plan *start, const char *name,
			 const char *specifiers)
{
	bool is_rival = true, must_use_gpu = catalog_has_gpu_package(start->catalog, name) &&
					     !start->platform.is_conda &&
					     has_code_in_some_release(start->catalog, name);

	for (const struct record *record = NULL;
	     (record = catalog_next(start->catalog, name, specifiers, &start->platform, record));) {
		for (int takes_old = 0;
		     takes_old <= start->platform.is_conda && (record->uses_gpu || !must_use_gpu);
		     takes_old++) {
			SCOPED(plan_deinit) struct plan plan = plan_copy(start);
			bool is_all_mended = search->most_ended == search->causes.count;

			plan.takes_old_libraries |= takes_old;
			if (!plan_add(&plan, record))
				search->obstacle =
					search->obstacle ? search->obstacle : plan.obstacle;
			else if (!(is_all_mended &&
				   plan_size(&plan) + !is_rival > plan_size(&search->best)) &&
				 try_plan(search, &plan, is_rival))
				is_rival = false;
		}
	}
}

/* What has been overwritten or lost comes back with its own release. The package that overwrote it
 * goes, unless one needs it. Where that release has no record, another stands in. */
static void try_reinstalling(struct search *search, const struct plan *start,
			     const struct package *package, const struct package *rival)
{
	const struct record *record = package ? catalog_find(start->catalog, package->name,
							     package->version, &start->platform) :
						NULL;
	SCOPED(plan_deinit) struct plan plan = plan_copy(start);

	plan.dropped = rival && !environment_requires(start->base, rival) ? rival : NULL;
	if (!record && package && package->format == PACKAGE_WHEEL && plan.dropped &&
	    !start->steps.count && !start->platform.is_conda)
		try_releases(search, &plan, package->name, "");
	plan.reinstalls = true;
	if (record && package->format == PACKAGE_WHEEL && !start->steps.count &&
	    plan_add(&plan, record))
		try_plan(search, &plan, true);
}

static void try_leaving_off_path(struct search *search, const struct plan *start,
				 const char *folder)
{
	SCOPED(plan_deinit) struct plan plan = plan_copy(start);

	plan.removed_folder = folder;
	if (!start->removed_folder)
		try_plan(search, &plan, true);
}

/* The cause's own proposals that put something back. */
static void try_undoing(struct search *search, const struct plan *start, const struct cause *cause)
{
	const struct file *supplier = cause->fault->supplier;

	if (supplier && supplier->overwritten_owner) {
		try_reinstalling(search, start, supplier->overwritten_owner, supplier->owner);
		return;
	}
	vec_each(fix, cause->fixes) {
		vec_each(edit, &fix->edits) {
			if (edit->kind == EDIT_REINSTALL)
				try_reinstalling(search, start, edit->package, NULL);
			else if (edit->kind == EDIT_DROP_FOLDER)
				try_leaving_off_path(search, start, edit->text);
		}
	}
}

static void try_repairing(struct search *search, const struct plan *start,
			  const struct package *package)
{
	SCOPED(plan_deinit) struct plan plan = plan_copy(start);

	if (plan_repair(&plan, package))
		try_plan(search, &plan, true);
}

/* One command is for one installer. */
static void try_releases_like(struct search *search, const struct plan *start,
			      const struct package *like, const char *name, const char *specifiers)
{
	struct plan from = *start;

	from.platform.is_conda = like && like->format == PACKAGE_CONDA;
	if (!start->steps.count || from.platform.is_conda == start->platform.is_conda)
		try_releases(search, &from, name, specifiers);
}

typedef VEC(const struct package *) suspect_list;

static void add_suspect(suspect_list *suspects, const struct package *package)
{
	vec_each(known, suspects)
		if (*known == package)
			return;
	if (package && package->name && package->format != PACKAGE_DEB &&
	    suspects->count < MAX_SUSPECTS)
		*vec_push(suspects) = package;
}

/* The packages that the user chose come first. One of NVIDIA's is changed by itself only where it
 * is the supplier at fault. */
static void find_suspects(const struct search *search, suspect_list *ret)
{
	vec_each(sought, &search->causes) {
		const struct fault *fault = sought->cause->fault;

		if (sought->is_ended || !fault->package)
			continue;
		if (!supplier_is_nvidias(fault->package->name))
			add_suspect(ret, fault->package);
		if (fault->supplier && fault->supplier->owner)
			add_suspect(ret, fault->supplier->owner);
	}
	vec_each(sought, &search->causes) {
		const struct package *package =
			sought->is_ended ? NULL : sought->cause->fault->package;

		for (size_t i = 0;
		     package && ret->count < MAX_SUSPECTS && i < search->best.base->packages.count;
		     i++) {
			const struct package *other = search->best.base->packages.at[i];

			if (catalog_has_gpu_package(search->best.catalog, other->name) &&
			    !supplier_is_nvidias(other->name) &&
			    package_requires(other, package->name, &search->best.base->platform))
				add_suspect(ret, other);
		}
		add_suspect(ret, package);
	}
}

/* And those that ask for another release of one package that is there, or for another package in
 * its place. */
static void try_replacing(struct search *search, const struct plan *start,
			  const struct cause *cause)
{
	vec_each(fix, cause->fixes) {
		bool drops = fix->edits.count == 2 && fix->edits.at->kind == EDIT_REMOVE &&
			     !start->dropped;
		bool is_one_install =
			fix->edits.count == 1U + drops && fix->edits.at[drops].kind == EDIT_INSTALL;
		struct requirement requirement =
			requirement_parse(is_one_install ? fix->edits.at[drops].text : "");
		struct plan from = *start;

		from.dropped = drops ? fix->edits.at->package : from.dropped;
		if (is_one_install && !requirement.extras.text[0] &&
		    (drops || environment_package(start->base, requirement.name.text)))
			try_releases_like(search, &from, fix->edits.at[drops].package,
					  requirement.name.text, requirement.versions.text);
	}
}

/* cupy-cuda12x is cupy-cuda13x for another CUDA, and installs the same files. */
static void try_other_majors(struct search *search, const struct plan *start,
			     const struct package *package)
{
	struct label name = name_normalised(package->name);
	char *major = strstr(name.text, "cuda1");
	struct plan from = *start;

	from.dropped = package;
	if (!major || !is_digit(major[strlen("cuda1")]) || start->dropped ||
	    package->format != PACKAGE_WHEEL || search->most_ended == search->causes.count)
		return;
	for (major += strlen("cuda1"), *major = '3'; *major >= '1'; --*major)
		if (!names_are_alike(name.text, package->name))
			try_releases_like(search, &from, package, name.text, "");
}

static bool has_driver_before_zstd(const target_list *targets)
{
	vec_each(target, targets)
		if (!target->driver_assumed && target->driver.cuda < CUDA_ZSTD)
			return true;
	return false;
}

/* NVIDIA's later libraries pack some kernels with zstd. They are not failed for that, since they
 * pick their kernels, but a driver that cannot unpack those is offered the old ones first. */
static void try_only_libraries(struct search *search, const struct plan *start)
{
	bool is_early = has_driver_before_zstd(search->stacks->targets);

	for (int is_second = 0; is_second <= 1; is_second++) {
		SCOPED(plan_deinit) struct plan plan = plan_copy(start);

		plan.takes_old_libraries = is_early != is_second;
		if (plan_result_extend_plan(&search->before, &plan, &search->stacks->arena) &&
		    try_plan(search, &plan, !is_second) && is_early)
			return;
	}
}

/* Each round builds on the best plan so far, for the causes that it leaves. */
static void run_round(struct search *search)
{
	SCOPED(plan_deinit) struct plan start = plan_copy(&search->best);
	SCOPED(vec_deinit) suspect_list suspects = { 0 };
	SCOPED(index_deinit) struct index undone = { 0 };
	SCOPED(vec_deinit) VEC(const struct cause *) distinct = { 0 };

	find_suspects(search, &suspects);
	vec_each(sought, &search->causes) {
		const struct fault *fault = sought->cause->fault;
		const void *key[] = { fault->package, fault->supplier };

		if (sought->is_ended || undone.keys.count >= MAX_SUSPECTS ||
		    !index_add(&undone, key, sizeof(key), NULL))
			continue;
		try_undoing(search, &start, sought->cause);
		*vec_push(&distinct) = sought->cause;
	}
	vec_each(suspect, &suspects)
		if ((*suspect)->format == PACKAGE_WHEEL && !start.platform.is_conda)
			try_repairing(search, &start, *suspect);
	try_only_libraries(search, &start);
	vec_each(cause, &distinct)
		try_replacing(search, &start, *cause);
	vec_each(suspect, &suspects)
		try_releases_like(search, &start, *suspect, (*suspect)->name, "");
	vec_each(suspect, &suspects)
		try_other_majors(search, &start, *suspect);
}

/* Advice that could not be tried has nothing to add to a fix that has been. */
static void put_first(fix_list *fixes, struct fix first, struct arena *arena)
{
	fix_list others = *fixes;

	*fixes = (fix_list){ 0 };
	*vec_push(fixes) = first;
	vec_each(fix, &others)
		if (fix->is_tried && fix->kind != first.kind)
			*vec_push(fixes) = *fix;
	vec_freeze(fixes, arena);
}

static void put_after_releases(fix_list *fixes, struct fix fix, struct arena *arena)
{
	struct fix releases = fixes->count ? *fixes->at : (struct fix){ 0 };

	put_first(fixes, fix, arena);
	if (releases.kind != FIX_RELEASES || !releases.is_tried)
		return;
	fixes->at[0] = releases;
	fixes->at[1] = fix;
}

/* Says why there is no command, where the catalog would have had one. */
static void explain_no_command(const struct search *search, const struct cause *cause)
{
	const struct package *package = cause->fault->package;
	size_t kept = 0;

	/* It has been tried, and does not help. */
	vec_each(fix, cause->fixes)
		if (fix->kind != FIX_ADD_TO_PATH || search->best.base->platform.is_windows)
			cause->fixes->at[kept++] = *fix;
	cause->fixes->count = kept;
	if (!package || package->format != PACKAGE_WHEEL ||
	    !catalog_has_gpu_package(search->best.catalog, package->name) ||
	    supplier_is_nvidias(package->name) ||
	    !catalog_next(search->best.catalog, package->name, "", &search->best.base->platform,
			  NULL))
		return;
	vec_each(fix, cause->fixes) {
		fix->has_no_release = !fix->is_tried;
		fix->obstacle = search->obstacle;
	}
}

static void search_init(struct search *search, struct stacks *stacks, const struct stack *stack,
			struct plan empty)
{
	*search = (struct search){ stacks, .best = empty };
	for (size_t i = 0; i < MAX(stacks->targets->count, 1); i++) {
		const struct answer *answer =
			stacks->targets->count ? &stack->answers[i] : stack->without_target;

		add_causes(search, &answer->causes, i);
		add_causes(search, &answer->conditions, i);
	}
	if (search->causes.count)
		plan_result_init(&search->before, &search->best, stacks);
}

static void search_deinit(struct search *search)
{
	plan_result_deinit(&search->before);
	plan_deinit(&search->best);
	vec_deinit(&search->causes);
}

/* Its installer is that of a package which it mends. */
static struct fix fix_of_search(const struct search *search)
{
	const struct package *like = NULL;

	vec_each(sought, &search->causes) {
		const struct package *package = sought->cause->fault->package;

		if (!like && sought->is_ended && package &&
		    package->format ==
			    (search->best.platform.is_conda ? PACKAGE_CONDA : PACKAGE_WHEEL))
			like = package;
	}
	if (!like && search->best.steps.count)
		like = search->best.steps.at->replaced;
	return fix_of_plan(&search->best, like, &search->stacks->arena);
}

/* An older build may load by its PTX, but takes minutes to start and is slow. */
static bool knows_every_gpu(unsigned cuda, const target_list *targets)
{
	vec_each(target, targets)
		if (cuda < arch_first_toolkit((struct arch){ (uint16_t)(target->sm / 10 * 10) }))
			return false;
	return true;
}

/* Another build of the same release is offered beside what PyPI has, and one of another release
 * only in its place. */
static void search_torchs_indexes(struct stacks *stacks, const struct stack *stack,
				  struct plan empty, bool has_command)
{
	const struct package *torch = environment_package(empty.base, "torch");
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list builds = torch_builds_on(&empty.platform, &arena);
	SCOPED(search_deinit) struct search search = { 0 };
	struct label same_release = label_printf(
		"==%.*s", torch && torch->version ? (int)MIN(strcspn(torch->version, "+"), 40) : 0,
		torch && torch->version ? torch->version : "");

	if (!torch || torch->format != PACKAGE_WHEEL || package_is_only_a_shadow(torch) ||
	    !stacks->targets->count)
		return;
	search_init(&search, stacks, stack, empty);
	for (int is_any = !torch->version; is_any <= !has_command && !search.most_ended; is_any++) {
		for (size_t i = 0; i < builds.count && search.most_ended < search.causes.count;
		     i++) {
			/* The oldest CUDA asks least of a driver that is not known. */
			const char *build = builds.at[stacks->targets->at->driver_assumed ?
							      builds.count - 1 - i :
							      i];

			empty.platform.torch_build = label_of(build, SIZE_MAX);
			if (knows_every_gpu(torch_cuda_of_build(build), stacks->targets))
				try_releases(&search, &empty, "torch",
					     is_any ? "" : same_release.text);
		}
	}
	struct fix fix = fix_of_search(&search);
	vec_each(sought, &search.causes)
		if (sought->is_ended)
			put_after_releases(sought->cause->fixes, fix, &stacks->arena);
}

static bool replaces(const struct plan *plan, const struct package *package)
{
	vec_each(step, &plan->steps)
		if (package && step->replaced == package)
			return true;
	return false;
}

/* Advice on a package that the command replaces anyway would only conflict with it. */
static void drop_outdated_advice(const struct search *search, const struct stack *stack)
{
	for (size_t i = 0; search->most_ended && i < search->stacks->targets->count; i++)
		vec_each(cause, &stack->answers[i].causes)
			if (cause->fault->weight < ANSWER_FAILS && cause->fixes->count &&
			    !cause->fixes->at->is_tried &&
			    replaces(&search->best, cause->fault->package))
				cause->fixes->count = 0;
}

static bool changes_torch(const struct plan *plan)
{
	vec_each(step, &plan->steps)
		if (record_is_torch(step->record))
			return true;
	return false;
}

void search_for_command(struct stacks *stacks, const struct stack *stack,
			const struct environment *environment, const struct catalog *catalog)
{
	SCOPED(search_deinit) struct search search;

	search_init(&search, stacks, stack, plan_for(catalog, environment));
	if (!search.causes.count)
		return;
	for (size_t round = 0, ended = 0;
	     round < MAX_ROUNDS && ended < search.causes.count && !search.best.reinstalls;
	     round++) {
		run_round(&search);
		if (search.most_ended == ended)
			break;
		ended = search.most_ended;
	}
	struct fix fix = fix_of_search(&search);
	bool blames_torch = false, is_torch_left = false;
	vec_each(sought, &search.causes) {
		const struct package *package = sought->cause->fault->package;

		if (sought->is_ended)
			put_first(sought->cause->fixes, fix, &stacks->arena);
		else
			explain_no_command(&search, sought->cause);
		bool is_of_build = package && torch_has_builds_of(package->name) &&
				   !sought->cause->fault->unresolved;

		blames_torch |= is_of_build;
		is_torch_left |= is_of_build && !sought->is_ended;
	}
	drop_outdated_advice(&search, stack);
	if (is_torch_left || (blames_torch && changes_torch(&search.best)))
		search_torchs_indexes(stacks, stack, plan_for(catalog, environment),
				      !is_torch_left);
}
