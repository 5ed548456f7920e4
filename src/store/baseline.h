/* Baselines: the findings that a project has accepted. */
#pragma once

#include "audit/check.h"
#include "store/json.h"

json_t *store_accepted(const struct accepted *accepted);
json_t *store_baseline(const struct check *check);
MUST_CHECK struct error *store_read_baseline(struct reader bytes, struct waivers *ret);
