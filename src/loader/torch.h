/*
 * What "import torch" opens by itself, before its module is loaded. torch is too common to leave in
 * doubt. The rows come from the torch/__init__.py of each release, and are held to real imports.
 */
#pragma once

#include "model/package.h"

/* torch opens this first. If that fails for want of one of NVIDIA's libraries, it opens them all
 * from their wheels. */

struct torch_preloads {
	unsigned first_release;
	bool needs_runtime_of_wheel; /* otherwise nothing is opened */
	bool stops_at_missing;
	const char *const
		*stems; /* as library_name_parse() gives them, in their order; NULL ends the list */
};

const struct torch_preloads *torch_preloads_of(const struct package *torch);
const struct torch_preloads *torch_preloads_after_failure(void);
