/*
 * Everything that a scan found. It is complete, and no longer changes, before anything is judged.
 * It owns what it lists.
 */
#pragma once

#include "model/file.h"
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
	VEC(struct package *) packages; /* archives, and installed ones */
	VEC(struct rootfs *) roots;
	VEC(struct alias) aliases; /* until scan/ has resolved them */
	uint64_t examined; /* how many files were looked at, whatever they held */
	size_t reports_passed_over; /* in directories, where they may be stale or half written */
};

void alias_deinit(struct alias *alias);
void inventory_deinit(struct inventory *inventory);
