/* Images with no entry header: loose .cubin and .ptx files, and the same found inside other files.
 */
#pragma once

#include "fatbin/payload.h"

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

/* The whole source as one image. */
MUST_CHECK struct error *loose_cubin(struct window *window, struct image *ret);
MUST_CHECK struct error *loose_ptx(struct window *window, struct image *ret);

/*
 * Each of these tries what starts at @offset and must end by @end. It gives the bytes that were
 * understood, or 0, and sets @ret only if they hold device code. Work is taken from @budget.
 */
uint64_t carve_cubin(struct unpacker *unpacker, uint64_t offset, uint64_t end, int64_t *budget,
		     struct image *ret);
uint64_t carve_zstd(struct unpacker *unpacker, uint64_t offset, uint64_t end, int64_t *budget,
		    struct image *ret);
uint64_t carve_ptx(struct unpacker *unpacker, uint64_t offset, uint64_t end, int64_t *budget,
		   struct image *ret);
