/* Which files count towards their stack's answer. */
#pragma once

#include "stack/stack.h"

/* Marks in @ret_ignore_was_used each pattern that takes a file. */
void exclusions_assign(struct stack *stack, bool *ret_ignore_was_used);
bool package_is_ignored(const struct stack *stack, const struct package *package);
