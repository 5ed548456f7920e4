/* Targets, drivers and settings as they are typed on a command line. */
#pragma once

#include "base/error.h"
#include "model/target.h"

/* "GPU[@DRIVER]" */
MUST_CHECK struct error *target_parse(const char *text, struct target *ret);
/* Steps over "JetPack 6.2", "jp6", "L4T 36.4" or "r36.4". */
bool jetpack_skip(const char **text, struct driver *ret);
/* "535", "535.183.01", "cuda12.2" or a JetPack release. */
MUST_CHECK struct error *driver_parse(const char *text, struct driver *ret);

/* The variables that decide what loads (rules 24 and 25); NULL for one that is not set. */
enum variable {
	VARIABLE_FORCE_PTX_JIT,
	VARIABLE_FORCE_JIT,
	VARIABLE_DISABLE_PTX_JIT,
	VARIABLE_DISABLE_JIT,
	VARIABLE_MODULE_LOADING,
	VARIABLE_MODULE_DATA_LOADING,
	VARIABLE_LIBRARY_PATH,
	VARIABLE_PRELOAD,
	VARIABLE_CUDA_PATH,
	VARIABLE_CUDA_HOME,
	VARIABLE_DISABLE_REQUIRE,
	VARIABLE_DRIVER_CAPABILITIES,
	VARIABLE_COUNT
};

struct variables {
	const char *values[VARIABLE_COUNT];
};

extern const char *const variable_names[VARIABLE_COUNT];

/* "NAME=VALUE", which is borrowed. Other CUDA_* variables are accepted and have no effect. */
MUST_CHECK struct error *variables_set(struct variables *variables, const char *assignment);
/* Changes only the settings whose variables are set. */
void variables_apply(const struct variables *variables, struct settings *settings);
