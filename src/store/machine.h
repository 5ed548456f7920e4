/* Targets and machines to and from JSON. */
#pragma once

#include "model/target.h"
#include "store/json.h"

json_t *store_target(const struct target *target);
json_t *store_targets(const target_list *targets);
/* Without its targets. */
json_t *store_machine(const struct machine *machine);

/* From a machine file or a report, or several of them one after another. */
bool store_holds_machine(const char *text);
MUST_CHECK struct error *store_read_machine(const char *text, struct machine *ret);
