/* An installer that moves torch to another CUDA leaves the old one's libraries behind. They do no
 * harm, and do not count. */
#pragma once

#include "stack/stack.h"

void leftovers_exclude(struct stack *stack);
bool package_is_left_over(const struct stack *stack, const struct package *package);
