/* What a report shows beside the answers. It is worked out here, once, and report/ only reads it.
 */
#pragma once

#include "stack/account.h"

/* Without @with_files, only a stack's one file, or its one package's variants, get accounts,
 * coverage and picks. */
void result_complete(struct stacks *stacks, bool with_files);
/* With its own answer and the fixes of its verdict. @target must outlast it. */
struct file_account file_account_on(const struct stack_file *file, const struct target *target,
				    struct arena *arena);
