/* --on, --machine and --min-driver: a file on the machines that it is meant for. */
#include "audit/rules.h"
#include "predict/verdict.h"
#include "stack/variants.h"

struct label target_as_subject(const struct target *target)
{
	if (target->driver_assumed)
		return cc_label(target->sm);
	return label_printf("%s@cuda%s", cc_label(target->sm).text,
			    version_label(target->driver.cuda).text);
}

/* A user may never reach them, but a gate cannot count on that. */
static bool strands_refused_code(const struct code_answer *answer)
{
	return answer->extent == EXTENT_KERNELS && load_is_refused(answer->load);
}

/* RULE_NONE if all is well. Damage, links and the processor have rules of their own. */
static enum rule rule_for_load(const struct check *check, const struct stack_file *file,
			       const struct code_answer *answer)
{
	const struct verdict *verdict = &answer->verdict;

	if (verdict->cause.reason == REASON_DAMAGED)
		return RULE_NONE;
	/* A builder answers for every kernel. Of other people's packages, only the stack's faults
	 * count. */
	if (file_is_someone_elses(file->file) &&
	    (answer->kind < ANSWER_LIMITED || !stack_file_counts(file)))
		return RULE_NONE;
	if (verdict->kind == VERDICT_UNKNOWN)
		return RULE_UNDECIDED;
	if (verdict->kind == VERDICT_FAILS)
		return RULE_LOAD_FAILS;
	if (verdict->kind == VERDICT_PARTIAL && check_runs_rule(check->options, RULE_LOAD_PARTIAL))
		return RULE_LOAD_PARTIAL;
	return answer->kind == ANSWER_FAILS || strands_refused_code(answer) ? RULE_LOAD_FAILS :
									      RULE_NONE;
}

/* An override's list says which GPUs its containers are for. */
static bool is_meant_for(const struct file_overrides *overrides, const struct container *container,
			 unsigned sm)
{
	const struct override *override = override_with_list(overrides, container);

	return !override || override->gpus & (gpu_bit(sm) ? gpu_bit(sm) : ARCH_BIT(ARCH_LATER));
}

/* Leaves in @ret the counted containers that should load and do not. If overrides excuse all that
 * fail, gives one of them. */
static const struct override *find_stranded(const struct check *check,
					    const struct stack_file *file,
					    const struct target *target, container_list *ret)
{
	const struct override *excuse = NULL;

	vec_each(container, &file->file->containers) {
		size_t shape = shape_number(&file->profile, container);

		if (!load_counts(&file->profile.shapes.at[shape], file->scratch[shape]) ||
		    file->scratch[shape].outcome != OUTCOME_FAILS)
			continue;
		if (is_meant_for(&check->overrides, container, target->sm))
			*vec_push(ret) = container;
		else
			excuse = override_with_list(&check->overrides, container);
	}
	return ret->count ? NULL : excuse;
}

/* The variant that stands for a set may be for other GPUs, but then none of those that are for this
 * one loads. */
static bool other_variant_is_meant_for(const struct check *check, const struct stack_file *file,
				       unsigned sm)
{
	vec_each(other, &file->set->files) {
		SCOPED(file_overrides_deinit) struct file_overrides overrides = { 0 };

		if (*other == file)
			continue;
		file_overrides_init(&overrides, &check->options->overrides, (*other)->file);
		vec_each(container, &(*other)->file->containers)
			if (container_counts(&(*other)->profile, container) &&
			    is_meant_for(&overrides, container, sm))
				return true;
	}
	return false;
}

void rule_load(struct check *check, const struct stack_file *file, enum rule rule)
{
	for (size_t i = 0; file->set && i < check->stacks->targets->count; i++) {
		SCOPED(vec_deinit) container_list stranded = { 0 };
		const struct target *target = stack_file_target(file, i);
		struct code_answer answer = code_answer_on(file, target);

		if (rule_for_load(check, file, &answer) != rule ||
		    check_best_variant(check, file->set, target) != file)
			continue;
		verdict_on(&file->profile, target, file->scratch);

		const struct override *excuse = find_stranded(check, file, target, &stranded);
		if (answer.verdict.scope == SCOPE_PROCESS ||
		    (answer.kind == ANSWER_FAILS &&
		     other_variant_is_meant_for(check, file, target->sm)))
			excuse = NULL;
		/* What makes the summary say FAILS stays in sight, even where it is excused. */
		if (excuse && answer.kind != ANSWER_FAILS)
			continue;

		struct finding finding = finding_in(check, rule, file);
		finding.waived_by = excuse ? excuse->label : NULL;
		struct label subject = target_as_subject(&check->stacks->targets->at[i]);
		finding.subject = subject.text;
		finding.target = target;
		if (file_is_someone_elses(file->file) && answer.kind == ANSWER_LIMITED &&
		    !strands_refused_code(&answer) && !check->options->strict)
			finding.severity = SEVERITY_WARNING;
		if (rule == RULE_LOAD_PARTIAL)
			finding.containers = stranded;
		check_report(check, &finding);
	}
}

static bool has_sass(const struct profile *profile)
{
	vec_each(shape, &profile->shapes)
		if (shape->counts && container_has(shape->example, IMAGE_SASS))
			return true;
	return false;
}

uint64_t gpus_failing_on(const struct stack_file *file, const struct driver *driver,
			 struct target *ret_example)
{
	const struct profile *profile = &file->profile;
	const struct coverage *coverage = stack_file_coverage(file);
	uint64_t by_sass = coverage->native | coverage->partial, failing = 0;
	/* A Jetson takes others' SASS only on late drivers, so it is judged only by a file meant
	 * for it. */
	uint64_t gpus = by_sass && !(by_sass & gpus_discrete()) ? by_sass : gpus_discrete();

	each_gpu(row, gpus & ~ARCH_BIT(ARCH_LATER)) {
		struct target target = target_for_gpu(gpu_sm(row));
		struct verdict newest = verdict_on(profile, &target, NULL);

		/* Where a file has no SASS at all, its PTX is not a mere extra. */
		if (!driver_serves_gpu(driver, target.sm) || newest.kind == VERDICT_FAILS ||
		    (has_sass(profile) && !newest.outcomes[OUTCOME_NATIVE]))
			continue;
		target.driver = *driver;

		struct verdict there = verdict_on(profile, &target, NULL);
		if (verdict_holds(profile, &newest, &there))
			continue;
		if (!failing)
			*ret_example = target;
		failing |= ARCH_BIT(row);
	}
	return failing;
}

bool variant_stands_in(const struct stack_file *best, const struct stack_file *file,
		       const struct target *target)
{
	return best != file && code_answer_on(best, target).kind < ANSWER_UNKNOWN;
}

/* Whether, for each of these GPUs, another variant loads on the oldest driver. One that could not
 * be read may, and has a finding of its own. */
static bool variants_make_good(struct check *check, const struct stack_file *file, uint64_t gpus)
{
	if (file->set->unread)
		return true;
	each_gpu(row, gpus) {
		struct target target = target_for_gpu(gpu_sm(row));

		target.driver = *check->options->min_driver;

		const struct stack_file *best = check_best_variant(check, file->set, &target);

		if (!variant_stands_in(best, file, &target))
			return false;
	}
	return true;
}

void rule_min_driver(struct check *check, const struct stack_file *file, enum rule rule)
{
	const struct driver *driver = check->options->min_driver;
	struct target example;
	uint64_t gpus = driver && file->set ? gpus_failing_on(file, driver, &example) : 0;

	if (!gpus || variants_make_good(check, file, gpus))
		return;

	bool is_unknown = verdict_on(&file->profile, &example, NULL).kind == VERDICT_UNKNOWN;
	if (rule != (is_unknown ? RULE_UNDECIDED : RULE_MIN_DRIVER))
		return;

	struct finding finding = finding_in(check, rule, file);
	struct label subject = driver_label(driver);
	finding.subject = subject.text;
	finding.gpus = gpus;
	finding.target = arena_copy(&check->arena, &example, sizeof(example));
	check_report(check, &finding);
}

void rule_jit_driver(struct check *check, const struct stack_file *file, enum rule rule)
{
	const struct driver *driver = check->options->min_driver;
	struct target example;

	if (!file->file->containers.count)
		return;

	const struct coverage *coverage = stack_file_coverage(file);
	if (driver && coverage->jit_floor > driver->cuda &&
	    !gpus_failing_on(file, driver, &example)) {
		struct finding finding = finding_in(check, rule, file);
		struct label subject = driver_label(driver);

		finding.subject = subject.text;
		finding.promised = driver->cuda;
		finding.found = coverage->jit_floor;
		finding.gpus = coverage->jit;
		check_report(check, &finding);
	}
	package_report_jit_driver(check, file);
}

void rule_undecided(struct check *check, const struct stack_file *file, enum rule rule)
{
	list_report_undecided(check, file);
	rule_load(check, file, rule);
	rule_min_driver(check, file, rule);
}
