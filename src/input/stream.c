#include "input/stream.h"

#include <archive.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"

#define PIPE_BUFFER_SIZE (64 * KIB)

struct error *archive_failure(struct archive *archive)
{
	const char *text = archive_error_string(archive);
	AUTO(free) char *message =
		memory_string(text ? text : "the archive ends too soon or is damaged");
	bool cut = strcasestr(message, "truncated") || strcasestr(message, "premature");

	return error_new(cut ? ERROR_TRUNCATED : ERROR_DAMAGED, "%s%s",
			 cut && !strstr(message, "cut short") ? "cut short: " : "", trim(message));
}

static struct error *read_member(struct stream *stream)
{
	const void *data = NULL;
	size_t size = 0;
	la_int64_t offset = 0;
	int status = archive_read_data_block(stream->archive, &data, &size, &offset);

	/* Here a warning is a wrong checksum or size. */
	if (status != ARCHIVE_OK && status != ARCHIVE_EOF) {
		stream->broke_archive = status == ARCHIVE_FATAL;
		return archive_failure(stream->archive);
	}
	stream->ended = status == ARCHIVE_EOF;
	stream->pending = reader_of(data, stream->ended ? 0 : size);
	if (offset > 0 && (uint64_t)offset > stream->position)
		stream->pending_zeros = (uint64_t)offset - stream->position;
	return NULL;
}

static struct error *read_pipe(struct stream *stream)
{
	ssize_t got = read(stream->fd, stream->pipe_buffer, PIPE_BUFFER_SIZE);

	if (got < 0 && errno != EINTR)
		return error_from_errno("read it");
	stream->ended = got == 0;
	stream->pending = reader_of(stream->pipe_buffer, (size_t)MAX(got, 0));
	return NULL;
}

static struct error *take(struct stream *stream, size_t most, struct reader *ret)
{
	static uint8_t zeros[64 * KIB];

	while (!stream->pending.size && !stream->pending_zeros && !stream->ended)
		TRY(stream->archive ? read_member(stream) : read_pipe(stream));
	if (stream->pending_zeros) {
		*ret = reader_of(zeros, MIN(MIN(stream->pending_zeros, most), sizeof(zeros)));
		stream->pending_zeros -= ret->size;
	} else {
		*ret = reader_slice(stream->pending, 0, most);
		stream->pending = reader_from(stream->pending, ret->size);
	}
	stream->position += ret->size;
	if (stream->position > stream->limit)
		return error_new(ERROR_LIMIT,
				 "it unpacks to more than the %" PRIu64
				 " bytes declared or allowed",
				 stream->limit);
	return NULL;
}

static struct error *stream_open(struct archive *archive, int fd, uint64_t limit,
				 struct stream **ret)
{
	struct stream *stream = *ret = memory_zeroed(1, sizeof(*stream));
	struct reader piece;

	stream->archive = archive;
	stream->fd = fd;
	stream->limit = limit;
	stream->pipe_buffer = archive ? NULL : memory_zeroed(1, PIPE_BUFFER_SIZE);
	stream->head.data = stream->head_buffer;
	do {
		TRY(take(stream, HEAD_SIZE - stream->head.size, &piece));
		memcpy(stream->head_buffer + stream->head.size, piece.data, piece.size);
		stream->head.size += piece.size;
	} while (piece.size && stream->head.size < HEAD_SIZE);
	return NULL;
}

struct error *stream_open_member(struct archive *archive, uint64_t limit, struct stream **ret)
{
	return stream_open(archive, -1, limit, ret);
}

struct error *stream_open_pipe(int fd, uint64_t limit, struct stream **ret)
{
	return stream_open(NULL, fd, limit, ret);
}

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream->pipe_buffer);
	free(stream);
}

struct error *stream_next(struct stream *stream, struct reader *ret)
{
	if (stream->head_delivered)
		return take(stream, SIZE_MAX, ret);
	stream->head_delivered = true;
	*ret = stream->head;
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
