/* The public functions that run a command, as the tool does. */
#include "command/job.h"

#include "api/records.h"

struct fatscan_job {
	struct job job;
	struct draft document;
	name_list messages;
	atomic_bool is_cancelled;
	bool has_run;
	struct error *error;
};

static void keep_message(void *context, const char *message)
{
	struct fatscan_job *job = context;

	*vec_push(&job->messages) = arena_string(&job->job.arena, message);
}

static bool goes_on(void *context, uint64_t examined)
{
	struct fatscan_job *job = context;

	(void)examined;
	return !job->is_cancelled;
}

int fatscan_job_new(const char *command, struct fatscan_job **ret)
{
	enum command_id id = COMMAND_SCAN;

	while (id < COMMAND_COUNT &&
	       !same_text(command, id == COMMAND_SCAN ? "scan" : command_table[id].name))
		id++;
	if (id == COMMAND_COUNT || !ret)
		return FATSCAN_MISUSE;

	struct fatscan_job *job = *ret = memory_zeroed(1, sizeof(*job));
	job->job.options.command = id;
	job->job.caller = (struct job_caller){ keep_message, goes_on, .context = job };
	draft_init(&job->document, &job->job.page);
	job->job.page.out = job->document.page.out;
	return FATSCAN_OK;
}

int fatscan_job_add(struct fatscan_job *job, const char *operand)
{
	if (!job || !operand || job->has_run)
		return FATSCAN_MISUSE;
	*vec_push(&job->job.options.operands) = arena_string(&job->job.options.arena, operand);
	return FATSCAN_OK;
}

static int finish_call(struct fatscan_job *job, struct error *error)
{
	error_free(job->error);
	job->error = error;
	if (!error)
		return FATSCAN_OK;
	return error->kind == ERROR_USAGE ? FATSCAN_USAGE : FATSCAN_UNREADABLE;
}

static struct error *set_option(struct options *options, const char *name, const char *value)
{
	int id = option_find(name);

	if (id < 0 || id == OPTION_HELP || id == OPTION_VERSION)
		return error_new(ERROR_USAGE, "unknown option \"%.40s\"; the nearest is %s", name,
				 option_nearest(name, options->command));
	if (!option_table[id].argument != !value)
		return error_new(ERROR_USAGE, value ? "%s takes no value" : "%s needs a value",
				 name);
	*vec_push(&options->values[id]) = arena_string(&options->arena, value ? value : "");
	return NULL;
}

int fatscan_job_set(struct fatscan_job *job, const char *option, const char *value)
{
	if (!job || !option || job->has_run)
		return FATSCAN_MISUSE;
	return finish_call(job, set_option(&job->job.options, option, value));
}

struct running {
	struct fatscan_job *job;
	struct error *error;
	const struct fatscan_result *result;
};

static void *run_job(void *context)
{
	struct running *run = context;
	struct job *job = &run->job->job;

	run->error = job_prepare(job);
	if (!run->error)
		run->error = job_run(job);
	if (run->error)
		return NULL;

	struct fatscan_result result = {
		.struct_size = sizeof(result),
		.document = draft_text(&run->job->document),
		.messages = run->job->messages.at,
		.message_count = run->job->messages.count,
		.answers = answer_records_new(&job->stacks, &job->arena),
		.answer_count = job->stacks.targets ? job->stacks.targets->count : 0,
		.exit_status = job->status,
	};
	result.document_size = run->job->document.size;
	run->result = arena_copy(&job->arena, &result, sizeof(result));
	return NULL;
}

int fatscan_job_run(struct fatscan_job *job, const struct fatscan_result **ret)
{
	struct running run = { job };

	if (!job || !ret || job->has_run)
		return FATSCAN_MISUSE;
	job->has_run = true;
	/* The demangler needs more stack than some callers' threads have. */
	thread_call(run_job, &run);
	*ret = run.result;

	int status = finish_call(job, run.error);
	return status && job->is_cancelled ? FATSCAN_CANCELLED : status;
}

void fatscan_job_cancel(struct fatscan_job *job)
{
	if (job)
		job->is_cancelled = true;
}

const char *fatscan_job_error(const struct fatscan_job *job)
{
	return job && job->error ? job->error->message : "";
}

void fatscan_job_free(struct fatscan_job *job)
{
	if (!job)
		return;
	job_deinit(&job->job);
	draft_deinit(&job->document);
	vec_deinit(&job->messages);
	error_free(job->error);
	free(job);
}
