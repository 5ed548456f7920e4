/*
 * This machine's disk, for what the loader finds outside the paths that were given. All that is
 * learnt from it is added to the inventory, so that a saved report can be judged without it.
 */
#pragma once

#include "model/inventory.h"
#include "scan/file.h"

struct disk {
	struct inventory *inventory;
	const struct scan_options *options;
	const char *root; /* of the system, if that is not "/"; links resolve within it */
	struct index cached; /* the paths that its ld.so.cache lists; empty if it has none */
	struct index folder_inodes;
	name_list folders; /* for each of those, the spelling that was met first */
	struct arena arena;
};

/* Makes @system that of the root folder, as its ld.so.cache or else its ld.so.conf tells. */
MUST_CHECK struct error *disk_read_system(struct disk *disk, const char *root,
					  struct system *system);
/* As file_system_folder(). The caller frees it. */
char *disk_folder(struct disk *disk, unsigned space, const char *spelling);
/* Adds a library to the inventory, as a supplier. NULL if it is not there. */
const struct file *disk_read(struct disk *disk, unsigned space, const char *folder,
			     const char *name, bool must_be_cached);
void disk_deinit(struct disk *disk);
