/*
 * Bytes that can be read only once and in order: an archive's member, or a pipe. The head is read
 * on opening, to see what they are.
 */
#pragma once

#include "base/source.h"
#include "input/content.h"

struct archive;

struct stream {
	struct archive *archive; /* or else fd */
	int fd;
	uint64_t limit; /* more bytes than this are an error */
	uint64_t position;
	bool ended;
	bool broke_archive; /* an error left the archive unreadable */
	struct reader head;
	bool head_delivered;
	struct reader pending; /* read, but not yet delivered */
	uint64_t pending_zeros; /* a hole in a sparse member, which comes before `pending` */
	uint8_t *pipe_buffer;
	uint8_t head_buffer[HEAD_SIZE];
};

/* Both leave a stream in @ret, also when they fail. */
MUST_CHECK struct error *stream_open_member(struct archive *archive, uint64_t limit,
					    struct stream **ret);
/* Takes over @fd. */
MUST_CHECK struct error *stream_open_pipe(int fd, uint64_t limit, struct stream **ret);
void stream_free(struct stream *stream);
DEFINE_AUTO(stream_free)

/* The next bytes, valid until the next call; none at the end. */
MUST_CHECK struct error *stream_next(struct stream *stream, struct reader *ret);
/* Reads to the end, where a zip member's checksum is compared. */
MUST_CHECK struct error *stream_drain(struct stream *stream);

/* libarchive's last error as ours. */
MUST_CHECK struct error *archive_failure(struct archive *archive);
