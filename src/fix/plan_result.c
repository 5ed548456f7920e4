#include "fix/plan_result.h"

#include <stdlib.h>

#include "base/path.h"
#include "faults/judge.h"
#include "model/supplier.h"

static const char *name_of(const struct fault *fault)
{
	return fault->package && fault->package->name ? fault->package->name : "";
}

static char *trouble_key(size_t target, const char *name)
{
	return memory_printf("%zu %s", target, name_normalised(name).text);
}

static const struct trouble *find_trouble(const struct plan_result *result, size_t target,
					  const char *name)
{
	AUTO(free) char *key = trouble_key(target, name);
	size_t number;

	return index_find_text(&result->trouble_keys, key, &number) ? &result->troubles.at[number] :
								      NULL;
}

static void add_trouble(struct plan_result *result, const struct plan *plan, size_t target,
			const struct fault *fault)
{
	AUTO(free) char *key = trouble_key(target, name_of(fault));
	struct trouble *trouble = index_text_item(&result->trouble_keys, &result->troubles, key);

	*trouble = (struct trouble){ target, name_of(fault), MAX(trouble->weight, fault->weight),
				     plan_step(plan, name_of(fault)) };
}

void plan_result_init(struct plan_result *result, const struct plan *plan, struct stacks *like)
{
	const target_list *targets = like->targets;

	*result = (struct plan_result){ 0 };
	result->environment = plan_apply(plan, &result->system);
	stacks_init_changed(&result->stacks, like, result->environment);
	for (size_t i = 0; i < MAX(targets->count, 1); i++) {
		struct faults *faults = vec_push(&result->on);

		struct target mended = targets->count ? targets->at[i] : (struct target){ 0 };

		mended.troubled = NULL;
		faults_on(result->stacks.each.at[0], targets->count ? &mended : NULL, faults);
		vec_each(fault, &faults->list)
			if (fault_is_trouble(fault))
				add_trouble(result, plan, i, fault);
	}
}

void plan_result_deinit(struct plan_result *result)
{
	vec_each(faults, &result->on)
		faults_deinit(faults);
	vec_deinit(&result->on);
	vec_deinit(&result->troubles);
	index_deinit(&result->trouble_keys);
	stacks_deinit(&result->stacks);
	environment_free(result->environment);
}

static bool wants(const struct faults *faults, const char *need)
{
	vec_each(fault, &faults->list)
		if (fault->link && same_text(fault->need, need))
			return true;
	return false;
}

bool plan_result_wants(const struct plan_result *result, const char *need)
{
	vec_each(fault, &result->on.at->list)
		if (fault->weight > WEIGHT_NOTE && fault->link && same_text(fault->need, need))
			return true;
	return false;
}

static bool relied_on_machine(const struct faults *faults, const char *name)
{
	vec_each(fault, &faults->list)
		if (fault->weight == WEIGHT_CONDITION && fault->link &&
		    names_are_alike(name_of(fault), name))
			return true;
	return false;
}

bool plan_result_is_worse(const struct plan_result *after, const struct plan_result *before)
{
	for (size_t i = 0; i < after->on.count; i++) {
		if (after->on.at[i].answer > MAX(before->on.at[i].answer, ANSWER_LOADS))
			return true;
		vec_each(fault, &after->on.at[i].list)
			if (fault->weight == WEIGHT_CONDITION && fault->link &&
			    library_name_parse(fault->need).library &&
			    !wants(&before->on.at[i], fault->need) &&
			    !relied_on_machine(&before->on.at[i], name_of(fault)))
				return true;
	}
	vec_each(trouble, &after->troubles) {
		const struct trouble *earlier =
			find_trouble(before, trouble->target, trouble->name);
		/* Where all fails anyway, the libraries that come with another release may fail in
		 * the place of the old ones. */
		bool is_no_loss = trouble->is_changed && supplier_is_nvidias(trouble->name) &&
				  before->on.at[trouble->target].answer == ANSWER_FAILS;

		if (!is_no_loss && (!earlier || earlier->weight < trouble->weight))
			return true;
	}
	return false;
}

bool plan_result_ends(const struct plan_result *result, const struct cause *cause, size_t target)
{
	vec_each(trouble, &result->troubles)
		if (trouble->target == target && trouble->is_changed)
			return false;
	vec_each(fault, &cause->faults) {
		if (find_trouble(result, target, name_of(fault)))
			return false;
		vec_each(other, &result->on.at[target].list)
			if (other->weight >= WEIGHT_CONDITION && other->link && fault->link &&
			    same_text(other->need, fault->need))
				return false;
	}
	return true;
}

static bool holds_library(const struct record *record, const char *need)
{
	vec_each(file, &record->files)
		if (same_text(base_name((*file)->path), need))
			return true;
	return false;
}

/* Some libraries have one name under several CUDA majors. The package that needs them tells which.
 */
static unsigned cuda_major_of_want(const struct fault *fault)
{
	struct library_name need = library_name_parse(fault->need);
	unsigned toolkit = fault->file->profile.newest_toolkit;

	if (library_cuda_major(&need))
		return library_cuda_major(&need);
	vec_each(sibling, &fault->file->stack->files)
		if (!toolkit && (*sibling)->file->owner == fault->package)
			toolkit = (*sibling)->profile.newest_toolkit;
	return version_major(toolkit);
}

static const struct record *find_supplier(const struct plan *plan, const char *file_name,
					  unsigned cuda)
{
	const struct nvidia_library *library = library_name_parse(file_name).library;

	for (int has_suffix = 1; library && library->wheel && has_suffix >= 0; has_suffix--) {
		struct label name = label_printf(has_suffix ? "nvidia-%s-cu%u" : "nvidia-%s",
						 library->wheel, cuda);
		const struct record *picked = plan_pick(plan, name.text, "");

		if (picked && holds_library(picked, file_name))
			return picked;
		for (const struct record *record = NULL;
		     (record =
			      catalog_next(plan->catalog, name.text, "", &plan->platform, record));)
			if (holds_library(record, file_name))
				return record;
	}
	return NULL;
}

static bool add_supplier(struct plan *plan, const char *file_name, unsigned cuda)
{
	const struct record *record = find_supplier(plan, file_name, cuda);
	SCOPED(plan_deinit) struct plan longer = plan_copy(plan);

	/* A library that is installed is some other package's choice. */
	if (!record || environment_package(plan->base, record->name) || !plan_add(&longer, record))
		return false;

	struct plan shorter = *plan;

	*plan = longer;
	longer = shorter;
	return true;
}

/* What one requirement names is wanted together, even where only Python source opens the rest. */
static bool add_suppliers(struct plan *plan, const struct fault *fault)
{
	struct library_name need = library_name_parse(fault->need);
	unsigned cuda = cuda_major_of_want(fault);

	if (!fault->package || fault->package->format != PACKAGE_WHEEL ||
	    !add_supplier(plan, fault->need, cuda))
		return false;

	const char *text = package_requires_library(fault->package, &need, NULL);
	struct requirement requirement = requirement_parse(text ? text : "");

	for (size_t i = 0; text && i < nvidia_library_count; i++) {
		const struct nvidia_library *library = &nvidia_libraries[i];

		if (library != need.library && library_is_of_toolkit(library) &&
		    requirement_supplies(&requirement, &(struct library_name){ library }))
			add_supplier(plan,
				     library_file_name(library_short_name(library).text,
						       library_major_under(library, cuda), false)
					     .text,
				     cuda);
	}
	return true;
}

static bool add_folder(struct plan *plan, const struct environment *environment,
		       const struct file *library, struct arena *arena)
{
	vec_each(item, &environment->files) {
		AUTO(free) char *folder = item->file == library ? path_folder(item->path) : NULL;

		if (folder &&
		    name_index(plan->added_folders.at, plan->added_folders.count, folder) < 0) {
			*vec_push(&plan->added_folders) = arena_string(arena, folder);
			return true;
		}
	}
	return false;
}

/* What the machine had for a package need not serve the one that takes its place. */
static bool is_of_replacement(const struct plan *plan, const struct fault *fault)
{
	return plan->dropped && fault->weight == WEIGHT_CONDITION &&
	       plan_step(plan, name_of(fault));
}

bool plan_result_extend_plan(const struct plan_result *result, struct plan *plan,
			     struct arena *arena)
{
	bool has_paths = !result->environment->platform.is_windows && !plan->platform.is_conda,
	     is_longer = false;

	vec_each(faults, &result->on) {
		vec_each(fault, &faults->list) {
			if (fault_has(fault, TRAIT_OUT_OF_REACH) &&
			    fault->weight >= WEIGHT_CONDITION && has_paths)
				is_longer |= add_folder(plan, result->environment, fault->supplier,
							arena);
			else if (fault_has(fault, TRAIT_LACKS_LIBRARY) &&
				 (fault_is_trouble(fault) || is_of_replacement(plan, fault)))
				is_longer |= add_suppliers(plan, fault);
		}
	}
	return is_longer;
}
