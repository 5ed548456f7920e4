/*
 * How a machine's GPUs are set up, as /proc, /sys and /dev show it. Whatever could not be read, or
 * made no sense, is not known. It holds no UUID, host name or user name, and lies in an arena.
 */
#pragma once

#include "base/memory.h"

/* All zeros is a setup of which nothing is known. */
enum knowledge { NOT_KNOWN, KNOWN_FALSE, KNOWN_TRUE };

enum setup_fact {
	SETUP_MODULE_LOADED,
	SETUP_MODULE_OPEN,
	SETUP_MODULE_INSTALLED, /* for the kernel that runs */
	SETUP_KERNEL_LOCKED_DOWN,
	SETUP_UVM_LOADED,
	SETUP_UVM_USES_HMM,
	SETUP_NVSWITCH,
	SETUP_CONTAINER,
	SETUP_WSL, /* with a driver of NVIDIA's on its Windows */
	SETUP_LIBCUDA_ON_PATH, /* LD_LIBRARY_PATH led to it */
	SETUP_PTX_COMPILER,
	SETUP_DEVICES_HIDDEN, /* CUDA_VISIBLE_DEVICES leaves no GPU */
	SETUP_DEVICES_REPEATED, /* or names one twice */
	SETUP_COMPUTE_PROHIBITED, /* on every GPU */
	SETUP_COMPUTE_TAKEN, /* each GPU is prohibited, or is exclusive and in use */
	SETUP_FACT_COUNT
};

enum node_state {
	NODE_NOT_KNOWN,
	NODE_USABLE,
	NODE_ABSENT,
	NODE_FORBIDDEN, /* by its mode */
	NODE_REVOKED, /* its mode allows it, and the kernel does not */
	NODE_STATE_COUNT
};

/* Of the nodes for single GPUs, the best stands for all. */
enum node { NODE_CONTROL, NODE_GPU, NODE_UVM, NODE_COUNT };

struct installed_gpu {
	const char *model; /* NULL unless the module tells */
	unsigned pci_device; /* 0 if it is not known */
	const char *held_by; /* the kernel driver that it is bound to; or NULL */
};

struct setup {
	VEC(struct installed_gpu) gpus;
	enum knowledge facts[SETUP_FACT_COUNT];
	enum node_state nodes[NODE_COUNT];
	const char *node_group; /* a system group that may use a forbidden node; or NULL */
	uint64_t address_limit; /* 0 for none */
};

extern const char *const setup_fact_names[SETUP_FACT_COUNT];
extern const char *const node_names[NODE_COUNT];
extern const char *const node_state_names[NODE_STATE_COUNT];

static inline enum knowledge knowledge_of(bool holds)
{
	return holds ? KNOWN_TRUE : KNOWN_FALSE;
}

static inline bool setup_has(const struct setup *setup, enum setup_fact fact)
{
	return setup->facts[fact] == KNOWN_TRUE;
}

static inline bool setup_lacks(const struct setup *setup, enum setup_fact fact)
{
	return setup->facts[fact] == KNOWN_FALSE;
}

/* Otherwise it is a build machine, whatever libcuda it has. */
static inline bool setup_has_gpu(const struct setup *setup)
{
	return setup->gpus.count || setup_has(setup, SETUP_MODULE_LOADED) ||
	       setup_has(setup, SETUP_WSL);
}
