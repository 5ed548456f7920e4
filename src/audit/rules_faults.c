/* The stacks' own faults, as findings. They have been decided already, and are only filtered here.
 */
#include "audit/rules.h"

static struct finding finding_of_fault(struct check *check, enum rule rule,
				       const struct cause *cause, const struct fault *fault)
{
	if (fault->file)
		return finding_of_file(check, rule,
				       fault->subject ? fault->subject : fault->file->file);
	if (fault->subject || fault->package)
		return finding_at(check, rule, fault->subject ? fault->subject->path : fault->text);
	return finding_at(check, rule, cause->stack->name ? cause->stack->name : "");
}

/* A fault that no target changes is reported once, however many of them meet it. */
static void report_cause(struct check *check, enum rule rule, const struct answer *answer,
			 const struct cause *cause, struct index *seen)
{
	vec_each(fault, &cause->faults) {
		struct finding finding = finding_of_fault(check, rule, cause, fault);
		bool is_of_target = answer->machine && fault_depends_on_target(fault);
		struct label target =
			is_of_target ? target_as_subject(answer->machine) : (struct label){ 0 };

		finding.severity = fault->weight >= ANSWER_UNKNOWN || check->options->strict ?
					   SEVERITY_ERROR :
					   SEVERITY_WARNING;
		finding.subject = is_of_target || !fault->need ? target.text : fault->need;
		finding.cause = cause;
		finding.answer = answer;

		AUTO(free) char *key =
			memory_printf("%d %s\n%s", finding.severity, finding.path, finding.subject);

		if (index_add_text(seen, key, NULL))
			check_report(check, &finding);
	}
}

/* A builder can spare their users some conditions. */
static bool is_builders_condition(const struct fault *fault)
{
	return fault_has(fault, TRAIT_BUILDER_CAN_SPARE) &&
	       (fault->subject->owner || !fault->need) && !file_is_someone_elses(fault->subject);
}

void rule_faults(struct check *check, enum rule rule)
{
	const struct stacks *stacks = check->stacks;
	const char *name = rule_facts(rule).name;
	SCOPED(index_deinit) struct index seen = { 0 };

	for (size_t i = 0; i < MAX(stacks->targets->count, 1); i++) {
		const struct answer *answer =
			stacks->targets->count ? &stacks->answers[i] : stacks->without_target;

		vec_each(cause, &answer->causes)
			if (fault_name(cause->fault) == name)
				report_cause(check, rule, answer, cause, &seen);
		vec_each(cause, &answer->conditions)
			if (fault_name(cause->fault) == name && is_builders_condition(cause->fault))
				report_cause(check, rule, answer, cause, &seen);
	}
}
