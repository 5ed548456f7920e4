/*
 * The two decompressors that we call ourselves. ISA-L inflates twice as fast as the zlib within
 * libarchive, whose gzip filter also never compares the checksum, and whose zstd filter refuses the
 * long windows of "zstd --long".
 */
#pragma once

#include "input/stream.h"

#define GZIP_MAGIC "\x1f\x8b\x08"

enum packing { PACKING_GZIP, PACKING_DEFLATE, PACKING_ZSTD };

/* What @packed unpacks to. It borrows @packed, which must outlast it. */
struct stream *stream_new_unpacked(enum packing packing, struct stream *packed);
