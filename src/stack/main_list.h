/*
 * A file's main list is the architecture list that its build meant for everything. Other containers
 * were given lists of their own, as a kernel for Hopper alone is.
 */
#pragma once

#include "model/prediction.h"

/* Numbers each shape's main list from 1, and gives their count: more than one only where several
 * tie. */
unsigned main_list_find(const struct profile *profile, unsigned *ret_list_of_shape);
