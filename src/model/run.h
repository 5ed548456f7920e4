/* What came of importing a package on this machine, and of asking it for one small job on the GPU.
 */
#pragma once

#include "base/text.h"

enum run_outcome {
	RUN_NOT_TRIED, /* it needs the driver to be imported, and there is none */
	RUN_IMPORTS, /* and nothing more was seen */
	RUN_WORKS,
	RUN_FAILS,
	RUN_CRASHES,
	RUN_HANGS,
	RUN_OUTCOME_COUNT
};

struct run {
	enum run_outcome outcome;
	bool has_imported;
	const char *error; /* one line; or NULL */
	const char *output; /* the end of all that it printed, if it failed; or NULL */
	name_list mapped; /* the libraries in its process at the end; in the package's arena */
	uint64_t milliseconds;
	/* Of the GPU that it met; 0 and NULL if it met none. */
	unsigned sm;
	const char *driver;
};

extern const char *const run_outcome_names[RUN_OUTCOME_COUNT];

static inline bool run_has_failed(const struct run *run)
{
	return run && run->outcome >= RUN_FAILS;
}
