/* C++ symbol names as people read them. A name that is not mangled, or is too long, stays as it is.
 */
#pragma once

#include "base/memory.h"

/* The caller frees the result. */
char *demangle(const char *symbol);
/* The name alone, with "<>" for any template arguments: what all instances of a template share. */
char *demangle_template(const char *symbol);
