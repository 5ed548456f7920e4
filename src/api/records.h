/* The public records, each at the start of a larger one that leads back to the inventory. */
#pragma once

#pragma GCC visibility push(default)
#include "fatscan.h"
#pragma GCC visibility pop

#include "model/inventory.h"
#include "model/package.h"

struct image_record {
	struct fatscan_image public;
	const struct image *image;
	const struct container *container;
	const struct file_record *owner;
};

struct container_record {
	struct fatscan_container public;
	const struct container *container;
	const struct file_record *owner;
};

struct file_record {
	struct fatscan_file public;
	struct file *file;
	const struct fatscan_scan *scan;
	uint64_t pull; /* which of the scan's pulls gave it */
};

/* Each takes over its argument, in whose arena the record lives. */
struct file_record *file_record_new(struct file *file);
const struct fatscan_package *package_record_new(struct package *package);
/* The first driver branch of a CUDA version, or NULL. */
const char *branch_string(unsigned cuda, struct arena *arena);
