/*
 * The files of an inventory, by their paths. The loader looks nowhere else, so it gives the same
 * links for a folder, an image and a saved report. While an inventory is gathered, a disk stands
 * behind it, and whatever the loader asks for is added.
 */
#pragma once

#include "loader/disk.h"

/* Which paths are meant. */
struct path_space {
	unsigned number; /* see place_space() */
	const struct rootfs *rootfs;
	bool is_on_disk;
};

struct file_system {
	const struct inventory *inventory;
	struct disk *disk; /* NULL once the inventory is complete */
	struct index spellings;
	name_list folders; /* for each spelling */
	struct index paths;
	VEC(const struct file *) files; /* for each path; NULL where the disk has none */
	struct text key;
	struct arena arena;
};

void file_system_init(struct file_system *files, const struct inventory *inventory,
		      struct disk *disk);
/* The one name of the folder that @spelling leads to, with its separator, once links and ".." are
 * followed. In an image, @spelling starts with the image's own path. */
const char *file_system_folder(struct file_system *files, struct path_space space,
			       const char *spelling);
/* The same for a file's path. The caller frees it. */
char *file_system_path(struct file_system *files, struct path_space space, const char *path);
/* An absolute path, as a program there would use it. */
const char *file_system_absolute(struct file_system *files, struct path_space space,
				 const char *path);

enum lookup { LOOK_AMONG_KNOWN, LOOK_ON_DISK, LOOK_IN_LOADERS_CACHE };

/* @folder is as file_system_folder() gives it. NULL if there is no such binary. */
const struct file *file_system_find(struct file_system *files, struct path_space space,
				    const char *folder, const char *name, enum lookup lookup);
void file_system_deinit(struct file_system *files);
