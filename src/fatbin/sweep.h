/*
 * Searches data for device code that no section announces: containers, cubins, cubins in zstd
 * frames, and PTX text. Every hit is validated, and nothing inside one is searched. The same pass
 * notes the strings that betray a CUDA runtime linked into the file (rule 23).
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
};

/* Adds what it finds to @file as embedded containers, and gives the markers seen. @ranges are
 * sorted and disjoint. */
unsigned sweep(struct file *file, const struct sweep_range *ranges, size_t count,
	       struct workers *workers);
