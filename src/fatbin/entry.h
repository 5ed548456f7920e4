/* One entry header to its image, or to the images of a --concat group. See docs/fatbin-format.md.
 */
#pragma once

#include "model/file.h"

#define ENTRY_FIXED_SIZE 64

typedef VEC(struct image) image_list;

/* Whether the version field is the one that every known toolkit writes. */
bool entry_looks_real(struct reader header);
/* Header and payload together, which must fit in @room. */
MUST_CHECK struct error *entry_measure(struct reader header, uint64_t room, uint64_t *ret_size);
MUST_CHECK struct error *entry_read(struct window *window, uint64_t offset, uint64_t end,
				    struct arena *arena, image_list *images, uint64_t *ret_size);

/* An uncompressed image at @offset with no header. */
struct image image_new_bare(enum image_kind kind, uint64_t offset, uint64_t size);
