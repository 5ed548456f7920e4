/* One item to its inventory. */
#pragma once

#include "fatbin/inspect.h"
#include "input/item.h"

struct scan_options {
	enum depth depth;
	bool no_sweep;
	bool keeps_plain_files; /* hand out binaries that have no device code, too */
	unsigned jobs; /* 0 for every core */
	bool no_lookahead; /* leave no thread running between two pulls */
};

/* Takes the item's source or error. What cannot be read becomes the file's problems. */
struct file *scan_item(struct item *item, const struct scan_options *options,
		       struct workers *workers);
