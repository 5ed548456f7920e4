/* What ends each cause of an answer. */
#pragma once

#include "package/catalog.h"
#include "faults/answer.h"

/* Fills in the fixes of every cause and condition. */
void fixes_find(struct stacks *stacks, const struct catalog *catalog);
