/* One thing that the inputs lead to. */
#pragma once

#include "input/oci.h"
#include "model/inventory.h"

struct item {
	char *path;
	struct place place;
	uint64_t serial;
	/* The archive on disk that it came out of: the serial of its first item, and its size. */
	struct outermost {
		uint64_t first_serial, size;
	} outermost;
	bool is_in_layer; /* whether it counts is known only once its image's record has come */
	enum content content;
	bool ends_in_archive; /* a program with a zip file after it, which is read as well */
	char *link_target; /* where it really is, if that is outside the folder that was given */
	/* One of these is set. */
	struct bytes bytes; /* to scan; a stream is left for whichever thread does that */
	char *same_as; /* the path of the file that it is another name for */
	struct error *error;
	struct package *package; /* it follows the package's last member */
	struct oci_archive *image; /* it follows the archive's last member */
};

/* Refuses to keep @size bytes of facts about one small archive. */
MUST_CHECK struct error *check_kept_size(struct outermost archive, uint64_t size);
bool item_is_empty(const struct item *item);
void item_deinit(struct item *item);
