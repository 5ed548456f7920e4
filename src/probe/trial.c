#include "probe/trial.h"

#include "fatbin/inspect.h"
#include "fatbin/payload.h"
#include "predict/trial.h"
#include "probe/libcuda.h"
#include "target/parse.h"

#include <poll.h>

#define PROGRESS_MS 200

struct answer_message {
	int status;
	char log[2048];
};

static void apply_settings(const struct settings *settings)
{
	/* Lazy loading would defer the errors that we are after, and the cache would be written to.
	 */
	setenv("CUDA_MODULE_LOADING", "EAGER", 1);
	unsetenv(variable_names[VARIABLE_MODULE_DATA_LOADING]);
	setenv("CUDA_CACHE_DISABLE", "1", 1);
	for (enum variable variable = 0; variable < VARIABLE_MODULE_LOADING; variable++)
		unsetenv(variable_names[variable]);
	if (settings->force_jit)
		setenv(variable_names[VARIABLE_FORCE_PTX_JIT], "1", 1);
	if (settings->disable_jit)
		setenv(variable_names[VARIABLE_DISABLE_PTX_JIT], "1", 1);
}

static void serve(int socket, void *context)
{
	const struct target *target = context;
	struct answer_message answer = { 0 };
	struct libcuda cuda;
	uint64_t size;

	apply_settings(&target->settings);
	answer.status = libcuda_open(&cuda) ? libcuda_enter(&cuda, target->device) : -1;
	while (socket_send(socket, &answer, sizeof(answer)) &&
	       socket_receive(socket, &size, sizeof(size))) {
		/* Aligned, as the driver wants it, and with the NUL that ends PTX. */
		AUTO(free) char *image = memory_zeroed(size + 1, 1);
		void *module;

		if (!socket_receive(socket, image, size))
			return;
		answer.status = libcuda_load(&cuda, image, answer.log, sizeof(answer.log), &module);
		if (!answer.status)
			cuda.cuModuleUnload(module);
	}
}

static struct error *ensure_running(struct child *child, const struct target *target)
{
	struct answer_message answer;

	if (child->pid)
		return NULL;
	TRY(child_start(child, serve, (void *)target));
	if (child_receive(child, &answer, sizeof(answer)) != CHILD_OK)
		return error_new(
			ERROR_UNREADABLE,
			"cannot verify on %s: the driver crashed or hung while making a context",
			target->gpu);
	if (!answer.status)
		return NULL;
	child_stop(child);
	if (answer.status < 0)
		return error_new(
			ERROR_UNREADABLE,
			"cannot verify on %s: this libcuda lacks the functions that load modules",
			target->gpu);
	return error_new(ERROR_UNREADABLE,
			 "cannot verify on %s: making a context gave CUDA error %d", target->gpu,
			 answer.status);
}

/* One file's containers on their way through one target's children. */
struct queue {
	const struct trials *trials;
	struct trial_pool *pool;
	const struct target *target;
	struct file *file;
	const bool *is_wanted;
	struct trial *results; /* for each container */
	size_t next, done, total;
	struct trial *pending[MOST_TRIAL_CHILDREN]; /* that each child is at; or NULL */
	uint64_t deadline_ms[MOST_TRIAL_CHILDREN];
	struct unpacker unpacker;
};

static void finish(struct queue *queue, size_t child, enum child_result result)
{
	TAKE(queue->pending[child])->state = result == CHILD_OK	  ? TRIAL_ANSWERED :
					     result == CHILD_HUNG ? TRIAL_HUNG :
								    TRIAL_CRASHED;
	queue->done++;
}

static void take_answer(struct queue *queue, size_t child)
{
	struct answer_message answer;
	enum child_result result =
		child_receive(&queue->pool->children[child], &answer, sizeof(answer));

	answer.log[sizeof(answer.log) - 1] = '\0';
	if (result == CHILD_OK)
		*queue->pending[child] =
			(struct trial){ .status = (unsigned)answer.status,
					.log = answer.log[0] ? arena_string(&queue->file->arena,
									    trim(answer.log)) :
							       NULL };
	finish(queue, child, result);
}

static struct error *hand_over(struct queue *queue, size_t child)
{
	const struct container *container = &queue->file->containers.at[queue->next];
	struct child *process = &queue->pool->children[child];
	struct reader bytes;

	TRY(container->bare ? payload_whole(&queue->unpacker, container->images, &bytes) :
			      window_view(&queue->unpacker.window, container->offset,
					  container->size, &bytes));

	uint64_t size = bytes.size;
	enum child_result result = child_send(process, &size, sizeof(size));

	if (result == CHILD_OK)
		result = child_send(process, bytes.data, bytes.size);
	queue->pending[child] = &queue->results[queue->next++];
	queue->deadline_ms[child] = clock_ms() + process->timeout_s * (uint64_t)1000;
	if (result != CHILD_OK)
		finish(queue, child, result);
	return NULL;
}

static struct error *keep_children_busy(struct queue *queue)
{
	for (size_t child = 0; child < queue->pool->size; child++) {
		while (queue->next < queue->file->containers.count &&
		       !queue->is_wanted[queue->next])
			queue->next++;
		if (queue->pending[child] || queue->next == queue->file->containers.count)
			continue;
		queue->pool->children[child].timeout_s = queue->trials->options.timeout_s;

		struct error *error = ensure_running(&queue->pool->children[child], queue->target);
		if (error && !child)
			return error;
		/* A GPU in exclusive mode, or a full one, takes no further context. */
		if (succeeded(error))
			TRY(hand_over(queue, child));
		else
			queue->pool->size = child;
	}
	return NULL;
}

static void wait_for_answers(struct queue *queue)
{
	struct child *children = queue->pool->children;
	struct pollfd waits[MOST_TRIAL_CHILDREN];

	for (size_t child = 0; child < MOST_TRIAL_CHILDREN; child++)
		waits[child] = (struct pollfd){ queue->pending[child] ? children[child].socket : -1,
						POLLIN };
	poll(waits, MOST_TRIAL_CHILDREN, PROGRESS_MS);
	for (size_t child = 0; child < MOST_TRIAL_CHILDREN; child++) {
		if (waits[child].revents) {
			take_answer(queue, child);
		} else if (queue->pending[child] && clock_ms() > queue->deadline_ms[child]) {
			child_stop(&children[child]);
			finish(queue, child, CHILD_HUNG);
		}
	}
}

static struct error *drain(struct queue *queue)
{
	while (queue->done < queue->total) {
		TRY(keep_children_busy(queue));
		wait_for_answers(queue);
		queue->trials->tell_progress(queue->trials->context, queue->file, queue->done,
					     queue->total);
	}
	return NULL;
}

/* After an error, a child that is still at work would answer for the wrong container. */
static void queue_deinit(struct queue *queue)
{
	for (size_t child = 0; child < MOST_TRIAL_CHILDREN; child++)
		if (queue->pending[child])
			child_stop(&queue->pool->children[child]);
	unpacker_deinit(&queue->unpacker);
}

struct error *trials_run(struct trials *trials, struct file *file, const target_list *targets,
			 struct workers *workers)
{
	size_t count = file->containers.count, total = 0;
	AUTO(free) size_t *stands_for = trials_choose(file, trials->options.tries_all);
	AUTO(free) bool *is_wanted = memory_zeroed(count, sizeof(*is_wanted));

	for (size_t i = 0; i < count; i++)
		is_wanted[i] = stands_for[i];
	inspect_picks(file, is_wanted, workers);
	for (size_t i = 0; i < count; i++) {
		is_wanted[i] &= trial_is_meaningful(&file->containers.at[i]);
		total += is_wanted[i];
	}
	while (trials->pools.count < targets->count)
		vec_push(&trials->pools)->size =
			MIN(workers_allowed(trials->options.jobs), MOST_TRIAL_CHILDREN);
	file->measured.trials =
		arena_zeroed(&file->arena, targets->count * count, sizeof(struct trial));
	for (size_t target = 0; target < targets->count; target++) {
		SCOPED(queue_deinit) struct queue queue = { trials,
							    &trials->pools.at[target],
							    &targets->at[target],
							    file,
							    is_wanted,
							    file->measured.trials + target * count,
							    .total = total,
							    .unpacker = UNPACKER(file->source) };

		TRY(drain(&queue));
		for (size_t i = 0; i < count; i++) {
			queue.results[i].stands_for = stands_for[i] > 1 ? stands_for[i] : 0;
			trial_compare(&queue.results[i], file, &file->containers.at[i],
				      queue.target);
		}
	}
	return NULL;
}

void trials_deinit(struct trials *trials)
{
	vec_each(pool, &trials->pools)
		for (size_t child = 0; child < MOST_TRIAL_CHILDREN; child++)
			child_stop(&pool->children[child]);
	vec_deinit(&trials->pools);
}
