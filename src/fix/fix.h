/* What ends each cause of an answer. */
#pragma once

#include "stack/account.h"
#include "stack/answer.h"

/* Fills in the fixes of every cause and condition. */
void fixes_find(struct stacks *stacks);
/* For one file's verdict. Gives the nearest driver that ends it, as a CUDA version; or 0. */
unsigned fixes_for_verdict(const struct file_account *account, fix_list *ret);
