/* Device code that does not load. code.c finds it, and code_words.c words it. */
#pragma once

#include "faults/kind.h"

struct code_evidence {
	bool is_beyond_drivers; /* the driver is too old as well, but the fault tells what is left
				   on the newest */
	/* These are gathered for a cause's first fault, and the account for any with some kernels.
	 */
	unsigned lowest_gpu, highest_gpu; /* that the file serves, Jetsons aside; or 0 */
	const struct file_account *account;
};

void say_failing_code(const struct explainer *explainer);
