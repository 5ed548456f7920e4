/*
 * Everything that a scan found. It is complete, and no longer changes, before anything is judged.
 * It owns what it lists.
 */
#pragma once

#include "model/file.h"
#include "model/layout_file.h"
#include "model/package.h"
#include "model/rootfs.h"

/* Another name of a file: a link to it, or the same inode met again. */
struct alias {
	char *path;
	char *target; /* the file's path, or that of another alias */
	struct place place;
};

struct inventory {
	VEC(struct file *) files; /* those without device code too, in the order of the inputs */
	package_list packages; /* archives, and installed ones */
	VEC(struct layout_file *) layout_files;
	VEC(struct system *) systems; /* this machine's, and those of saved reports */
	VEC(struct rootfs *) roots;
	VEC(struct alias) aliases; /* until scan/ has resolved them */
	name_list arguments; /* the paths that were given, which it borrows */
	uint64_t examined; /* how many files were looked at, whatever they held */
	size_t lists_of_pins; /* among those */
	size_t reports_passed_over; /* in directories, where they may be stale or half written */
};

/* NULL if it has none for that space. */
struct system *inventory_system(const struct inventory *inventory, unsigned space);
void alias_deinit(struct alias *alias);
void inventory_deinit(struct inventory *inventory);
