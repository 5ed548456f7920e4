/* From a scan's results to a complete inventory: each file's other names and owner. */
#pragma once

#include "scan/result.h"

/* Takes over what @result holds. */
void inventory_add(struct inventory *inventory, struct scan_result *result);
void inventory_finish(struct inventory *inventory);

/* Its steps. */
void aliases_resolve(struct inventory *inventory);
void owners_join_records(struct inventory *inventory);
void owners_assign(struct inventory *inventory);
