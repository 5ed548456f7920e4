/* The parts that several JSON documents share. fatscan-json(5) describes them. */
#pragma once

#include "report/explanation.h"
#include "store/json.h"

json_t *json_coverage(const struct coverage *coverage);
json_t *json_arch_entry(const struct arch_entry *entry);
/* Adds "answers", "packages", "link_causes" and what else is said of a stack, or with NULL of them
 * all. */
void json_add_answers(json_t *object, const struct naming *naming, const struct stacks *stacks,
		      const struct stack *stack);
