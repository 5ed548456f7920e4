/* Trial loads (rule 32): containers are handed to this machine's driver, and no kernel is launched.
 */
#pragma once

#include "base/workers.h"
#include "model/prediction.h"
#include "model/target.h"
#include "probe/child.h"

/* Each has a context, which takes some hundreds of megabytes of the GPU's memory. */
#define MOST_TRIAL_CHILDREN 4

/* The children of one target. They are kept from file to file, and replaced when they die. */
struct trial_pool {
	struct child children[MOST_TRIAL_CHILDREN];
	size_t size; /* it shrinks if the GPU takes no more contexts */
};

struct trials {
	struct trial_options options;
	VEC(struct trial_pool) pools; /* for each target */
	/* It is called about five times a second, also while the driver is busy. */
	void (*tell_progress)(void *context, const struct file *file, size_t done, size_t total);
	void *context;
};

/* Fills in the file's measured trials. An error means that a GPU could not be used, or the file not
 * read. */
MUST_CHECK struct error *trials_run(struct trials *trials, struct file *file,
				    const target_list *targets, struct workers *workers);
void trials_deinit(struct trials *trials);
