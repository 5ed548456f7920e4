/* The public functions that judge. */
#include <stdio.h>
#include <stdlib.h>

#include "api/records.h"
#include "result/build.h"
#include "result/complete.h"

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
	struct variables variables = { 0 };

	TRY(target_parse(text, ret));
	for (; assignments && *assignments; assignments++)
		TRY(variables_set(&variables, *assignments));
	variables_apply(&variables, &ret->settings);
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

static struct file *file_of(const struct fatscan_file *record)
{
	return ((const struct file_record *)record)->file;
}

static struct verdict_record *verdict_record_new(enum verdict_kind kind, const char *path)
{
	struct verdict_record *record = memory_zeroed(1, sizeof(*record));

	record->public.struct_size = sizeof(record->public);
	record->public.verdict = verdict_names[kind];
	record->public.path = arena_string(&record->arena, path);
	return record;
}

static void set_cause(struct verdict_record *record, const struct file_account *account)
{
	const struct verdict *verdict = &account->answer.verdict;

	record->public.error =
		verdict_has_failure(verdict) ? cuda_status_name(verdict->cause.status) : NULL;
	record->public.reason = reason_names[verdict->cause.reason];
	record->public.assumption = assumption_names[verdict->cause.assumption];
	record->public.fix_driver = branch_string(account->fix_driver, &record->arena);
}

int fatscan_predict(const struct fatscan_file *file, const struct fatscan_target *target,
		    const struct fatscan_verdict **ret)
{
	if (!file || !target || !ret)
		return FATSCAN_MISUSE;

	SCOPED(stack_file_deinit) struct stack_file alone;
	SCOPED(arena_deinit) struct arena arena = { 0 };
	stack_file_init(&alone, file_of(file));

	struct file_account account = file_account_on(&alone, &target->target, &arena);

	struct verdict_record *record = verdict_record_new(account.answer.verdict.kind, file->path);
	const struct fatscan_load **loads =
		arena_zeroed(&record->arena, file->container_count, sizeof(void *));

	set_cause(record, &account);
	record->public.loads = loads;
	record->public.load_count = file->container_count;
	vec_each(container, &alone.file->containers) {
		struct load load = account_of(&account, container)->load;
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

	SCOPED(arena_deinit) struct arena arena = { 0 };
	struct inventory borrowed = { .files = { arena_zeroed(&arena, count, sizeof(void *)),
						 count } };
	target_list targets = { arena_copy(&arena, &target->target, sizeof(struct target)), 1 };
	SCOPED(stacks_deinit) struct stacks stacks;

	for (size_t i = 0; i < count; i++)
		borrowed.files.at[i] = file_of(files[i]);
	stacks_init(&stacks, &borrowed, &targets, &(struct stack_options){ 0 });
	result_complete(&stacks, true);

	const struct stack_file *worst = stacks.totals.worst[0];
	struct verdict_record *record =
		verdict_record_new(worst ? worst->accounts->answer.verdict.kind : VERDICT_NONE,
				   worst ? worst->set->path : NULL);

	if (worst)
		set_cause(record, worst->accounts);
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
