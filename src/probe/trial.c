#include "probe/trial.h"

#include "fatbin/payload.h"
#include "predict/trial.h"
#include "probe/libcuda.h"
#include "target/parse.h"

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

void trials_init(struct trials *trials, size_t target_count, unsigned timeout_s)
{
	*trials =
		(struct trials){ memory_zeroed(target_count, sizeof(struct child)), target_count };
	for (size_t i = 0; i < target_count; i++)
		trials->children[i].timeout_s = timeout_s;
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

static struct trial try_bytes(struct child *child, struct reader bytes, struct arena *arena)
{
	struct answer_message answer;
	uint64_t size = bytes.size;
	enum child_result result = child_send(child, &size, sizeof(size));

	if (result == CHILD_OK)
		result = child_send(child, bytes.data, bytes.size);
	if (result == CHILD_OK)
		result = child_receive(child, &answer, sizeof(answer));
	if (result != CHILD_OK)
		return (struct trial){ .state = result == CHILD_HUNG ? TRIAL_HUNG : TRIAL_CRASHED };
	answer.log[sizeof(answer.log) - 1] = '\0';
	return (struct trial){ TRIAL_ANSWERED, (unsigned)answer.status,
			       answer.log[0] ? arena_string(arena, trim(answer.log)) : NULL };
}

struct error *trials_run(struct trials *trials, struct file *file, const target_list *targets)
{
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(file->source);
	SCOPED(window_deinit) struct window window = { .source = file->source };
	size_t count = file->containers.count;

	file->measured.trials =
		arena_zeroed(&file->arena, targets->count * count, sizeof(struct trial));
	for (size_t number = 0; number < count; number++) {
		const struct container *container = &file->containers.at[number];
		bool is_tried = trial_is_meaningful(container);
		struct reader bytes = { 0 };

		if (is_tried && container->bare)
			TRY(payload_whole(&unpacker, container->images, &bytes));
		else if (is_tried)
			TRY(window_view(&window, container->offset, container->size, &bytes));
		for (size_t i = 0; i < targets->count; i++) {
			struct trial *trial = &file->measured.trials[i * count + number];

			if (is_tried) {
				TRY(ensure_running(&trials->children[i], &targets->at[i]));
				*trial = try_bytes(&trials->children[i], bytes, &file->arena);
			}
			trial_compare(trial, file, container, &targets->at[i]);
		}
	}
	return NULL;
}

void trials_deinit(struct trials *trials)
{
	for (size_t i = 0; i < trials->count; i++)
		child_stop(&trials->children[i]);
	free(trials->children);
}
