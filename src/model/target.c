#include "model/target.h"

#include <stdio.h>

#include "cuda/gpu.h"
#include "cuda/jetpack.h"
#include "cuda/status.h"

const char *const loading_names[LOADING_COUNT] = { "default", "eager", "lazy" };
const char *const cpu_names[CPU_KIND_COUNT] = { NULL, "x86-64", "aarch64" };
const char *const machine_state_names[MACHINE_STATE_COUNT] = {
	"ready", "no-driver", "not-a-driver", "failed", "crashed", "hung",
};

const char *const setup_fact_names[SETUP_FACT_COUNT] = { "module_loaded",
							 "module_open",
							 "module_installed",
							 "kernel_locked_down",
							 "uvm_loaded",
							 "uvm_uses_hmm",
							 "nvswitch",
							 "container",
							 "wsl",
							 "libcuda_on_library_path",
							 "ptx_compiler",
							 "devices_hidden",
							 "devices_repeated",
							 "compute_prohibited",
							 "compute_taken" };
const char *const node_names[NODE_COUNT] = { "control_node", "gpu_node", "uvm_node" };
const char *const node_state_names[NODE_STATE_COUNT] = { NULL, "usable", "absent", "forbidden",
							 "revoked" };

struct driver newest_driver_for(unsigned sm)
{
	const struct arch_facts *facts = arch_find(sm);

	return driver_from_cuda(facts && facts->last_cuda ? facts->last_cuda :
							    release_newest()->cuda);
}

struct driver usual_driver_for(unsigned sm)
{
	return jetson_usual_cuda(sm) ? driver_from_cuda(jetson_usual_cuda(sm)) :
				       newest_driver_for(sm);
}

struct target target_for_gpu(unsigned sm)
{
	return (struct target){
		.sm = sm, .driver = newest_driver_for(sm), .count = 1, .device = -1
	};
}

struct target target_with_driver(const struct target *target, unsigned cuda)
{
	struct target other = *target;

	other.driver = driver_from_cuda(cuda);
	other.driver_assumed = false;
	other.troubled = NULL;
	/* That the GPU was seen at work says something of that one driver only. */
	other.observed = target->observed && cuda == target->driver.cuda;
	return other;
}

struct target target_on_newest_driver(const struct target *target)
{
	struct target newest = target_with_driver(target, release_newest()->cuda);

	/* A driver that has dropped the GPU would still say what the files hold for it. */
	newest.observed = true;
	return newest;
}

void target_set_gpu(struct target *target, const char *name)
{
	snprintf(target->gpu, sizeof(target->gpu), "%s", name);
	target->is_arm_product = *name && gpu_needs_arm(name, target->sm);
	if (target->is_arm_product)
		target->cpu = CPU_AARCH64;
}

bool driver_loads_lazily(const struct driver *driver, const struct settings *settings, bool windows)
{
	if (driver->cuda < CUDA_LAZY_MODULES)
		return false;
	if (settings->loading != LOADING_DEFAULT)
		return settings->loading == LOADING_LAZY;
	return driver->cuda >= (windows ? CUDA_LAZY_BY_DEFAULT_ON_WINDOWS : CUDA_LAZY_BY_DEFAULT);
}

static bool same_target(const struct target *a, const struct target *b)
{
	return a->sm == b->sm && same_text(a->gpu, b->gpu) && a->driver.cuda == b->driver.cuda &&
	       same_text(a->driver.number, b->driver.number) && a->cpu == b->cpu &&
	       a->troubled == b->troubled && a->driver_assumed == b->driver_assumed &&
	       a->settings.force_jit == b->settings.force_jit &&
	       a->settings.disable_jit == b->settings.disable_jit &&
	       a->settings.loading == b->settings.loading;
}

/* A host with several GPUs has a row for each, and they come together. */
static void add_hosts(target_list *list, struct target *known, const struct target *target)
{
	vec_each(host, &target->hosts)
		if (!known->hosts.count ||
		    !same_text(known->hosts.at[known->hosts.count - 1], *host))
			*vec_push(&known->hosts) = arena_string(&list->arena, *host);
}

void target_list_append(target_list *list, const struct target *target)
{
	struct target *copy = vec_push(list);

	*copy = *target;
	copy->hosts = (name_list){ 0 };
	add_hosts(list, copy, target);
}

size_t target_list_add(target_list *list, const struct target *target)
{
	vec_each(known, list) {
		if (same_target(known, target)) {
			known->count += target->count;
			add_hosts(list, known, target);
			return (size_t)(known - list->at);
		}
	}
	target_list_append(list, target);
	return list->count - 1;
}

void target_list_deinit(target_list *list)
{
	vec_each(target, list)
		vec_deinit(&target->hosts);
	arena_deinit(&list->arena);
	vec_deinit(list);
}

const struct machine *machine_if_troubled(const struct machine *machine, struct arena *arena)
{
	const struct setup *setup = &machine->setup;
	struct machine copy = *machine;

	if (!setup_has_gpu(setup) ||
	    (machine->state == MACHINE_READY && !setup_lacks(setup, SETUP_PTX_COMPILER) &&
	     !setup_has(setup, SETUP_COMPUTE_TAKEN)))
		return NULL;
	copy.targets = (target_list){ 0 };
	copy.arena = (struct arena){ 0 };
	return arena_copy(arena, &copy, sizeof(copy));
}

bool machine_is_undecided(const struct machine *machine)
{
	if (setup_has_gpu(&machine->setup))
		return false;
	/* A toolkit's stub, or a driver with no GPU, is a machine without a GPU like any other. */
	if (machine->state == MACHINE_FAILED)
		return machine->status != CUDA_NO_DEVICE && machine->status != CUDA_STUB_LIBRARY;
	return machine->state == MACHINE_CRASHED || machine->state == MACHINE_HUNG;
}

bool machine_has_systems_libcuda(const struct machine *machine)
{
	/* People put the system's own folder on the path too. */
	return machine->libcuda && !strstr(machine->libcuda, "compat") &&
	       (!setup_has(&machine->setup, SETUP_LIBCUDA_ON_PATH) ||
		starts_with(machine->libcuda, "/usr/lib"));
}

void machine_deinit(struct machine *machine)
{
	target_list_deinit(&machine->targets);
	arena_deinit(&machine->arena);
}
