/* A zip file that several threads read at once, each through a reader of its own. */
#pragma once

#include "input/archive.h"

struct zip;

/* Takes over @source. The zip lasts until every holder has released it. */
struct zip *zip_new(struct source *source);
struct zip *zip_hold(struct zip *zip);
void zip_release(struct zip *zip);
const struct source *zip_source(const struct zip *zip);

/* A reader that has read the first @count members. The caller frees it. */
MUST_CHECK struct error *zip_reader_after(struct zip *zip, size_t count,
					  struct archive_reader **ret);
/* Unpacks the member numbered @index from 0. */
MUST_CHECK struct error *zip_spool_member(struct zip *zip, size_t index, struct source **ret);
