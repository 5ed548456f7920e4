#include "input/unpack.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

/* Of most members only the head is wanted, so pieces start small. */
#define FIRST_PIECE HEAD_SIZE
#define LARGEST_PIECE (256 * KIB)
#define LARGEST_ZSTD_WINDOW_LOG 31

struct unpacking {
	enum packing packing;
	struct stream *packed;
	struct reader pending;
	bool between_frames, ended;
	uint8_t *piece;
	size_t piece_size, capacity;
	struct inflate_state *inflate;
	ZSTD_DCtx *zstd;
};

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
	if (!unpacking->zstd) {
		unpacking->zstd = ZSTD_createDCtx();
		if (!unpacking->zstd)
			memory_exhausted();
		ZSTD_DCtx_setParameter(unpacking->zstd, ZSTD_d_windowLogMax,
				       LARGEST_ZSTD_WINDOW_LOG);
	}

	size_t wanted = ZSTD_decompressStream(unpacking->zstd, &output, &input);
	if (ZSTD_isError(wanted))
		return error_new(ERROR_DAMAGED, "the zstd data cannot be unpacked: %s",
				 ZSTD_getErrorName(wanted));
	unpacking->pending = reader_from(unpacking->pending, input.pos);
	unpacking->between_frames = !wanted;
	*ret_size = output.pos;
	return input.size || output.pos || !wanted ? NULL : cut_short();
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
	free(unpacking);
}

struct stream *stream_new_unpacked(enum packing packing, struct stream *packed)
{
	struct unpacking *unpacking = memory_zeroed(1, sizeof(*unpacking));

	*unpacking = (struct unpacking){ packing, packed, .piece_size = FIRST_PIECE };
	return stream_new(unpack_next, unpacking_free, unpacking);
}
