/* Each package's own answers, from the causes of its stack's. */
#pragma once

#include "faults/answer.h"

void packages_answer(struct stack *stack, size_t target_count, struct arena *arena);
