#include "input/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define PIPE_BUFFER_SIZE (64 * KIB)
/* Of most members only the head is wanted, so reads start small. */
#define FIRST_READ (4 * KIB)
#define LARGEST_READ (128 * KIB)

struct stream *stream_new(stream_supplier *supply, void (*release)(void *), void *state)
{
	struct stream *stream = memory_zeroed(1, sizeof(*stream));

	stream->supply = supply;
	stream->release = release;
	stream->state = state;
	stream->limit = UINT64_MAX;
	/* One that is never started has no head to deliver. */
	stream->head_delivered = true;
	return stream;
}

struct pipe {
	int fd;
	uint8_t buffer[PIPE_BUFFER_SIZE];
};

static struct error *read_pipe(void *state, struct reader *ret)
{
	struct pipe *pipe = state;
	ssize_t got;

	while ((got = read(pipe->fd, pipe->buffer, sizeof(pipe->buffer))) < 0)
		if (errno != EINTR)
			return error_from_errno("read it");
	*ret = reader_of(pipe->buffer, (size_t)got);
	return NULL;
}

static void close_pipe(void *state)
{
	close(((struct pipe *)state)->fd);
	free(state);
}

struct stream *stream_new_pipe(int fd)
{
	struct pipe *pipe = memory_zeroed(1, sizeof(*pipe));

	pipe->fd = fd;
	return stream_new(read_pipe, close_pipe, pipe);
}

struct source_cursor {
	struct source *source;
	struct window window;
	uint64_t position, read_size;
};

static struct error *read_source(void *state, struct reader *ret)
{
	struct source_cursor *cursor = state;

	TRY(window_peek(&cursor->window, cursor->position, cursor->read_size, ret));
	cursor->position += ret->size;
	cursor->read_size = MIN(cursor->read_size * 4, LARGEST_READ);
	return NULL;
}

static void close_source(void *state)
{
	struct source_cursor *cursor = state;

	window_deinit(&cursor->window);
	source_free(cursor->source);
	free(cursor);
}

struct stream *stream_new_source(struct source *source)
{
	struct source_cursor *cursor = memory_zeroed(1, sizeof(*cursor));

	*cursor = (struct source_cursor){ source, { .source = source }, .read_size = FIRST_READ };
	return stream_new(read_source, close_source, cursor);
}

static struct error *take(struct stream *stream, size_t most, struct reader *ret)
{
	if (!stream->pending.size && !stream->ended) {
		TRY(stream->supply(stream->state, &stream->pending));
		stream->ended = !stream->pending.size;
	}
	*ret = reader_slice(stream->pending, 0, most);
	stream->pending = reader_from(stream->pending, ret->size);
	stream->position += ret->size;
	if (stream->position > stream->limit)
		return error_new(ERROR_LIMIT,
				 "it unpacks to more than the %" PRIu64
				 " bytes declared or allowed",
				 stream->limit);
	return NULL;
}

struct error *stream_start(struct stream *stream, uint64_t limit)
{
	struct reader piece;

	stream->limit = limit;
	stream->head.data = stream->head_buffer;
	stream->head_delivered = false;
	do {
		TRY(take(stream, HEAD_SIZE - stream->head.size, &piece));
		memcpy(stream->head_buffer + stream->head.size, piece.data, piece.size);
		stream->head.size += piece.size;
	} while (piece.size && stream->head.size < HEAD_SIZE);
	return NULL;
}

void stream_free(struct stream *stream)
{
	if (stream)
		stream->release(stream->state);
	free(stream);
}

struct error *stream_next(struct stream *stream, struct reader *ret)
{
	if (stream->head_delivered)
		TRY(take(stream, SIZE_MAX, ret));
	else
		*ret = stream->head;
	stream->head_delivered = true;
	if (stream->digest)
		sha256_update(stream->digest, ret->size, ret->data);
	return NULL;
}

struct error *stream_drain(struct stream *stream)
{
	struct reader piece;

	do
		TRY(stream_next(stream, &piece));
	while (piece.size);
	return NULL;
}
