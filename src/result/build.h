/* From an inventory to stacks, and their answers. */
#pragma once

#include "faults/answer.h"

void stacks_init(struct stacks *stacks, const struct inventory *inventory,
		 const target_list *targets, const struct stack_options *options);
/* One stack of one environment, which is a changed copy of one of @like's. It has no answers: ask
 * faults_on(). */
void stacks_init_changed(struct stacks *stacks, struct stacks *like,
			 const struct environment *environment);
void stacks_deinit(struct stacks *stacks);
/* The kinds of fact that all the files have. */
unsigned stacks_facts(const struct stacks *stacks);
