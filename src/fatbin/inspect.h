/* What only payloads tell: each image's toolkit, and whether each container has kernels. */
#pragma once

#include "base/workers.h"
#include "model/inventory.h"

/* Every depth gives the same verdict on a sound file. */
enum depth {
	DEPTH_VERDICT, /* a sample of each container's images; their siblings' toolkits are inferred
			*/
	DEPTH_IMAGES, /* every cubin, as far as its toolkit */
	DEPTH_BYTES, /* every payload to its end, which finds damage anywhere */
};

/* @managed_variables: the host code shows that some container has them. */
void inspect_file(struct file *file, enum depth depth, bool managed_variables,
		  struct workers *workers);

/* Whether unpacking all of a file stays within the limit on its compression ratio. */
MUST_CHECK struct error *inspect_check_ratio(const struct file *file);
/* Puts the image's place before the message. */
MUST_CHECK struct error *error_at_image(struct error *error, const struct container *container,
					const struct image *image);
