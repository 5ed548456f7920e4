/* One thing that the inputs lead to: bytes to scan, something that could not be read, or a
 * package's record. */
#pragma once

#include "input/content.h"
#include "input/zip.h"
#include "model/inventory.h"
#include "model/package.h"

struct item {
	char *path;
	size_t root_size;
	enum reach reach;
	enum content content;
	/* One of these four is set. */
	struct source *source;
	struct zip *zip; /* the bytes are yet to be unpacked from member `zip_index` */
	struct error *error;
	struct package *package;
	size_t zip_index;
};

/* Turns a zip member into a source or an error. Any thread may do this, in parallel with the
 * others. */
void item_fetch(struct item *item);
void item_deinit(struct item *item);
