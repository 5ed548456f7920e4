/* The verdicts and coverage of many files together. */
#pragma once

#include "faults/answer.h"
#include "stack/code.h"

/* Their counts and sizes. */
struct totals totals_of(struct stack *const *stacks, size_t count, struct arena *arena);
/* The variant that serves the GPU of this row best. */
const struct stack_file *set_variant_for_gpu(const struct variant_set *set, unsigned row);
struct coverage set_coverage(const struct variant_set *set);
/* What every set serves. @ret_sets_floor may be NULL. */
struct coverage totals_coverage(const struct totals *totals,
				const struct variant_set **ret_sets_floor);

/* The target of this number, as the file's own stack meets it. */
const struct target *stack_file_target(const struct stack_file *file, size_t target);
