/*
 * The decompressors that we call ourselves. ISA-L inflates twice as fast as the zlib within
 * libarchive, whose gzip filter also never compares the checksum. libarchive sets no limit on the
 * window that xz, LZMA or lzip data asks for, and a few bytes can ask for gigabytes.
 */
#pragma once

#include "input/stream.h"

#define GZIP_MAGIC "\x1f\x8b\x08"
#define XZ_MAGIC "\3757zXZ\0"
#define LZIP_MAGIC "LZIP\1"
#define SKIPPABLE_ZSTD_MAGIC "\x50\x2a\x4d\x18" /* as pzstd starts */

/* How far back compressed data may refer. It is zstd's own default limit, and twice what "xz -9"
 * takes. */
#define MAX_WINDOW_SIZE (128 * MIB)
/* For the archives within one another, together. */
#define MEMORY_FOR_WINDOWS (160 * MIB)

enum packing { PACKING_NONE, PACKING_GZIP, PACKING_DEFLATE, PACKING_ZSTD, PACKING_LZMA };

/* Of data that starts with @head; PACKING_LZMA stands for xz and lzip too. */
enum packing packing_of(struct reader head);

/* What @packed unpacks to. It borrows @packed, which must outlast it. @windows counts the memory of
 * the streams that are read through one another; gzip and deflate do without it. */
struct stream *stream_new_unpacked(enum packing packing, struct stream *packed, uint64_t *windows);
struct error *error_of_large_window(void);
