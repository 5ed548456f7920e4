/* What the cubin and PTX readers say about each kernel of an image. */
#pragma once

#include "base/reader.h"

/* Unpacked bytes that belong to one kernel alone. */
struct kernel_size {
	uint64_t total;
	uint64_t code; /* its machine code; 0 in PTX */
};

typedef void kernel_visitor(void *context, struct reader symbol, struct kernel_size size);

/* nvcc --enable-tile gives this one kernel to a unit that has no tile code. */
#define DUMMY_KERNEL "__$dummy_kernel"
