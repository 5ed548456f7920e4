/* What --run has seen outranks what was predicted. */
#include "faults/kind.h"
#include "model/supplier.h"
#include "stack/exclusion.h"

/* What a run saw on the GPU says nothing of another GPU or driver. */
static bool met_machine(const struct run *run, const struct target *machine)
{
	return machine && run->sm == machine->sm && same_text(run->driver, machine->driver.number);
}

/* By its folder and name, since the process knows it by its real path. */
static bool has_mapped(const struct run *run, const struct file *file)
{
	const char *ending = base_name(file->path);

	while (ending > file->path && (--ending, ending > file->path && ending[-1] != '/'))
		;
	vec_each(path, &run->mapped)
		if (ends_with(*path, ending))
			return true;
	return false;
}

static bool is_of_loading(const struct fault *fault)
{
	return fault->kind->in_link || fault_has(fault, TRAIT_FILE_IS_GONE);
}

static void heed_success(const struct run *run, bool has_worked, struct fault *fault)
{
	bool is_loaded = fault->kind->in_link && fault->kind->stage < STAGE_VERSIONS &&
			 has_mapped(run, fault->file->file) &&
			 !(fault->link && fault->link->is_opened_later);

	is_loaded |= fault_has(fault, TRAIT_FILE_IS_GONE) && fault->weight == ANSWER_UNKNOWN;

	fault->is_disproved = fault->weight != WEIGHT_NOTE &&
			      (is_loaded || (has_worked && (fault->weight == ANSWER_FAILS ||
							    fault->weight == WEIGHT_CONDITION)));
	if (fault->is_disproved)
		fault->weight = WEIGHT_NOTE;
	else if (fault->at_import)
		fault->weight = ANSWER_LIMITED;
	fault->at_import = false;
}

static bool mentions(const struct run *run, const char *name)
{
	return name && ((run->output && strstr(run->output, name)) ||
			(run->error && strstr(run->error, name)));
}

/* How well a predicted fault explains a failed run; 0 if it does not. */
static int fit_of(const struct package *package, const struct fault *fault)
{
	const struct run *run = package->run;
	bool is_own = fault->package == package || fault->required_by == package;
	bool is_named = is_of_loading(fault) &&
			mentions(run, fault->unresolved && fault->unresolved->symbol ?
					      fault->unresolved->symbol :
					      fault->need);

	if (is_named && (is_own || fault->weight == ANSWER_FAILS))
		return 3 + is_own;
	if (!run->has_imported &&
	    (run->outcome != RUN_FAILS ||
	     starts_with(run->error ? run->error : "", "ModuleNotFoundError") ||
	     fault->kind->stage >= STAGE_CODE))
		return 0;
	if (is_own && fault->weight >= ANSWER_LIMITED &&
	    !(is_of_loading(fault) && !run->has_imported && fault->file &&
	      has_mapped(run, fault->file->file)))
		return 1 + (fault->weight == ANSWER_FAILS);
	if (is_own && fault_has(fault, TRAIT_PROCESSOR_ONLY))
		return run->has_imported;
	/* NVIDIA's libraries and compilers serve every package. */
	return run->has_imported && fault->weight >= ANSWER_LIMITED &&
	       (!fault->package || supplier_is_nvidias(fault->package->name));
}

/* A package that another's failure takes down ends in the same line. */
static const struct package *first_to_fail_so(const struct stack *stack,
					      const struct package_role *own)
{
	const struct package_role *first = own;

	vec_each(role, &stack->roles)
		if (run_has_failed(role->package->run) &&
		    role->package->run->outcome == RUN_FAILS &&
		    same_text(role->package->run->error, own->package->run->error) &&
		    package_requires(first->package, role->package->name,
				     &own->environment->platform))
			first = role;
	return first->package;
}

static void heed_failure(const struct stack *stack, const struct package_role *role,
			 struct fault like, fault_list *faults)
{
	const struct package *package = role->package;
	struct fault *best = NULL;
	int best_fit = 0;

	vec_each(fault, faults) {
		int fit = fault->kind == like.kind ? 0 : fit_of(package, fault);

		best = fit > best_fit ? fault : best;
		best_fit = MAX(best_fit, fit);
	}
	/* That a build for the processor cannot use the GPU is no news, and weighs what it did. */
	if (best && !fault_has(best, TRAIT_PROCESSOR_ONLY)) {
		enum answer_kind weight = best->weight;

		vec_each(fault, faults)
			if (fault->kind == best->kind && fault->package == best->package &&
			    fault->weight == weight &&
			    (fault == best || fit_of(package, fault) == best_fit)) {
				fault->run = fault->run && fault->package != package ? fault->run :
										       package->run;
				fault->at_import = !package->run->has_imported;
				fault->weight = ANSWER_FAILS;
			}
	}
	if (best || first_to_fail_so(stack, role) != package)
		return;
	like.package = package;
	like.environment = role->environment;
	like.text = package->path;
	like.run = package->run;
	like.at_import = !package->run->has_imported;
	*vec_push(faults) = like;
}

static void heed_runs(const struct stack *stack, const struct target *machine, struct fault like,
		      fault_list *faults)
{
	vec_each(fault, faults) {
		const struct run *run = fault->package ? fault->package->run : NULL;

		if (run && run->has_imported)
			heed_success(run, run->outcome == RUN_WORKS && met_machine(run, machine),
				     fault);
	}
	vec_each(role, &stack->roles) {
		const struct run *run = role->package->run;

		if (run_has_failed(run) && (!run->has_imported || met_machine(run, machine)) &&
		    !package_is_ignored(stack, role->package))
			heed_failure(stack, role, like, faults);
	}
}

static void say_run_failed(const struct explainer *explainer)
{
	static const char *const verbs[RUN_OUTCOME_COUNT] = {
		[RUN_FAILS] = "fails", [RUN_CRASHES] = "crashes", [RUN_HANGS] = "hangs"
	};
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text, "%s %s %s. Its files do not explain that.",
		    name_of_package(fault->package).text, verbs[fault->run->outcome],
		    fault->run->has_imported ? "on its first job on the GPU" : "as it is imported");
	if (fault->run->outcome == RUN_HANGS)
		text_printf(explainer->text, " --timeout gives it more time.");
}

/* A report lists only some packages, and may have been cut. */
static void find_reported_error(const struct stack *stack, const struct target *machine,
				struct fault like, struct faults *faults)
{
	(void)machine;
	vec_each(fault, &faults->list)
		if (fault->weight >= ANSWER_LIMITED)
			return;
	vec_each(role, &stack->roles)
		vec_each(claim, &role->package->claims) {
			like.text = claim->text;
			if (claim->kind == CLAIM_REPORTED_ERROR)
				*vec_push(&faults->list) = like;
		}
}

static void say_reported_error(const struct explainer *explainer)
{
	text_printf(
		explainer->text,
		"The report shows an error that none of the packages it names would give. \"python -m fatscan\" in that environment sees them all.");
	explainer->ret->error = explainer->fault->text;
}

static const struct fault_kind kinds[] = {
	{ "error-not-explained", STAGE_UNEXPLAINED, ANSWER_UNKNOWN,
	  .traits = TRAIT_NO_RELEASE_MENDS, .in_answer = find_reported_error,
	  .say = say_reported_error },
	{ "run-failed", STAGE_IMPORT_ORDER, ANSWER_FAILS, .traits = TRAIT_NO_RELEASE_MENDS,
	  .grouping = BY_PACKAGE, .after_all = heed_runs, .say = say_run_failed },
};

FAMILY(run_family, kinds);
