#include "probe/machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "cuda/status.h"
#include "input/lines.h"
#include "probe/child.h"
#include "probe/libcuda.h"
#include "target/parse.h"

#define MAX_GPUS 64

/* The child sends this after each step, so that what it learned outlives it. */
struct survey {
	bool finished;
	enum machine_state state;
	int status, version, gpu_count;
	char path[PATH_MAX]; /* or why the library could not be loaded */
	struct {
		char name[96];
		int major, minor;
	} gpus[MAX_GPUS];
};

static int list_gpus(const struct libcuda *cuda, struct survey *survey)
{
	int count = 0, status = cuda->cuDeviceGetCount(&count), device;

	for (int i = 0; !status && i < MIN(count, MAX_GPUS); i++) {
		status = cuda->cuDeviceGet(&device, i);
		if (!status)
			status = cuda->cuDeviceGetName(survey->gpus[i].name,
						       sizeof(survey->gpus[i].name) - 1, device);
		if (!status)
			status = cuda->cuDeviceGetAttribute(&survey->gpus[i].major,
							    ATTRIBUTE_CAPABILITY_MAJOR, device);
		if (!status)
			status = cuda->cuDeviceGetAttribute(&survey->gpus[i].minor,
							    ATTRIBUTE_CAPABILITY_MINOR, device);
		survey->gpu_count += !status;
	}
	return status || count > 0 ? status : CUDA_NO_DEVICE;
}

static enum machine_state ask_driver(int socket, struct survey *survey)
{
	struct libcuda cuda;
	Dl_info library;

	if (!libcuda_open(&cuda)) {
		snprintf(survey->path, sizeof(survey->path), "%s", dlerror());
		return MACHINE_NO_DRIVER;
	}
	if (!cuda.cuDriverGetVersion || !cuda.cuInit)
		return MACHINE_NOT_A_DRIVER;
	if (dladdr((void *)cuda.cuInit, &library) && !realpath(library.dli_fname, survey->path))
		survey->path[0] = '\0';
	socket_send(socket, survey, sizeof(*survey));
	survey->status = cuda.cuDriverGetVersion(&survey->version);
	socket_send(socket, survey, sizeof(*survey));
	if (!survey->status)
		survey->status = cuda.cuInit(0);
	if (!survey->status && (!libcuda_can_list(&cuda) || survey->version <= 0))
		return MACHINE_NOT_A_DRIVER;
	if (!survey->status)
		survey->status = list_gpus(&cuda, survey);
	return survey->status ? MACHINE_FAILED : MACHINE_READY;
}

static void run_survey(int socket, void *survey)
{
	((struct survey *)survey)->state = ask_driver(socket, survey);
	((struct survey *)survey)->finished = true;
	socket_send(socket, survey, sizeof(struct survey));
}

const char *libcuda_number(const char *path)
{
	const char *name = base_name(path);
	struct driver driver;

	return skip_prefix(&name, "libcuda.so.") && driver_from_number(name, &driver) ? name : NULL;
}

struct label kernel_module_number(const char *text)
{
	const char *line = strstr(text, "NVRM");

	for (const char *at = line; at && *at && *at != '\n'; at++) {
		int size = (int)strspn(at, "0123456789.");

		if (at > line && at[-1] == ' ' && is_digit(*at) && memchr(at, '.', (size_t)size))
			return label_printf("%.*s", MIN(size, 20), at);
	}
	return (struct label){ 0 };
}

static void read_surroundings(struct machine *machine)
{
	SCOPED(text_deinit) struct text version = { 0 };
	struct variables variables;

	for (size_t i = 0; i < VARIABLE_COUNT; i++)
		variables.values[i] = getenv(variable_names[i]);
	variables_apply(&variables, &machine->settings);
	machine->visible_devices = arena_string(&machine->arena, getenv("CUDA_VISIBLE_DEVICES"));
	if (succeeded(text_read_file("/proc/driver/nvidia/version", MIB, &version)) &&
	    kernel_module_number(text_string(&version)).text[0])
		machine->kernel_module = arena_string(
			&machine->arena, kernel_module_number(text_string(&version)).text);
}

static void take_survey(const struct survey *survey, struct machine *machine)
{
	if (survey->finished && survey->state == MACHINE_NO_DRIVER) {
		if (!starts_with(survey->path,
				 "libcuda.so.1: cannot open shared object file: No such"))
			machine->load_error = arena_string(&machine->arena, survey->path);
		return;
	}
	machine->libcuda = survey->path[0] ? arena_string(&machine->arena, survey->path) : NULL;
	machine->driver = driver_from_cuda(version_from_api((unsigned)MAX(survey->version, 0)));
	/* The limits are those of the library that was loaded, whatever the kernel module is (rule
	 * 19). */
	if (machine->driver.cuda && libcuda_number(survey->path))
		snprintf(machine->driver.number, sizeof(machine->driver.number), "%s",
			 libcuda_number(survey->path));
	for (int i = 0; i < survey->gpu_count && machine->driver.cuda; i++) {
		struct target target = {
			.sm = (unsigned)(survey->gpus[i].major * 10 + survey->gpus[i].minor),
			.driver = machine->driver,
			.settings = machine->settings,
			.observed = true,
			.count = 1,
			.device = i,
		};

		target_set_gpu(&target, label_printf("%.95s", survey->gpus[i].name).text);
		target_list_add(&machine->targets, &target);
	}
}

void probe_machine(unsigned timeout_s, struct machine *ret)
{
	AUTO(free) struct survey *known = memory_zeroed(2, sizeof(*known));
	struct child child = { .timeout_s = timeout_s };
	AUTO(error_free) struct error *error = child_start(&child, run_survey, known);
	enum child_result result = CHILD_OK;

	*ret = (struct machine){ .state = MACHINE_NO_DRIVER };
	read_surroundings(ret);
	if (error) {
		ret->load_error = arena_string(&ret->arena, error->message);
		return;
	}
	while (!known->finished &&
	       (result = child_receive(&child, known + 1, sizeof(*known))) == CHILD_OK)
		known[0] = known[1];
	child_stop(&child);
	take_survey(known, ret);
	if (result == CHILD_OK) {
		ret->state = known->state;
		ret->status = (unsigned)known->status;
	} else if (result == CHILD_HUNG) {
		ret->state = MACHINE_HUNG;
		ret->status = timeout_s;
	} else {
		ret->state = MACHINE_CRASHED;
		ret->status = (unsigned)child.signal;
	}
}
