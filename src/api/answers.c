/* A job's answers as public records. */
#include "api/records.h"
#include "faults/answer.h"

static const struct fatscan_fix *fix_record_new(const struct naming *naming,
						const struct cause *cause, const struct fix *fix,
						struct arena *arena)
{
	struct fatscan_fix record = {
		sizeof(record), fix_kind_names[fix->kind],
		arena_string(arena, words_fix(naming, fix, cause->fault->file, cause->target).text),
		.command = fix->command
	};

	if (fix->kind == FIX_DRIVER) {
		record.first_driver = branch_string(fix->first, arena);
		record.last_driver = branch_string(fix->last, arena);
	}
	return arena_copy(arena, &record, sizeof(record));
}

static const struct fatscan_cause *cause_record_new(const struct naming *naming,
						    const struct answer *answer,
						    const struct cause *cause, struct arena *arena)
{
	SCOPED(explanation_deinit) struct explanation words;
	const struct fatscan_fix **fixes = arena_zeroed(arena, cause->fixes->count, sizeof(void *));
	const struct fault *fault = cause->fault;
	name_list paths = cause_paths(cause);

	vec_freeze(&paths, arena);
	explain_cause(&words, naming, answer, cause);

	struct fatscan_cause record = {
		.struct_size = sizeof(record),
		.answer = answer_names[fault->weight],
		.reason = fault_name(fault),
		.message = arena_string(arena, words.sentences),
		.error = cuda_status_name(fault->status),
		.error_text = arena_string(arena, words.error),
		.package = fault->package ? fault->package->name : NULL,
		.package_version = fault->package ? fault->package->version : NULL,
		.paths = paths.at,
		.path_count = paths.count,
		.fixes = fixes,
	};
	vec_each(fix, cause->fixes)
		fixes[record.fix_count++] = fix_record_new(naming, cause, fix, arena);
	return arena_copy(arena, &record, sizeof(record));
}

static const struct fatscan_answer *
answer_record_new(const struct naming *naming, const struct answer *answer, struct arena *arena)
{
	const struct fatscan_cause **causes =
		arena_zeroed(arena, answer->causes.count, sizeof(void *));
	const struct target *machine = answer->machine;
	struct label driver = driver_label(&machine->driver);
	struct fatscan_answer record = {
		.struct_size = sizeof(record),
		.answer = answer_names[answer->kind],
		.gpu = machine->gpu[0] ? machine->gpu : NULL,
		.cc = arena_string(arena, cc_label(machine->sm).text),
		.driver = arena_string(arena, driver.text[0] ? driver.text : NULL),
		.oldest_driver = branch_string(answer->oldest_driver, arena),
		.jit_size = answer->jit_size,
		.causes = causes,
	};

	const struct fatscan_cause **conditions =
		arena_zeroed(arena, answer->conditions.count, sizeof(void *));

	record.conditions = conditions;
	vec_each(cause, &answer->conditions)
		conditions[record.condition_count++] =
			cause_record_new(naming, answer, cause, arena);
	vec_each(cause, &answer->causes)
		causes[record.cause_count++] = cause_record_new(naming, answer, cause, arena);
	return arena_copy(arena, &record, sizeof(record));
}

const struct fatscan_answer *const *answer_records_new(const struct stacks *stacks,
						       struct arena *arena)
{
	size_t count = stacks->targets ? stacks->targets->count : 0;
	const struct fatscan_answer **answers = arena_zeroed(arena, count, sizeof(void *));
	SCOPED(naming_deinit) struct naming naming;

	naming_init(&naming, stacks, false);
	for (size_t i = 0; i < count; i++)
		answers[i] = answer_record_new(&naming, &stacks->answers[i], arena);
	return answers;
}
