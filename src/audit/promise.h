/* What a package's name and metadata promise about CUDA. */
#pragma once

#include "model/package.h"
#include "target/arch_list.h"

/* The toolkits that one claim allows. */
struct toolkit_promise {
	const char *claim;
	uint64_t majors; /* a bit for each */
	unsigned highest; /* the newest minor that it allows, or 0 if it names only majors */
	bool is_advisory; /* a classifier, which is often stale */
};

struct promises {
	VEC(struct toolkit_promise) toolkits;
	unsigned driver; /* the oldest that it may be installed on, as a CUDA version; 0 if unstated
			  */
	const char *driver_claim;
	unsigned lowest_sm; /* it serves this GPU and all later ones (CEP 46); 0 if unstated */
	const char *lowest_sm_claim;
	arch_entries archs; /* a variant wheel's */
	struct arena arena;
};

/* The claims stay the package's. */
void promises_init(struct promises *promises, const struct package *package);
void promises_deinit(struct promises *promises);
