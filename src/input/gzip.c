#include "input/gzip.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define WINDOW_WITH_GZIP_HEADER (MAX_WBITS + 16)
#define FIRST_PIECE (8 * KIB)

struct gzip {
	z_stream zlib;
	gzip_supplier *supply;
	void *context;
	struct reader pending;
	bool between_members, ended;
	size_t piece_size; /* grows, since of most files only the head is wanted */
	uint8_t piece[128 * KIB];
};

struct gzip *gzip_new(gzip_supplier *supply, void *context)
{
	struct gzip *gzip = memory_zeroed(1, sizeof(*gzip));

	gzip->supply = supply;
	gzip->context = context;
	gzip->piece_size = FIRST_PIECE;
	if (inflateInit2(&gzip->zlib, WINDOW_WITH_GZIP_HEADER) != Z_OK)
		memory_exhausted();
	return gzip;
}

static struct error *inflate_some(struct gzip *gzip)
{
	z_stream *zlib = &gzip->zlib;

	if (!gzip->pending.size)
		TRY(gzip->supply(gzip->context, &gzip->pending));
	/* As for gzip(1), another member may follow, and anything else is padding. */
	gzip->ended = gzip->between_members && reader_u8(gzip->pending, 0) != GZIP_MAGIC[0];
	if (gzip->ended)
		return NULL;
	zlib->next_in = gzip->pending.data;
	zlib->avail_in = (uInt)MIN(gzip->pending.size, MIB);

	uInt given = zlib->avail_in;
	int status = inflate(zlib, Z_NO_FLUSH);
	gzip->pending = reader_from(gzip->pending, given - zlib->avail_in);
	gzip->between_members = status == Z_STREAM_END;
	if (status == Z_STREAM_END)
		inflateReset(zlib);
	else if (status == Z_BUF_ERROR)
		return error_new(ERROR_TRUNCATED, "cut short: truncated gzip data");
	else if (status != Z_OK)
		return error_new(ERROR_DAMAGED, "damaged gzip data: %s",
				 zlib->msg ? zlib->msg : zError(status));
	return NULL;
}

struct error *gzip_next(struct gzip *gzip, struct reader *ret)
{
	gzip->zlib.next_out = gzip->piece;
	gzip->zlib.avail_out = (uInt)gzip->piece_size;
	while (gzip->zlib.next_out == gzip->piece && !gzip->ended)
		TRY(inflate_some(gzip));
	*ret = reader_of(gzip->piece, (size_t)(gzip->zlib.next_out - gzip->piece));
	gzip->piece_size = MIN(gzip->piece_size * 4, sizeof(gzip->piece));
	return NULL;
}

void gzip_free(struct gzip *gzip)
{
	if (gzip)
		inflateEnd(&gzip->zlib);
	free(gzip);
}
