/* The public records, each at the start of a larger one that leads back to the inventory. */
#pragma once

#pragma GCC visibility push(default)
#include "fatscan.h"
#pragma GCC visibility pop

#include "stack/stack.h"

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
	uint64_t pull; /* the number of the pull that gave it, which no other of any scan has */
};

/* Each takes over its argument, in whose arena the record lives. */
struct file_record *file_record_new(struct file *file);
const struct fatscan_package *package_record_new(struct package *package);
/* One for each target. They point into the stacks. */
const struct fatscan_answer *const *answer_records_new(const struct stacks *stacks,
						       struct arena *arena);
/* The first driver branch of a CUDA version, or NULL. */
const char *branch_string(unsigned cuda, struct arena *arena);
