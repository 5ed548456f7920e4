/* Targets, drivers and settings as they are typed on a command line. */
#pragma once

#include "base/error.h"
#include "model/target.h"

/* "GPU[@DRIVER]" */
MUST_CHECK struct error *target_parse(const char *text, struct target *ret);
/* "535", "535.183.01" or "cuda12.2" */
MUST_CHECK struct error *driver_parse(const char *text, struct driver *ret);

/* The variables that decide what loads (rules 24 and 25); NULL for one that is not set. */
enum variable {
	VARIABLE_FORCE_PTX_JIT,
	VARIABLE_FORCE_JIT,
	VARIABLE_DISABLE_PTX_JIT,
	VARIABLE_DISABLE_JIT,
	VARIABLE_MODULE_LOADING,
	VARIABLE_COUNT
};

struct environment {
	const char *values[VARIABLE_COUNT];
};

extern const char *const variable_names[VARIABLE_COUNT];

/* "NAME=VALUE", which is borrowed. Other CUDA_* variables are accepted and have no effect. */
MUST_CHECK struct error *environment_set(struct environment *environment, const char *assignment);
/* Changes only the settings whose variables are set. */
void environment_apply(const struct environment *environment, struct settings *settings);
