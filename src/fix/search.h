/* The search for one command that mends an environment. */
#pragma once

#include "fix/plan_result.h"

/* Gives each cause that it mends that command as its first fix. It is tried on every target, and
 * makes nothing worse. */
void search_for_command(struct stacks *stacks, const struct stack *stack,
			const struct environment *environment, const struct catalog *catalog);
