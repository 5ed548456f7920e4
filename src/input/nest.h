/*
 * The members of an archive, and of the archives within it, in their order. Those that can be read
 * from front to back are streamed through one another; nothing is written under any name.
 */
#pragma once

#include "base/workers.h"
#include "input/item.h"

#define MAX_NESTING 8
/* These two count everything within one archive on disk. */
#define MAX_MEMBERS 1000000
#define MAX_UNPACKED_SIZE (64 * GIB)

struct nest_options {
	const char *platform; /* to pick from an image's index, or NULL */
	bool opens_every_file; /* of a folder, and not only those that may hold code */
	bool prefers_arm; /* of an image's platforms, where none is named */
	/* Any tar within a tar may be a layer, whatever its name. Its files then wait for the
	 * outer's end. */
	bool lists_every_inner_tar;
};

struct level {
	struct archive_in archive;
	char *path; /* what its members' paths start with */
	size_t outer_size; /* the archive's own `archive_size` */
	uint64_t first_serial, stored_size; /* the size is 0 for a stream or a folder */
	char *last_name;
	char *part; /* its name, if it is a mere part of the package that holds it */
	struct package *package; /* NULL for a part */
	bool has_ended;
	bool keeps_reach; /* what it holds was as good as named by the user */
	struct oci_archive *image; /* if it may turn out to be one */
	struct blob *layer; /* if it may turn out to be one */
	struct oci_archive *layer_of;
	struct sha256_ctx digest;
};

struct nest {
	struct nest_options options;
	struct level levels[MAX_NESTING];
	size_t depth;
	struct place place;
	uint64_t member_count, unpacked_size, listed_size, windows;
	atomic_uint_least64_t abandoned; /* one more than the first serial of an archive to leave */
	struct workers *workers;
	uint64_t examined; /* counts files, scanned or not */
	uint64_t next_serial;
};

/* Starts on the archive or folder at the item's path, and takes over @bytes. */
MUST_CHECK struct error *nest_enter(struct nest *nest, const struct item *item,
				    const struct format *format, struct bytes *bytes);
/* False once the outermost archive has ended. */
bool nest_next(struct nest *nest, struct item *ret);
void nest_deinit(struct nest *nest);
