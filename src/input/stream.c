#include "input/stream.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"

#define PIPE_BUFFER_SIZE (64 * KIB)
#define SPOOL_IN_MEMORY (8 * MIB)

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

/* Not /tmp, which is often memory. */
static const char *spool_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

static struct error *open_unnamed(int *ret)
{
	*ret = open(spool_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	/* NFS and Lustre have no O_TMPFILE. */
	if (*ret < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
		AUTO(free) char *path = memory_printf("%s/fatscan-XXXXXX", spool_folder());

		*ret = mkostemp(path, O_CLOEXEC);
		if (*ret >= 0)
			unlink(path);
	}
	return *ret < 0 ? error_from_errno("create it") : NULL;
}

static struct error *at_spool(struct error *error)
{
	return error_at(error, "it needs a temporary file in %s (TMPDIR chooses the folder)",
			spool_folder());
}

/* Moves @source from memory to a file, and adds @piece and the rest of the stream. */
static struct error *spool_to_file(struct stream *stream, struct source *source,
				   struct reader piece)
{
	TRY(at_spool(open_unnamed(&source->fd)));
	TRY(at_spool(write_fully(source->fd, source->owned, source->size)));
	free(TAKE(source->owned));
	while (piece.size) {
		TRY(at_spool(write_fully(source->fd, piece.data, piece.size)));
		source->size += piece.size;
		TRY(stream_next(stream, &piece));
	}
	return NULL;
}

struct error *stream_spool(struct stream *stream, struct source **ret)
{
	AUTO(source_free) struct source *source = source_new_memory(NULL, 0);
	size_t capacity = 0;

	for (struct reader piece;;) {
		TRY(stream_next(stream, &piece));
		if (!piece.size)
			break;
		if (source->size + piece.size > SPOOL_IN_MEMORY) {
			TRY(spool_to_file(stream, source, piece));
			break;
		}

		uint8_t *buffer = source->owned;
		TRY(buffer_reserve(
			&buffer, &capacity,
			MAX(source->size + piece.size, MIN(stream->limit, SPOOL_IN_MEMORY))));
		memcpy(buffer + source->size, piece.data, piece.size);
		source->data = source->owned = buffer;
		source->size += piece.size;
	}
	*ret = TAKE(source);
	return NULL;
}
