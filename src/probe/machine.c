#include "probe/machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/path.h"
#include "cuda/gpu.h"
#include "cuda/status.h"
#include "input/lines.h"
#include "probe/child.h"
#include "probe/libcuda.h"
#include "probe/setup.h"
#include "target/parse.h"

#define MAX_GPUS 64
#define PTX_COMPILER "libnvidia-ptxjitcompiler.so.1"

/* The child sends this after each step, so that what it learned outlives it. */
struct survey {
	bool finished;
	enum machine_state state;
	int status, version, gpu_count;
	bool is_on_library_path, has_ptx_compiler, is_prohibited, is_taken;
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

/* A context is made only on a GPU in exclusive mode, where nothing else tells whether it is free.
 */
static void ask_compute_modes(const struct libcuda *cuda, struct survey *survey)
{
	survey->is_prohibited = survey->is_taken = true;
	for (int i = 0; i < survey->gpu_count && survey->is_taken; i++) {
		int device = 0, mode = 0;

		if (!cuda->cuDeviceGet(&device, i))
			cuda->cuDeviceGetAttribute(&mode, ATTRIBUTE_COMPUTE_MODE, device);
		survey->is_prohibited &= mode == COMPUTE_MODE_PROHIBITED;
		survey->is_taken = mode == COMPUTE_MODE_PROHIBITED ||
				   (mode == COMPUTE_MODE_EXCLUSIVE &&
				    libcuda_enter(cuda, i) == CUDA_DEVICES_UNAVAILABLE);
	}
}

static bool is_on_library_path(const char *library)
{
	const char *variable = getenv(variable_names[VARIABLE_LIBRARY_PATH]);
	AUTO(free) char *folders = memory_string(variable ? variable : "");
	AUTO(free) char *own = path_folder(library);

	for (char *rest = folders, *folder; variable && (folder = strsep(&rest, ":;"));) {
		AUTO(free) char *one = path_as_folder(folder);
		AUTO(free) char *other = path_as_folder(own);

		if (same_text(one, other))
			return true;
	}
	return false;
}

/* libcuda opens it by the loader's search, and a forward-compatible one has its own beside it. */
static bool has_ptx_compiler(const char *libcuda)
{
	AUTO(free) char *folder = path_folder(libcuda);
	AUTO(free) char *beside = memory_printf("%s%s", folder, PTX_COMPILER);

	return !access(beside, F_OK) || dlopen(PTX_COMPILER, RTLD_LAZY);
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
	if (dladdr((void *)cuda.cuInit, &library) && realpath(library.dli_fname, survey->path))
		survey->is_on_library_path = is_on_library_path(library.dli_fname);
	else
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
	if (survey->status)
		return MACHINE_FAILED;
	survey->has_ptx_compiler = has_ptx_compiler(survey->path);
	ask_compute_modes(&cuda, survey);
	return MACHINE_READY;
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

static void read_settings(struct machine *machine)
{
	struct variables variables;

	for (size_t i = 0; i < VARIABLE_COUNT; i++)
		variables.values[i] = getenv(variable_names[i]);
	variables_apply(&variables, &machine->settings);
}

/* A machine file is pasted into public reports. */
static const char *without_home(const char *path, struct arena *arena)
{
	const char *home = getenv("HOME"), *rest = path;

	if (home && strlen(home) > 1 && starts_with(path, home) && path[strlen(home)] == '/')
		return arena_printf(arena, "~%s", path + strlen(home));
	return skip_prefix(&rest, "/home/") && strchr(rest, '/') ?
		       arena_printf(arena, "~%s", strchr(rest, '/')) :
		       arena_string(arena, path);
}

/* Where the driver lists no GPU, the software is still judged for those that are there, as it will
 * be once that is mended. */
static void add_installed_gpus(struct machine *machine)
{
	bool was_upgraded = machine->driver.number[0] && machine_has_systems_libcuda(machine);
	const char *number = was_upgraded ? machine->driver.number : machine->kernel_module;

	vec_each(gpu, &machine->setup.gpus) {
		struct target target;

		if (!gpu->model || !succeeded(target_parse(gpu->model, &target)))
			target = target_for_gpu(gpu_sm_of_pci_device(gpu->pci_device));
		if (gpu->model)
			target_set_gpu(&target, gpu->model);
		target.driver_assumed = !number || !driver_from_number(number, &target.driver);
		target.settings = machine->settings;
		if (target.sm)
			target_list_add(&machine->targets, &target);
	}
}

static void take_survey(const struct survey *survey, struct machine *machine)
{
	if (survey->finished && survey->state == MACHINE_NO_DRIVER) {
		if (!starts_with(survey->path,
				 "libcuda.so.1: cannot open shared object file: No such"))
			machine->load_error = without_home(survey->path, &machine->arena);
		return;
	}
	machine->libcuda = survey->path[0] ? without_home(survey->path, &machine->arena) : NULL;
	if (machine->libcuda)
		machine->setup.facts[SETUP_LIBCUDA_ON_PATH] =
			knowledge_of(survey->is_on_library_path);
	if (survey->finished && survey->state == MACHINE_READY) {
		/* Under WSL, libcuda finds it among the files of the Windows driver. */
		if (survey->has_ptx_compiler || !setup_has(&machine->setup, SETUP_WSL))
			machine->setup.facts[SETUP_PTX_COMPILER] =
				knowledge_of(survey->has_ptx_compiler);
		machine->setup.facts[SETUP_COMPUTE_PROHIBITED] =
			knowledge_of(survey->is_prohibited);
		machine->setup.facts[SETUP_COMPUTE_TAKEN] = knowledge_of(survey->is_taken);
	}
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
	read_settings(ret);
	setup_read(ret);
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
	if (!ret->targets.count)
		add_installed_gpus(ret);

	const struct machine *troubled = machine_if_troubled(ret, &ret->arena);
	vec_each(target, &ret->targets)
		target->troubled = troubled;
}
