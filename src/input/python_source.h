/*
 * The libraries that Python source names in its strings. Packages open libraries by their paths
 * before they import anything, which no ELF header shows. The source is read as text, and comments
 * and docstrings do not count.
 */
#pragma once

#include "base/reader.h"
#include "model/layout_file.h"

/* A quick test, which nearly all source fails. */
bool python_source_may_name_library(struct reader source);
void python_source_read(struct reader source, struct layout_file *ret);
