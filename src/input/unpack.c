#include "input/unpack.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "fatbin/loose.h"

/* Of most members only the head is wanted, so pieces start small. */
#define FIRST_PIECE HEAD_SIZE
#define LARGEST_PIECE (256 * KIB)
#define LZMA_OVERHEAD MIB /* beside its window */

struct unpacking {
	enum packing packing;
	struct stream *packed;
	uint64_t *windows, own_window;
	struct reader pending;
	bool between_frames, ended;
	uint8_t *piece;
	size_t piece_size, capacity;
	struct inflate_state *inflate;
	ZSTD_DCtx *zstd;
	lzma_stream lzma;
};

enum packing packing_of(struct reader head)
{
	/* LZMA has no magic number: these are its usual settings, and a size that is not stated. */
	bool is_lzma = reader_has_literal(head, 0, "\x5d\0\0") && reader_u64(head, 5) == UINT64_MAX;

	if (reader_has_literal(head, 0, GZIP_MAGIC))
		return PACKING_GZIP;
	if (reader_has_literal(head, 0, ZSTD_MAGIC) ||
	    reader_has_literal(head, 0, SKIPPABLE_ZSTD_MAGIC))
		return PACKING_ZSTD;
	return is_lzma || reader_has_literal(head, 0, XZ_MAGIC) ||
			       reader_has_literal(head, 0, LZIP_MAGIC) ?
		       PACKING_LZMA :
		       PACKING_NONE;
}

struct error *error_of_large_window(void)
{
	return error_new(ERROR_LIMIT,
			 "it is compressed with a window above the limit of %" PRIu64
			 " MiB (%" PRIu64 " with the archives around it); unpack it, and scan that",
			 MAX_WINDOW_SIZE / MIB, MEMORY_FOR_WINDOWS / MIB);
}

static uint64_t largest_window(const struct unpacking *unpacking)
{
	uint64_t of_others = *unpacking->windows - unpacking->own_window;

	return MIN(MAX_WINDOW_SIZE, MEMORY_FOR_WINDOWS - MIN(of_others, MEMORY_FOR_WINDOWS - KIB));
}

static void count_window(struct unpacking *unpacking, uint64_t size)
{
	*unpacking->windows += size - unpacking->own_window;
	unpacking->own_window = size;
}

static struct error *cut_short(void)
{
	return error_new(ERROR_TRUNCATED, "cut short: the compressed data ends too soon");
}

static struct error *restart_inflate(struct unpacking *unpacking)
{
	size_t capacity = unpacking->inflate ? sizeof(*unpacking->inflate) : 0;
	uint8_t *memory = (uint8_t *)unpacking->inflate;

	/* Not zeroed: it is large, and there is one for each member of a zip file. */
	TRY(buffer_reserve(&memory, &capacity, sizeof(*unpacking->inflate)));
	unpacking->inflate = (struct inflate_state *)memory;
	isal_inflate_init(unpacking->inflate);
	unpacking->inflate->crc_flag =
		unpacking->packing == PACKING_GZIP ? ISAL_GZIP : ISAL_DEFLATE;
	return NULL;
}

static struct error *inflate_some(struct unpacking *unpacking, size_t *ret_size)
{
	/* As for gzip(1), another member may follow, and anything else is padding. */
	unpacking->ended =
		unpacking->between_frames && (unpacking->packing == PACKING_DEFLATE ||
					      reader_u8(unpacking->pending, 0) != GZIP_MAGIC[0]);
	if (unpacking->ended)
		return NULL;
	if (unpacking->between_frames || !unpacking->inflate)
		TRY(restart_inflate(unpacking));

	struct inflate_state *state = unpacking->inflate;
	uint32_t given = (uint32_t)MIN(unpacking->pending.size, MIB);
	state->next_in = (uint8_t *)unpacking->pending.data;
	state->avail_in = given;
	state->next_out = unpacking->piece;
	state->avail_out = (uint32_t)unpacking->piece_size;

	int status = isal_inflate(state);
	unpacking->pending = reader_from(unpacking->pending, given - state->avail_in);
	unpacking->between_frames = state->block_state == ISAL_BLOCK_FINISH;
	*ret_size = unpacking->piece_size - state->avail_out;
	if (status != ISAL_DECOMP_OK)
		return error_new(ERROR_DAMAGED, "the compressed data %s",
				 status == ISAL_INCORRECT_CHECKSUM ? "has a wrong checksum" :
								     "is damaged");
	return given || *ret_size || unpacking->between_frames ? NULL : cut_short();
}

static struct error *unzstd_some(struct unpacking *unpacking, size_t *ret_size)
{
	ZSTD_inBuffer input = { unpacking->pending.data, unpacking->pending.size, 0 };
	ZSTD_outBuffer output = { unpacking->piece, unpacking->piece_size, 0 };

	unpacking->ended = unpacking->between_frames && !input.size;
	if (unpacking->ended)
		return NULL;
	if (!unpacking->zstd && !(unpacking->zstd = ZSTD_createDCtx()))
		memory_exhausted();
	if (unpacking->between_frames || !unpacking->own_window)
		ZSTD_DCtx_setParameter(unpacking->zstd, ZSTD_d_windowLogMax,
				       63 - __builtin_clzll(largest_window(unpacking)));

	size_t wanted = ZSTD_decompressStream(unpacking->zstd, &output, &input);
	count_window(unpacking, ZSTD_sizeof_DCtx(unpacking->zstd));
	if (ZSTD_getErrorCode(wanted) == ZSTD_error_frameParameter_windowTooLarge)
		return error_of_large_window();
	if (ZSTD_isError(wanted))
		return error_new(ERROR_DAMAGED, "the zstd data cannot be unpacked: %s",
				 ZSTD_getErrorName(wanted));
	unpacking->pending = reader_from(unpacking->pending, input.pos);
	unpacking->between_frames = !wanted;
	*ret_size = output.pos;
	return input.size || output.pos || !wanted ? NULL : cut_short();
}

static struct error *unlzma_some(struct unpacking *unpacking, size_t *ret_size)
{
	lzma_stream *lzma = &unpacking->lzma;
	uint64_t limit = largest_window(unpacking) + LZMA_OVERHEAD;

	if ((lzma->internal ? lzma_memlimit_set(lzma, limit) :
			      lzma_auto_decoder(lzma, limit, LZMA_CONCATENATED)) == LZMA_MEM_ERROR)
		memory_exhausted();
	lzma->next_in = unpacking->pending.data;
	lzma->avail_in = unpacking->pending.size;
	lzma->next_out = unpacking->piece;
	lzma->avail_out = unpacking->piece_size;

	lzma_ret status = lzma_code(lzma, lzma->avail_in ? LZMA_RUN : LZMA_FINISH);
	if (status == LZMA_MEMLIMIT_ERROR || status == LZMA_MEM_ERROR)
		return error_of_large_window();
	count_window(unpacking, lzma_memusage(lzma));
	unpacking->pending =
		reader_from(unpacking->pending, unpacking->pending.size - lzma->avail_in);
	unpacking->ended = status == LZMA_STREAM_END;
	*ret_size = unpacking->piece_size - lzma->avail_out;
	if (status == LZMA_BUF_ERROR)
		return cut_short();
	return status == LZMA_OK || unpacking->ended ?
		       NULL :
		       error_new(ERROR_DAMAGED, "the compressed data is damaged");
}

static struct error *unpack_next(void *state, struct reader *ret)
{
	struct unpacking *unpacking = state;
	size_t size = 0;

	TRY(buffer_reserve(&unpacking->piece, &unpacking->capacity, unpacking->piece_size));
	while (!size && !unpacking->ended) {
		if (!unpacking->pending.size)
			TRY(stream_next(unpacking->packed, &unpacking->pending));
		TRY(unpacking->packing == PACKING_ZSTD ? unzstd_some(unpacking, &size) :
		    unpacking->packing == PACKING_LZMA ? unlzma_some(unpacking, &size) :
							 inflate_some(unpacking, &size));
	}
	*ret = reader_of(unpacking->piece, size);
	unpacking->piece_size = MIN(unpacking->piece_size * 4, LARGEST_PIECE);
	return NULL;
}

static void unpacking_free(void *state)
{
	struct unpacking *unpacking = state;

	free(unpacking->piece);
	free(unpacking->inflate);
	ZSTD_freeDCtx(unpacking->zstd);
	lzma_end(&unpacking->lzma);
	if (unpacking->own_window)
		count_window(unpacking, 0);
	free(unpacking);
}

struct stream *stream_new_unpacked(enum packing packing, struct stream *packed, uint64_t *windows)
{
	struct unpacking *unpacking = memory_zeroed(1, sizeof(*unpacking));

	*unpacking = (struct unpacking){ packing, packed, .piece_size = FIRST_PIECE };
	unpacking->windows = windows;
	return stream_new(unpack_next, unpacking_free, unpacking);
}
