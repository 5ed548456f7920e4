/* Which of an environment's packages someone chose for the GPU, and which only came along. */
#pragma once

#include "stack/stack.h"

/* It needs the files' `is_vital` and `uses_gpu`. */
void roles_find(struct stack *stack);
/* NULL for a package that is not part of a Python environment. */
const struct package_role *role_of(const struct stack *stack, const struct package *package);
/* Another GPU package brought it, and nothing shows that that one cannot do without it. */
bool package_only_came_along(const struct stack *stack, const struct package *package);
bool catalog_has_gpu_build(const struct stack *stack, const struct package *package);
