/* From a scan's results to a complete inventory: each file's other names and owner. */
#pragma once

#include "scan/result.h"

/* Takes over what @result holds. */
void inventory_add(struct inventory *inventory, struct scan_result *result);
/* @jobs: the threads that may read the packages' source, or 0 for all. */
void inventory_finish(struct inventory *inventory, unsigned jobs);

/* Each installed package, and the record that lists its files as they are spelled there. */
struct listings {
	struct listing {
		struct package *package, *record;
	} * at;
	size_t count, capacity;
};

/* Its steps. */
void aliases_resolve(struct inventory *inventory);
void owners_join_records(struct inventory *inventory, struct listings *ret);
void owners_assign(struct inventory *inventory);
void sources_read(struct inventory *inventory, const struct listings *listings, unsigned jobs);
