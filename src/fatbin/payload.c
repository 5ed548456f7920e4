#include "fatbin/payload.h"

#include <inttypes.h>
#include <lz4.h>
#include <sys/mman.h>
#include <zstd_errors.h>

#define PIECE (128 * KIB) /* the most that one zstd block unpacks to */
#define FIRST_READ (8 * KIB)
#define HUGE_PAGE (2 * MIB)
#define LZ4_BEST_RATIO 255 /* a byte of a match's length stands for at most this many */

bool payload_is_readable(const struct image *image)
{
	return image->codec != CODEC_UNKNOWN && !image->obfuscated;
}

static struct error *wrong_size(const struct unpacker *unpacker, const char *codec, uint64_t found)
{
	return error_new(ERROR_DAMAGED,
			 "the %s data should unpack to %" PRIu64 " bytes, but gives %" PRIu64,
			 codec, unpacker->frame.frame_size, found);
}

/* In huge pages, a large image costs few page faults, and its matches few address translations. */
static struct error *make_room(struct unpacker *unpacker, size_t size)
{
	TRY(source_check_piece(unpacker->window.source,
			       unpacker->start + size)); /* libzstd keeps as much */
	if (size <= unpacker->capacity || size < HUGE_PAGE)
		return buffer_reserve(&unpacker->buffer, &unpacker->capacity, size);

	size_t capacity = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
	uint8_t *larger = aligned_alloc(HUGE_PAGE, capacity);
	if (!larger)
		return error_new(ERROR_LIMIT, "no memory for a buffer of %zu bytes", size);
	madvise(larger, capacity, MADV_HUGEPAGE); /* only advice, so a refusal does no harm */
	if (unpacker->filled)
		memcpy(larger, unpacker->buffer, unpacker->filled);
	free(unpacker->buffer);
	unpacker->buffer = larger;
	unpacker->capacity = capacity;
	return NULL;
}

/* Gives how many bytes of @goal the first @input_size bytes hold, or less than 0. */
static struct error *lz4_decode(struct unpacker *unpacker, uint64_t input_size, uint64_t goal,
				int *ret)
{
	const struct payload_place *frame = &unpacker->frame;
	struct reader packed;

	TRY(window_view(&unpacker->window, frame->offset, MIN(input_size, frame->packed_size),
			&packed));

	const char *from = (const char *)packed.data;
	char *to = (char *)unpacker->buffer;
	*ret = goal == frame->frame_size ?
		       LZ4_decompress_safe(from, to, (int)packed.size, (int)goal) :
		       LZ4_decompress_safe_partial(from, to, (int)packed.size, (int)goal,
						   (int)goal);
	return NULL;
}

/* A raw block cannot be resumed, so each round decodes at least four times as much as the last. */
static struct error *lz4_reach(struct unpacker *unpacker, uint64_t end)
{
	const struct payload_place *frame = &unpacker->frame;
	uint64_t goal = MIN(MAX(end, (uint64_t)unpacker->filled * 4), frame->frame_size);
	/* Literals cost a little over their length, and the last match a byte for each 255 of its
	 * own. */
	uint64_t enough = goal + (goal + frame->frame_size) / 255 + 64;
	int got = 0;

	if (frame->frame_size / LZ4_BEST_RATIO > frame->packed_size)
		return error_new(ERROR_DAMAGED,
				 "%" PRIu64 " bytes of LZ4 data cannot unpack to %" PRIu64,
				 (uint64_t)frame->packed_size, (uint64_t)frame->frame_size);
	TRY(make_room(unpacker, goal));
	/* An image starts with names, which pack to well under half. */
	if (goal < frame->frame_size)
		TRY(lz4_decode(unpacker, goal / 2, goal, &got));
	if (got != (int)goal)
		TRY(lz4_decode(unpacker, enough, goal, &got));
	if (got < 0)
		return error_new(ERROR_DAMAGED, "the LZ4 data is damaged");
	if ((uint64_t)got < goal)
		return wrong_size(unpacker, "LZ4", (uint64_t)got);
	unpacker->filled = goal;
	return NULL;
}

static struct error *zstd_feed(struct unpacker *unpacker, bool everything)
{
	const struct payload_place *frame = &unpacker->frame;
	uint64_t left = frame->packed_size - unpacker->packed_read;
	struct reader packed;

	TRY(window_view(&unpacker->window, frame->offset + unpacker->packed_read,
			everything ? left : MIN(left, MAX(unpacker->input_wanted, FIRST_READ)),
			&packed));
	if (!unpacker->packed_read) {
		unsigned long long declared = ZSTD_getFrameContentSize(packed.data, packed.size);

		if (declared < ZSTD_CONTENTSIZE_ERROR && declared != frame->frame_size)
			return wrong_size(unpacker, "zstd", declared);
	}
	unpacker->input = (ZSTD_inBuffer){ packed.data, packed.size, 0 };
	unpacker->packed_read += packed.size;
	return NULL;
}

static struct error *zstd_fill(struct unpacker *unpacker, size_t goal)
{
	/* Given the whole frame and room for all of it, libzstd decodes in place. The frame's
	 * header comes first, so that no room is made for a size that it contradicts. */
	if (!unpacker->packed_read)
		TRY(zstd_feed(unpacker, goal == unpacker->frame.frame_size));
	TRY(make_room(unpacker, goal));

	ZSTD_outBuffer output = { unpacker->buffer, goal, unpacker->filled };
	while (output.pos < goal) {
		size_t before = output.pos;
		size_t wanted = ZSTD_decompressStream(unpacker->zstd, &output, &unpacker->input);
		if (ZSTD_isError(wanted))
			return error_new(ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation ?
						 ERROR_LIMIT :
						 ERROR_DAMAGED,
					 "the zstd data cannot be unpacked: %s",
					 ZSTD_getErrorName(wanted));
		if (output.pos == goal)
			break;
		if (!wanted ||
		    (output.pos == before && unpacker->packed_read == unpacker->frame.packed_size &&
		     unpacker->input.pos == unpacker->input.size))
			return wrong_size(unpacker, "zstd", unpacker->start + output.pos);
		unpacker->input_wanted = wanted;
		if (unpacker->input.pos == unpacker->input.size &&
		    unpacker->packed_read < unpacker->frame.packed_size)
			TRY(zstd_feed(unpacker, false));
	}
	unpacker->filled = goal;
	return NULL;
}

/* Slides the buffer forward until it holds [begin, end). */
static struct error *zstd_reach(struct unpacker *unpacker, uint64_t begin, uint64_t end)
{
	while (unpacker->start + unpacker->filled < end) {
		size_t spent = MIN(begin - unpacker->start, unpacker->filled);

		if (spent)
			memmove(unpacker->buffer, unpacker->buffer + spent,
				unpacker->filled - spent);
		unpacker->start += spent;
		unpacker->filled -= spent;
		TRY(zstd_fill(unpacker, unpacker->start < begin ?
						MIN(begin - unpacker->start, PIECE) :
						end - begin));
	}
	return NULL;
}

static void open_frame(struct unpacker *unpacker, const struct image *image)
{
	unpacker->frame = image->place;
	unpacker->open = true;
	unpacker->start = unpacker->filled = unpacker->packed_read = unpacker->input_wanted = 0;
	unpacker->input = (ZSTD_inBuffer){ 0 };
	if (image->codec != CODEC_ZSTD)
		return;
	if (!unpacker->zstd) {
		unpacker->zstd = ZSTD_createDCtx();
		if (!unpacker->zstd)
			memory_exhausted();
		/* Most frames are a single segment, whose window is the whole image. */
		ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax,
				       __builtin_ctzll(MAX_IMAGE_SIZE));
	}
	ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
}

struct error *payload_view(struct unpacker *unpacker, const struct image *image, uint64_t at,
			   uint64_t size, struct reader *ret)
{
	if (!payload_is_readable(image))
		return error_new(ERROR_UNSUPPORTED, "the payload is %s",
				 image->obfuscated ? "obfuscated" : "compressed in an unknown way");
	if (image->place.frame_size > MAX_IMAGE_SIZE)
		return error_new(ERROR_LIMIT, "it unpacks to %" PRIu64 " bytes; the limit is 1 GiB",
				 image->place.frame_size);
	at = MIN(at, image->unpacked_size);
	size = MIN(size, image->unpacked_size - at);
	at += image->place.skip;
	*ret = reader_of("", 0);
	if (!size)
		return NULL;
	if (image->codec == CODEC_NONE) {
		unpacker->open = false; /* a zstd frame's pending input lies in the window */
		return window_view(&unpacker->window, image->place.offset + at, size, ret);
	}
	if (!unpacker->open || unpacker->frame.offset != image->place.offset ||
	    at < unpacker->start)
		open_frame(unpacker, image);
	if (unpacker->start + unpacker->filled < at + size) {
		struct error *error = image->codec == CODEC_LZ4 ?
					      lz4_reach(unpacker, at + size) :
					      zstd_reach(unpacker, at, at + size);
		if (error) {
			unpacker->window.has_failed |= error->kind == ERROR_LIMIT;
			unpacker->open = false;
			return error;
		}
	}
	*ret = reader_of(unpacker->buffer + (at - unpacker->start), size);
	return NULL;
}

struct error *payload_whole(struct unpacker *unpacker, const struct image *image,
			    struct reader *ret)
{
	TRY(payload_view(unpacker, image, 0, image->unpacked_size, ret));
	if (image->kind == IMAGE_PTX || image->kind == IMAGE_RELOCATABLE_PTX)
		*ret = reader_string(*ret, 0);
	return NULL;
}

struct error *payload_verify(struct unpacker *unpacker, const struct image *image)
{
	struct reader piece;

	for (uint64_t at = 0; image->codec != CODEC_NONE && at < image->unpacked_size;
	     at += 8 * PIECE)
		TRY(payload_view(unpacker, image, at, 8 * PIECE, &piece));
	return NULL;
}

void unpacker_deinit(struct unpacker *unpacker)
{
	window_deinit(&unpacker->window);
	ZSTD_freeDCtx(unpacker->zstd);
	free(unpacker->buffer);
}
