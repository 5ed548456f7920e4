/*
 * Searches data for device code that no section announces: containers, cubins, cubins in zstd
 * frames, and PTX text. Every hit is validated, and nothing inside one is searched. The same pass
 * notes the strings that betray a CUDA runtime linked into the file (rule 23), and the libraries
 * that it opens as it runs.
 */
#pragma once

#include "base/workers.h"
#include "model/file.h"

struct sweep_range {
	uint64_t offset, end;
	const char *section;
};

enum marker {
	MARKER_RUNTIME_ERRORS = 1,
	MARKER_LIBCUDA = 2,
	MARKER_RUNTIME_12 = 4,
	MARKER_RUNTIME_13 = 8,
	MARKER_HYBRID_RUNTIME = 16,
	/* The name of a library's first function, as dlsym() would be given it. */
	MARKER_RUNTIME_ENTRY = 32,
	MARKER_CUBLAS_ENTRY = 64,
	MARKER_CUDNN_ENTRY = 128,
	MARKER_CUBLAS_ITSELF = 256, /* its own text, so it is linked in */
	MARKER_DRIVER_ENTRY = 1024, /* as the three above */
	MARKER_XLA_LOADER = 512, /* which gives up the GPU unless it finds each of the toolkit's
				    main libraries */
};

struct strings_seen {
	unsigned markers;
	name_list libraries; /* of NVIDIA's, by their files' names; the names are in the file's
				arena */
};

/* Adds what it finds to @file as embedded containers, and to @seen. @ranges are sorted and
 * disjoint. */
void sweep(struct file *file, const struct sweep_range *ranges, size_t count,
	   struct workers *workers, struct strings_seen *seen);
