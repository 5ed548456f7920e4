/*
 * The home of a path is the innermost thing around it that keeps files together: a folder of Python
 * packages, a virtual or conda environment, a package file, an image, or else the folder that was
 * given. Homes are told by the records that lie in them.
 */
#pragma once

#include "model/inventory.h"

enum home_kind {
	HOME_FOLDER,
	HOME_ROOT, /* of a container image */
	HOME_ARCHIVE,
	HOME_PREFIX,
	HOME_SITE,
	HOME_CACHE, /* an installer's, from which nothing is loaded */
};

/* Each size is how much of the path names that folder, with its separator. */
struct home {
	enum home_kind kind;
	size_t size;
	size_t prefix_size; /* of the prefix, for a site folder that has one; else the same as
			       `size` */
};

struct homes {
	const struct inventory *inventory;
	struct index marked; /* a space, and a folder or an archive */
	VEC(enum home_kind) kinds;
	struct text key;
};

void homes_init(struct homes *homes, const struct inventory *inventory);
struct home home_of(struct homes *homes, const char *path, struct place place, bool is_from_report);
/* The same for a record or a layout file. */
struct home home_of_record(struct homes *homes, const char *path, unsigned argument,
			   bool is_from_report);
/* NULL outside any image. */
const struct rootfs *homes_rootfs(struct homes *homes, const char *path, unsigned argument);
void homes_deinit(struct homes *homes);

/* "3.12" of ".../python3.12/site-packages/"; empty if the path does not tell. */
struct label site_python_version(const char *site);
