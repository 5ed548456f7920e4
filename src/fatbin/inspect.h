/* What only payloads tell: each image's toolkit, and whether each container has kernels. */
#pragma once

#include "base/workers.h"
#include "model/file.h"

/* Every depth gives the same verdict on a sound file. */
enum depth {
	/* Images that must be opened, and a sample of the rest, whose toolkits stand for their
	   siblings'. */
	DEPTH_VERDICT,
	DEPTH_IMAGES, /* the start of every image */
	DEPTH_BYTES, /* every payload to its end, which finds damage anywhere */
};

struct inspect_options {
	enum depth depth;
	bool has_managed_variables; /* the host code shows that some container has them */
	bool picks_own_kernels; /* so embedded containers matter only if no other has kernels */
	/* Every image will be unpacked whole, so one that is opened here is unpacked only here. */
	bool sizes_kernels;
};

void inspect_file(struct file *file, struct inspect_options options, struct workers *workers);

/*
 * Unpacks to their ends the images that must be opened, in each container that @is_wanted marks.
 * A driver reads only the image that it picks, and damage there can crash it.
 */
void inspect_picks(struct file *file, const bool *is_wanted, struct workers *workers);

/* Whether unpacking all of a file stays within the limit on its compression ratio. */
MUST_CHECK struct error *inspect_check_ratio(const struct file *file);
/* Puts the image's place before the message. */
MUST_CHECK struct error *error_at_image(struct error *error, const struct container *container,
					const struct image *image);
