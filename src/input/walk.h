/*
 * The regular files below a directory, in the order of their names' bytes. Symbolic links are
 * followed, but only after everything else, so that a file is met under its own name first.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "input/listed.h"

struct walk_entry {
	char *path;
	unsigned char type; /* as readdir() gives it */
	bool is_behind_link;
	size_t environment; /* a number for the Python or conda prefix that it lies in; or 0 */
	const struct format
		*format; /* of a folder that is more than a folder, and was not entered */
};

struct walk {
	bool lists_links; /* gives symbolic links as they are, and enters every folder */
	bool skips_sources; /* that an installer's record lists */
	struct listed_sources sources;
	uint64_t skipped; /* counts those */
	VEC(struct walk_entry) pending; /* the next one last */
	VEC(struct walk_entry) links;
	size_t links_taken, environment_count;
	struct index folders_seen; /* devices and inodes; kept from one directory to the next */
};

void walk_start(struct walk *walk, const char *directory);
/* The caller frees the path, which is NULL at the end. With it may come why it cannot be read. */
struct walk_entry walk_next(struct walk *walk, struct error **ret_error);
/* The folder will not be entered. */
void walk_leave_out(struct walk *walk, const struct stat *status);
void walk_deinit(struct walk *walk);
