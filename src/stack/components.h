/* The parts of CUDA that a stack holds, and whether its compilers suit a target. */
#pragma once

#include "stack/stack.h"

void components_find(struct stack *stack, struct arena *arena);
/* A compiler that the stack runs later, none of whose kind suits the target; NULL if all is well.
 */
const struct file *compiler_unfit(const struct stack *stack, const struct target *target,
				  enum compiler kind);
bool compiler_knows_gpu(const struct file *compiler, unsigned sm);
