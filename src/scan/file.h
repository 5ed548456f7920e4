/* One item to its inventory. */
#pragma once

#include "fatbin/inspect.h"
#include "input/item.h"
#include "input/nest.h"

struct scan_options {
	enum depth depth;
	bool no_sweep;
	bool is_for_answers; /* alone, so what cannot change one need not be looked for */
	bool sizes_kernels; /* `use_bytes` will visit the kernels of every image */
	bool keeps_plain_files; /* hand out binaries that have no device code, too */
	bool reads_suppliers_code; /* of NVIDIA's libraries; otherwise only their links are read */
	unsigned jobs; /* 0 for every core */
	bool no_lookahead; /* leave no thread running between two pulls */
	struct nest_options nest;
	/* Each may be NULL, and is called on any thread. */
	void (*mark_images)(struct file *file,
			    void *context); /* sets `must_open`, before any is opened */
	/* Does all that needs a scanned file's bytes, which are then let go. */
	void (*use_bytes)(struct file *file, struct workers *workers, void *context);
	void *context;
};

/* Takes the item's bytes or error. What cannot be read becomes the file's problems. */
struct file *scan_item(struct item *item, const struct scan_options *options,
		       struct workers *workers);
