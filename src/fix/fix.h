/* What ends each cause of an answer. */
#pragma once

#include "faults/answer.h"
#include "package/catalog.h"

/* Fills in the fixes of every cause and condition. */
void fixes_find(struct stacks *stacks, const struct catalog *catalog);
