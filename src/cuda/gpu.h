/*
 * GPU products and their compute capabilities. Sources: NVIDIA's CUDA GPU compute capability list,
 * and the product names of open-gpu-kernel-modules 580 and 595, of driver 470's supported-gpus.json
 * and of pci.ids. For products that the first omits, the step from chip to capability is
 * model-labelled.
 */
#pragma once

#include "base/memory.h"

/* A name that has two rows was sold with two chips. */
struct gpu {
	const char *name;
	unsigned sm;
};

extern const struct gpu gpu_table[];
extern const size_t gpu_count;

/* Whether the product exists only joined to an Arm processor: a superchip, or a Jetson. */
bool gpu_needs_arm(const char *name, unsigned sm);
/* The "brand" of NVIDIA_REQUIRE_CUDA, as names separated by spaces; NULL if the name does not tell.
 */
const char *gpu_brands(const char *name);

/* By the range of its PCI device id, as pci.ids and NVIDIA's lists of supported products have them;
 * 0 if that does not tell. */
unsigned gpu_sm_of_pci_device(unsigned device);
