/*
 * SASS of one generation alone, in a file that serves later ones, is either a kernel for that
 * generation or a source file that the build's list did not reach. Names and twins tell which.
 */
#pragma once

#include "base/workers.h"
#include "model/file.h"

/* Sets each container's `intent`. Their origins and sources are known, and the file's bytes at
 * hand. */
void intents_find(struct file *file, struct workers *workers);

/* Its source file is named for a generation that it has SASS for, as sm89_kernel.cu is. */
bool intent_is_in_source_name(const struct container *container);
