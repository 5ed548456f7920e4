/* The shared libraries that this machine's loader would find for a file, without running anything.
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
MUST_CHECK struct error *deps_add(struct root_list *roots, const char *system_root,
				  const char *library_path, struct deps_summary *ret);
