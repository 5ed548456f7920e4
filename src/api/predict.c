/* The public functions that judge. */
#include <stdio.h>

#include "api/records.h"
#include "predict/tally.h"
#include "target/parse.h"

struct fatscan_target {
	struct target target;
};

struct verdict_record {
	struct fatscan_verdict public;
	struct arena arena;
};

static struct error *parse_target(const char *text, const char *const *assignments,
				  struct target *ret)
{
	struct environment environment = { 0 };

	TRY(target_parse(text, ret));
	for (; assignments && *assignments; assignments++)
		TRY(environment_set(&environment, *assignments));
	environment_apply(&environment, &ret->settings);
	return NULL;
}

int fatscan_target_parse(const char *text, const char *const *environment, char *error,
			 size_t error_size, struct fatscan_target **ret)
{
	struct target target;

	if (!text || !ret)
		return FATSCAN_MISUSE;

	AUTO(error_free) struct error *failure = parse_target(text, environment, &target);
	if (failure) {
		if (error)
			snprintf(error, error_size, "%s", failure->message);
		return FATSCAN_UNREADABLE;
	}
	*ret = memory_zeroed(1, sizeof(**ret));
	(*ret)->target = target;
	return FATSCAN_OK;
}

void fatscan_target_free(struct fatscan_target *target)
{
	free(target);
}

static void assess(struct assessment *assessment, const struct fatscan_file *file,
		   struct target *target)
{
	assessment_init(assessment, ((const struct file_record *)file)->file,
			&(target_list){ .at = target, .count = 1 });
}

static struct verdict_record *verdict_record_new(enum verdict_kind kind, const char *path)
{
	struct verdict_record *record = memory_zeroed(1, sizeof(*record));

	record->public.struct_size = sizeof(record->public);
	record->public.verdict = verdict_names[kind];
	record->public.path = arena_string(&record->arena, path);
	return record;
}

static void set_cause(struct verdict_record *record, const struct judgement *judgement)
{
	const struct verdict *verdict = &judgement->verdict;

	record->public.error = verdict->kind == VERDICT_FAILS || verdict->kind == VERDICT_PARTIAL ?
				       cuda_status_name(verdict->cause.status) :
				       NULL;
	record->public.reason = reason_names[verdict->cause.reason];
	record->public.assumption = assumption_names[verdict->cause.assumption];
	record->public.fix_driver = branch_string(judgement->mending_driver, &record->arena);
}

int fatscan_predict(const struct fatscan_file *file, const struct fatscan_target *target,
		    const struct fatscan_verdict **ret)
{
	if (!file || !target || !ret)
		return FATSCAN_MISUSE;

	SCOPED(assessment_deinit) struct assessment assessment;
	struct target copy = target->target;
	assess(&assessment, file, &copy);

	const struct judgement *judgement = assessment.judgements;
	struct verdict_record *record = verdict_record_new(judgement->verdict.kind, file->path);
	const struct fatscan_load **loads =
		arena_zeroed(&record->arena, file->container_count, sizeof(void *));

	set_cause(record, judgement);
	record->public.loads = loads;
	record->public.load_count = file->container_count;
	vec_each(container, &assessment.file->containers) {
		struct load load = judgement->loads[shape_number(&assessment.judge, container)];
		struct fatscan_load public = {
			sizeof(public),
			outcome_names[load.outcome],
			reason_names[load.reason],
			cuda_status_name(load.status),
			load.input ? -1 : load.image,
		};

		*loads++ = arena_copy(&record->arena, &public, sizeof(public));
	}
	*ret = &record->public;
	return FATSCAN_OK;
}

int fatscan_predict_set(const struct fatscan_file *const *files, size_t count,
			const struct fatscan_target *target, const struct fatscan_verdict **ret)
{
	for (size_t i = 0; i < count; i++)
		if (!files || !files[i])
			return FATSCAN_MISUSE;
	if (!target || !ret)
		return FATSCAN_MISUSE;

	SCOPED(tally_deinit) struct tally tally;
	struct target copy = target->target;
	tally_init(&tally, 1, false);
	for (size_t i = 0; i < count; i++) {
		SCOPED(assessment_deinit) struct assessment assessment;

		assess(&assessment, files[i], &copy);
		tally_add(&tally, &assessment);
	}
	tally_finish(&tally);

	struct verdict_record *record =
		verdict_record_new(tally.totals->kind, tally.totals->worst_path);
	for (size_t i = 0; i < count && !record->public.reason; i++) {
		SCOPED(assessment_deinit) struct assessment assessment;

		assess(&assessment, files[i], &copy);
		if (assessment.judgements->verdict.kind == tally.totals->kind &&
		    (same_text(files[i]->path, record->public.path) ||
		     same_text(assessment.variant_key, record->public.path)))
			set_cause(record, assessment.judgements);
	}
	*ret = &record->public;
	return FATSCAN_OK;
}

void fatscan_verdict_free(const struct fatscan_verdict *verdict)
{
	struct verdict_record *record = (struct verdict_record *)verdict;

	if (record)
		arena_deinit(&record->arena);
	free(record);
}
