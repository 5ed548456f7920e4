/*
 * An image's unpacked bytes, decoded only as far as they are asked for. Reading forwards through
 * an image, or through the members of a group, decodes each byte once.
 */
#pragma once

#include <zstd.h>

#include "base/workers.h"
#include "model/file.h"

#define MAX_IMAGE_SIZE GIB

/* Scratch state for one thread and one source; start it as UNPACKER(source). */
struct unpacker {
	struct window window;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer input;
	size_t input_wanted;
	struct payload_place frame; /* the one being decoded, if `open` */
	bool open;
	uint64_t packed_read;
	uint8_t *buffer; /* holds the frame's bytes [start, start + filled) */
	size_t capacity;
	size_t filled;
	uint64_t start;
};

#define UNPACKER(from)                        \
	{                                     \
		.window = {.source = (from) } \
	}

/* Holds, to the end of the scope, the right to unpack any of a file's images on this thread. */
#define CLAIM_IMAGE_MEMORY(workers, file)                                             \
	__attribute__((unused)) SCOPED(memory_claim_end) struct memory_claim claim_ = \
		workers_claim(workers, file_largest_image(file))

/* Whether we know how to unpack it. */
bool payload_is_readable(const struct image *image);

/* Up to @size bytes from @at: fewer where the image ends. The view lasts until the next call. */
MUST_CHECK struct error *payload_view(struct unpacker *unpacker, const struct image *image,
				      uint64_t at, uint64_t size, struct reader *ret);
/* The whole image as other tools expect it: PTX without the NULs after it. */
MUST_CHECK struct error *payload_whole(struct unpacker *unpacker, const struct image *image,
				       struct reader *ret);
/* Unpacks all of it, a piece at a time, only to see that it does. */
MUST_CHECK struct error *payload_verify(struct unpacker *unpacker, const struct image *image);
void unpacker_deinit(struct unpacker *unpacker);
