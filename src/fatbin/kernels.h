/* The kernels of images and containers. These unpack whole images. */
#pragma once

#include "base/workers.h"
#include "fatbin/payload.h"
#include "fatbin/symbol.h"

/* Images other than SASS and PTX show no kernels. */
MUST_CHECK struct error *kernels_visit(struct unpacker *unpacker, const struct image *image,
				       kernel_visitor *visit, void *context);

/* The union over the container's images, in @arena. */
MUST_CHECK struct error *kernels_of_container(struct unpacker *unpacker,
					      const struct container *container,
					      struct arena *arena, struct kernel_list *ret);

typedef bool container_filter(const struct container *container, const void *context);

/*
 * Fills in `kernels` for each container that @wanted, if given, accepts.
 * Damage becomes the file's problem. A file with no source stays as it is.
 */
void kernels_load(struct file *file, container_filter *wanted, const void *context,
		  struct workers *workers);
