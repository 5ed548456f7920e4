/* Which files a package cannot be used without. */
#pragma once

#include "stack/stack.h"

/* Sets each file's `is_vital`, `uses_gpu`, `makes_only_ptx` and `is_linked_in_package`. */
void vital_files_find(struct stack *stack);
/* That importing @package, which may be NULL, fails without its binary: by its source, or by
 * experiment. */
enum certainty certainty_of(const struct stack *stack, const struct package *package,
			    const char *path);
/* Whether it is one of the stack's own, and its links are judged. */
bool file_is_weighed(const struct stack_file *file);
/* What the builds of one module share: their package, and their path without its numbers. The
 * caller frees it. */
char *module_key(const struct stack_file *file);
/* No import needs a wheel's programs, such as its tests. */
bool is_side_program(const struct file *file);
