/*
 * One of NVIDIA's libraries has thousands of containers from a few builds. For an answer, the first
 * of those with the same headers is opened, and speaks for the rest.
 */
#pragma once

#include "model/file.h"

/* For each container, the number of the first that is like it. The caller frees it. */
size_t *likeness_find_firsts(const struct file *file);
/* Gives @container what was found in @first, unless that leaves a doubt. Tells whether it did. */
bool likeness_lend(const struct container *first, struct container *container);
