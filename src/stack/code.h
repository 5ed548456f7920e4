/* What one file's device code comes to on a target: from its loads, its main list, and its part in
 * its package. */
#pragma once

#include "stack/account.h"

/* It leaves each shape's load in the file's scratch. */
struct code_answer code_answer_on(const struct stack_file *file, const struct target *target);
/* The lowest GPU, Jetsons aside, on which the file's main code loads with some driver; 0 if there
 * is none. */
unsigned stack_file_lowest_gpu(const struct stack_file *file);
/* All but its `kind` and its fixes. @target must outlast it. */
struct file_account code_account_on(const struct stack_file *file, const struct target *target,
				    struct arena *arena);

/* It is worked out once. */
const struct coverage *stack_file_coverage(const struct stack_file *file);
