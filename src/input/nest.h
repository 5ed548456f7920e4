/*
 * The members of a package, and of the packages within it, in their order. Archives that can be
 * read from front to back are streamed through one another; nothing is written under any name.
 */
#pragma once

#include "base/workers.h"
#include "input/item.h"

#define MAX_NESTING 8
/* These two count everything within one package on disk. */
#define MAX_MEMBERS 1000000
#define MAX_UNPACKED_SIZE (64 * GIB)

struct level {
	char *path; /* what its members' paths start with */
	struct archive_reader *reader; /* NULL once nothing more can be read */
	struct zip *zip;
	struct source *source;
	struct stream *stream;
	struct package *package; /* NULL for a part of the package that holds it */
	enum archive_form form;
	bool is_control; /* a Debian package's control archive */
	bool has_data; /* a Debian package's data archive was seen */
	bool keeps_reach; /* what it holds was as good as named by the user */
	unsigned reopenings;
};

struct nest {
	struct level levels[MAX_NESTING];
	size_t depth;
	size_t root_size;
	enum reach reach;
	uint64_t member_count, unpacked_size;
	struct workers *workers;
	uint64_t *examined; /* counts files, scanned or not */
};

/* Starts on the package in @item, taking its source, or else @stream. An error is left in @item. */
void nest_enter(struct nest *nest, struct item *item, struct stream *stream);
/* False once the outermost package has ended. */
bool nest_next(struct nest *nest, struct item *ret);
void nest_deinit(struct nest *nest);
