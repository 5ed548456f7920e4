/* What ends one file's verdict, apart from any stack. */
#pragma once

#include "model/fix.h"
#include "stack/account.h"

/* Gives the nearest driver that ends it, as a CUDA version; or 0. */
unsigned fixes_for_verdict(const struct file_account *account, fix_list *ret);
