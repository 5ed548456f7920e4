/* gzip through zlib, because libarchive's own filter never compares the checksum. */
#pragma once

#include "base/error.h"
#include "base/reader.h"

#define GZIP_MAGIC "\x1f\x8b\x08"

/* The next compressed bytes, valid until the next call; none at the end. */
typedef struct error *gzip_supplier(void *context, struct reader *ret);

struct gzip *gzip_new(gzip_supplier *supply, void *context);
/* The next unpacked bytes, valid until the next call; none at the end. */
MUST_CHECK struct error *gzip_next(struct gzip *gzip, struct reader *ret);
void gzip_free(struct gzip *gzip);
