/* The decompressors that libarchive runs for us, none of which keeps more than a few megabytes. */
#pragma once

#include "input/stream.h"

/* Whether data that starts with @head is bzip2, LZ4, compress(1)'s or an RPM package. */
bool filter_is_needed(struct reader head);
/* What @packed, which starts so, unpacks to. It borrows @packed, which must outlast it. */
struct stream *stream_new_filtered(struct reader head, struct stream *packed);

struct archive;
/* What libarchive last complained of. */
struct error *error_of_libarchive(struct archive *archive);
