/* The kernels of images and containers. These unpack whole images. */
#pragma once

#include "base/workers.h"
#include "fatbin/payload.h"
#include "fatbin/symbol.h"

/* Images other than SASS and PTX show no kernels. */
MUST_CHECK struct error *kernels_visit(struct unpacker *unpacker, const struct image *image,
				       kernel_visitor *visit, void *context);
/* Spares a later kernels_visit() the unpacking. Damage is left for that call to report. */
void kernels_keep_sizes(struct unpacker *unpacker, struct image *image, struct arena *arena);

enum kernel_extent { OF_EVERY_IMAGE, OF_ONE_IMAGE };

/* The one image that stands for its container; NULL if none can be read. */
const struct image *kernels_fullest_image(const struct container *container);
/* The result is in @arena. */
MUST_CHECK struct error *kernels_of_container(struct unpacker *unpacker,
					      const struct container *container,
					      enum kernel_extent extent, struct arena *arena,
					      struct kernel_list *ret);

typedef bool container_filter(const struct container *container, const void *context);

/*
 * Fills in `kernels` or `some_kernels` for each container that @wanted, if given, accepts.
 * Damage becomes the file's problem. A file with no source stays as it is.
 */
void kernels_load(struct file *file, enum kernel_extent extent, container_filter *wanted,
		  const void *context, struct workers *workers);
