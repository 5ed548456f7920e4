/* The files that tell how a Python environment is laid out. They are known by their paths. */
#pragma once

#include "base/reader.h"
#include "model/layout_file.h"

/* Larger source is generated, and a larger .pth file holds a model's weights. */
#define MAX_LAYOUT_FILE_SIZE (4 * MIB)

bool layout_is_file(const char *path, struct reader head, uint64_t size);
/* NULL if it says nothing of interest. Source that is read @with_steps always does. */
struct layout_file *layout_read(const char *path, struct reader bytes, bool with_steps);

/* A Python source on disk, without its steps; never NULL. */
struct layout_file *layout_read_source(const char *path);
/* Reads it again for those; with @words, only if it has one of them. One that cannot be read has
 * none. */
void layout_add_steps(struct layout_file *file, const name_list *words);
