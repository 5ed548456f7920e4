/* The libraries that a file opens as it runs, with dlopen() or LoadLibrary(). */
#pragma once

#include "loader/process.h"

void opened_resolve(const struct opener *opener, struct loaded_file *loaded);
