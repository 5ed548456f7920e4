/* --on, --machine and --min-driver: the file on the machines that it is meant for. */
#include "audit/check.h"
#include "fatbin/kernels.h"

struct failing {
	const struct judge *judge;
	const struct judgement *judgement;
};

static bool fails_there(const struct container *container, const void *context)
{
	const struct failing *failing = context;

	return container_counts(failing->judge, container) &&
	       failing->judgement->loads[shape_number(failing->judge, container)].outcome ==
		       OUTCOME_FAILS;
}

static void check_target(struct check *check, const struct assessment *assessment,
			 const struct judgement *judgement, struct finding finding)
{
	static const enum rule rules[VERDICT_COUNT] = { [VERDICT_PARTIAL] = RULE_LOAD_PARTIAL,
							[VERDICT_UNKNOWN] = RULE_UNDECIDED,
							[VERDICT_FAILS] = RULE_LOAD_FAILS };
	SCOPED(vec_deinit) VEC(const struct container *) stranded = { 0 };
	const struct verdict *verdict = &judgement->verdict;
	struct failing failing = { &assessment->judge, judgement };
	const struct target *target = judgement->target;
	/* The newest driver changes with our tables, and a baseline must outlast that. */
	struct label subject = target->driver_assumed ?
				       cc_label(target->sm) :
				       label_printf("%s@cuda%s", cc_label(target->sm).text,
						    version_label(target->driver.cuda).text);

	/* Damage has a rule of its own. */
	if (verdict->kind < VERDICT_PARTIAL || verdict->kind == VERDICT_NONE ||
	    verdict->cause.reason == REASON_DAMAGED)
		return;
	if (verdict->kind == VERDICT_PARTIAL && check_runs_rule(check, RULE_LOAD_PARTIAL)) {
		kernels_load(assessment->file, fails_there, &failing, check->workers);
		vec_each(container, &assessment->file->containers)
			if (fails_there(container, &failing))
				*vec_push(&stranded) = container;
	}
	finding.subject = subject.text;
	finding.container_count = stranded.count;
	check_report(check, finding, rules[verdict->kind],
		     &(struct evidence){ .assessment = assessment,
					 .judgement = judgement,
					 .containers = stranded.at });
}

static void check_min_driver(struct check *check, const struct assessment *assessment,
			     struct finding finding)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	const struct judge *judge = &assessment->judge;
	const struct driver *driver = check->options.min_driver;
	struct evidence evidence = { .assessment = assessment, .promised = driver->cuda };
	struct target example = { 0 };
	bool has_sass = false;

	vec_each(shape, &judge->shapes)
		has_sass |= shape->counts && container_has(shape->example, IMAGE_SASS);

	/* A Jetson takes others' SASS only on late drivers, so it is judged only by a file meant
	 * for it. */
	uint64_t by_sass = assessment->coverage.native | assessment->coverage.partial;
	each_gpu(row, (by_sass && !(by_sass & gpus_discrete()) ? by_sass : gpus_discrete()) &
			      ~ARCH_BIT(ARCH_LATER)) {
		struct target target = target_for_gpu(gpu_sm(row));
		struct verdict newest = judge_target(judge, &target, NULL);

		/* Where a file has no SASS at all, its PTX is not a mere extra. */
		if (!driver_serves_gpu(driver, target.sm) || newest.kind == VERDICT_FAILS ||
		    (has_sass && !newest.outcomes[OUTCOME_NATIVE]))
			continue;
		target.driver = *driver;

		struct verdict there = judge_target(judge, &target, NULL);
		if (verdict_holds(judge, &newest, &there))
			continue;
		if (!evidence.gpus)
			example = target;
		evidence.gpus |= ARCH_BIT(row);
	}
	finding.subject = arena_string(&arena, driver_label(driver).text);
	if (evidence.gpus) {
		struct judgement judgement = judgement_of(judge, &example, &arena);

		evidence.judgement = &judgement;
		check_report(check, finding,
			     judgement.verdict.kind == VERDICT_UNKNOWN ? RULE_UNDECIDED :
									 RULE_MIN_DRIVER,
			     &evidence);
	} else if (assessment->coverage.jit_floor > driver->cuda) {
		evidence.found = assessment->coverage.jit_floor;
		evidence.gpus = assessment->coverage.jit;
		check_report(check, finding, RULE_JIT_DRIVER, &evidence);
	}
}

uint64_t rules_served_on(const struct assessment *assessment, const struct driver *driver)
{
	uint64_t served = 0;

	each_gpu(row, coverage_served(&assessment->coverage)) {
		struct target target = target_for_gpu(gpu_sm(row));

		target.driver = *driver;
		if (judge_target(&assessment->judge, &target, NULL).kind < VERDICT_UNKNOWN)
			served |= ARCH_BIT(row);
	}
	return served;
}

void rules_driver(struct check *check, const struct assessment *assessment,
		  const struct finding *place)
{
	for (size_t i = 0; i < assessment->target_count; i++)
		check_target(check, assessment, &assessment->judgements[i], *place);
	if (check->options.min_driver && assessment->file->containers.count)
		check_min_driver(check, assessment, *place);
}
