/*
 * What some commands measure in a file's images while its bytes are at hand. A saved report has
 * none of this. The vectors are frozen into the file's arena.
 */
#pragma once

#include "cuda/arch.h"

struct container;
struct trial;

/* All instances of one kernel template, on all architectures. */
struct kernel_bytes {
	const char *name;
	uint64_t instances, stored_size, unpacked_size;
	/* Further copies of an instance, for one architecture. */
	uint64_t duplicates, duplicate_size;
};

/* A kernel that is nearly empty for one architecture, and substantial for another. */
struct stub_kernel {
	const struct container *container;
	const char *symbol;
	struct arch empty_for, full_for;
	uint64_t empty_size, full_size; /* of its machine code */
};

#define MAX_IMAGE_SAMPLES 200

/* What a sample shows of the images of one kind, codec and architecture. */
struct image_sample {
	unsigned kind, codec; /* an enum image_kind, and an enum codec */
	struct arch arch;
	double download_ratio; /* of their size in a wheel to their stored size */
};

struct measurements {
	struct trial *trials; /* with --verify, for each target and then each container */
	VEC(struct kernel_bytes) kernels;
	VEC(struct stub_kernel) stubs;
	VEC(struct image_sample) samples;
	double zstd_ratio; /* of their size in zstd to their stored size, for images in another
			      codec; or 0 */
	uint64_t duplicate_size; /* of kernels that several containers hold */
};
