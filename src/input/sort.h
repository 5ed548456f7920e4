/* What becomes of a file's bytes, wherever they were met: scanned, entered as an archive, or
 * dropped. */
#pragma once

#include "base/workers.h"
#include "input/item.h"

/*
 * Sets the item's content, and drops its bytes unless they are to be scanned. @ret_format is set if
 * they hold an archive, and then @ret_archive has the bytes to read it from.
 */
MUST_CHECK struct error *item_sort(struct item *item, struct reader head, uint64_t size,
				   struct workers *workers, const struct format **ret_format,
				   struct bytes *ret_archive);
/* Makes a source of the item's stream, if it has one. */
MUST_CHECK struct error *item_spool(struct item *item, struct workers *workers);
/* The same for an item whose bytes are a source. */
MUST_CHECK struct error *item_sort_source(struct item *item, struct workers *workers,
					  const struct format **ret_format,
					  struct bytes *ret_archive);
