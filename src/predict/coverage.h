/* Which GPUs a file serves, and from which driver: its verdict on every GPU, with no target given.
 */
#pragma once

#include "predict/verdict.h"

struct coverage coverage_of(const struct profile *profile);
/* The oldest driver that the file's code needs on some GPU, however new a driver that GPU needs
 * itself. */
unsigned coverage_code_floor(const struct profile *profile, const struct coverage *coverage);
/* The GPUs on which each shape loads, on their newest drivers. The caller frees the array. */
uint64_t *coverage_of_shapes(const struct profile *profile);
