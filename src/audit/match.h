/* Patterns for source files and kernels, as --match and a settings file's overrides have them. */
#pragma once

#include "base/workers.h"
#include "model/file.h"

/* A glob must match the symbol, the whole name or the name alone. Anything else may be part of one.
 */
bool kernels_match(const struct kernel_list *kernels, const name_list *patterns);
/* Sets `unmatched` on the containers that no pattern takes. It reads kernels' names if it can. */
void containers_match(struct file *file, const name_list *patterns, struct workers *workers);
