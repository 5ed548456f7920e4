/*
 * The shared libraries that glibc's loader would find for a file, by the order in ld.so(8), without
 * running anything: RPATH (its own and its loaders', unless it has a RUNPATH), LD_LIBRARY_PATH,
 * RUNPATH, the loader's cache, and the default folders.
 */
#pragma once

#include "input/input.h"

struct deps_summary {
	size_t programs; /* how many of the roots were ELF files */
	const char *driver_library; /* one of the NVIDIA driver's that was needed and not found, or
				       NULL */
};

/* Adds the libraries of every root that is an ELF file. One that is not found becomes a root with a
 * problem. */
struct deps_summary deps_add(struct root_list *roots);
