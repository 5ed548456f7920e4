/* Trial loads (rule 32): each container is handed to this machine's driver, and no kernel is
 * launched. */
#pragma once

#include "model/prediction.h"
#include "probe/child.h"

/* One child for each target, kept from file to file and replaced when it dies. */
struct trials {
	struct child *children;
	size_t count;
};

void trials_init(struct trials *trials, size_t target_count, unsigned timeout_s);
/* Fills in the file's measured trials. An error means that a GPU could not be used, or the file not
 * read. */
MUST_CHECK struct error *trials_run(struct trials *trials, struct file *file,
				    const target_list *targets);
void trials_deinit(struct trials *trials);
