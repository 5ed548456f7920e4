/* What the cubin and PTX readers say about each kernel of an image. */
#pragma once

#include "base/reader.h"

/* @size counts the unpacked bytes that belong to this kernel alone. */
typedef void kernel_visitor(void *context, struct reader symbol, uint64_t size);

/* nvcc --enable-tile gives this one kernel to a unit that has no tile code. */
#define DUMMY_KERNEL "__$dummy_kernel"
