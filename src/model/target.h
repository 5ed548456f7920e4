/* What a file is judged against: a GPU, a driver and the CUDA_* settings. And a machine of them. */
#pragma once

#include "cuda/arch.h"
#include "cuda/release.h"

enum loading { LOADING_DEFAULT, LOADING_EAGER, LOADING_LAZY, LOADING_COUNT };

struct settings {
	bool force_jit;
	bool disable_jit;
	enum loading loading;
};

struct target {
	char gpu[96]; /* empty if only the capability is known */
	unsigned sm;
	struct driver driver;
	struct settings settings;
	bool observed; /* this driver was seen to serve this GPU */
	bool driver_assumed; /* none was given: it is the newest that serves the GPU */
	unsigned count; /* how many such GPUs were described */
	int device; /* this machine's ordinal of the first of them, or -1 */
};

typedef VEC(struct target) target_list;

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
	const char
		*described_by; /* the form of the text that it came from; NULL for this machine */
	const char *libcuda; /* the path of the library that was loaded */
	const char *load_error; /* why a libcuda that exists could not be loaded */
	const char *kernel_module;
	const char *visible_devices;
	struct driver driver; /* `cuda` is 0 if it is not known, or the targets differ */
	struct settings settings;
	target_list targets;
	struct arena arena;
};

extern const char *const loading_names[LOADING_COUNT];
extern const char *const machine_state_names[MACHINE_STATE_COUNT];

/* The newest driver that serves a GPU. */
struct driver newest_driver_for(unsigned sm);
/* Adds a target, or counts it with an equal one. Gives its place in the list. */
size_t target_list_add(target_list *list, const struct target *target);
void machine_deinit(struct machine *machine);
