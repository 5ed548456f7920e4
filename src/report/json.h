/* The parts that several JSON documents share. fatscan-json(5) describes them. */
#pragma once

#include "faults/answer.h"
#include "store/json.h"
#include "words/explanation.h"

json_t *json_coverage(const struct coverage *coverage);
json_t *json_arch_entry(const struct arch_entry *entry);
/* Adds "resolved", if the loader would load the file. */
void json_add_resolved(json_t *object, const struct stack_file *file);
json_t *json_causes(const struct naming *naming, const struct answer *answer,
		    const cause_list *causes);
/* Adds "answers", "packages", "link_causes" and what else is said of a stack, or with NULL of them
 * all. */
void json_add_answers(json_t *object, const struct naming *naming, const struct stacks *stacks,
		      const struct stack *stack);

/* Adds "answers", for each target, and "causes": those of a machine whose GPUs give no target. */
void json_add_answers_of_machine(json_t *object, const struct stacks *stacks);

struct machines_diff;

void json_add_machines_diff(json_t *document, const struct machines_diff *diff);
