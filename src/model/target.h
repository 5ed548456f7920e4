/* What a file is judged against: a GPU, a driver and the CUDA_* settings. And a machine of them. */
#pragma once

#include "cuda/arch.h"
#include "cuda/release.h"
#include "model/setup.h"

#define MAX_TARGETS 1000

enum loading { LOADING_DEFAULT, LOADING_EAGER, LOADING_LAZY, LOADING_COUNT };

struct settings {
	bool force_jit;
	bool disable_jit;
	enum loading loading;
};

/* Spelled as a file's `machine` is. */
enum cpu { CPU_UNSTATED, CPU_X86_64, CPU_AARCH64, CPU_KIND_COUNT };

struct target {
	char gpu[96]; /* empty if only the capability is known */
	unsigned sm;
	struct driver driver;
	struct settings settings;
	enum cpu cpu;
	bool is_arm_product; /* it exists only with an Arm processor and Linux */
	bool observed; /* this driver was seen to serve this GPU */
	bool driver_assumed; /* none was given; see usual_driver_for() */
	bool architecture_only; /* only whether an image fits is asked, and no version */
	unsigned count; /* how many such GPUs were described */
	int device; /* this machine's ordinal of the first of them, or -1 */
	name_list hosts; /* that the description names; a target_list owns them */
	const struct machine
		*troubled; /* the machine that it is in, if that may be at fault; else NULL */
};

typedef struct {
	struct target *at;
	size_t count, capacity;
	struct arena arena;
} target_list;

enum machine_state {
	MACHINE_READY,
	MACHINE_NO_DRIVER,
	MACHINE_NOT_A_DRIVER, /* the library lacks libcuda's functions */
	MACHINE_FAILED, /* with `status` */
	MACHINE_CRASHED,
	MACHINE_HUNG,
	MACHINE_STATE_COUNT
};

struct machine {
	enum machine_state state;
	unsigned status; /* the CUDA error, the signal or the time limit, according to `state` */
	const char *described_by; /* the form of its description; NULL for this machine */
	const char *libcuda; /* the path of the library that was loaded */
	const char *load_error; /* why a libcuda that exists could not be loaded */
	const char *kernel_module;
	const char *visible_devices;
	struct driver driver; /* `cuda` is 0 if it is not known, or the targets differ */
	struct settings settings;
	struct setup setup;
	target_list targets;
	struct arena arena;
};

extern const char *const loading_names[LOADING_COUNT];
extern const char *const cpu_names[CPU_KIND_COUNT];
extern const char *const machine_state_names[MACHINE_STATE_COUNT];

/* The newest driver that serves a GPU. */
struct driver newest_driver_for(unsigned sm);
/* What is assumed when no driver is given: the newest, but for a Jetson its usual JetPack's. */
struct driver usual_driver_for(unsigned sm);
/* A GPU on the newest driver that serves it. */
struct target target_for_gpu(unsigned sm);
/* The same GPU and settings, on the last release of another driver branch. */
struct target target_with_driver(const struct target *target, unsigned cuda);
struct target target_on_newest_driver(const struct target *target);
/* Sets the product's name, and what follows from it. */
void target_set_gpu(struct target *target, const char *name);
/* Rule 25, as far as the driver decides it: whether modules wait for their first use. */
bool driver_loads_lazily(const struct driver *driver, const struct settings *settings,
			 bool windows);

/* Adds a target even if there is an equal one. */
void target_list_append(target_list *list, const struct target *target);
/* Adds a target, or counts it with an equal one. Gives its place in the list. */
size_t target_list_add(target_list *list, const struct target *target);
void target_list_deinit(target_list *list);

/* A copy of its facts in @arena, if it has a GPU and some sign that CUDA cannot use that in full;
 * else NULL. */
const struct machine *machine_if_troubled(const struct machine *machine, struct arena *arena);
/* Whether there is a driver that did not say which GPUs it has, and nothing else shows one. */
bool machine_is_undecided(const struct machine *machine);
/* Whether its libcuda is the driver's own, and not one that something has put before that. */
bool machine_has_systems_libcuda(const struct machine *machine);

void machine_deinit(struct machine *machine);
