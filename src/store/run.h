/* A package's run, as the Python package hands it over and as a report keeps it. */
#pragma once

#include "model/run.h"
#include "store/json.h"

json_t *store_run(const struct run *run);
/* NULL if @object is none. */
struct run *field_run(struct fields *fields, const json_t *object);
