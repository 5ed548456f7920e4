/*
 * GPU products and their compute capabilities. Source: NVIDIA's CUDA GPU compute capability list;
 * products that it omits (A800, H20, A10G and the like) share a chip with one that it has.
 */
#pragma once

#include "base/memory.h"

struct gpu {
	const char *name;
	unsigned sm;
};

extern const struct gpu gpu_table[];
extern const size_t gpu_count;
