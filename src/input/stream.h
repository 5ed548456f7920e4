/*
 * Bytes that can be read only once and in order: an archive's member, a pipe, or what a
 * decompressor makes of another stream. The head is read on starting, to see what they are.
 */
#pragma once

#include <nettle/sha2.h>

#include "base/source.h"
#include "input/content.h"

/* The next bytes, valid until the next call; none at the end. */
typedef struct error *stream_supplier(void *state, struct reader *ret);

struct stream {
	stream_supplier *supply;
	void (*release)(void *state);
	void *state;
	bool is_independent; /* it holds all that it reads, so any thread may finish it at any time
			      */
	uint64_t limit; /* more bytes than this are an error */
	uint64_t position;
	bool ended;
	struct sha256_ctx *digest; /* borrowed; if set, it is fed what is delivered */
	struct reader head;
	bool head_delivered;
	struct reader pending; /* read, but not yet delivered */
	uint8_t head_buffer[HEAD_SIZE];
};

struct stream *stream_new(stream_supplier *supply, void (*release)(void *), void *state);
/* Each takes over its argument. */
struct stream *stream_new_pipe(int fd);
struct stream *stream_new_source(struct source *source);
/* Reads the head. It comes before any other call. */
MUST_CHECK struct error *stream_start(struct stream *stream, uint64_t limit);
void stream_free(struct stream *stream);
DEFINE_AUTO(stream_free)

/* The next bytes, valid until the next call; none at the end. */
MUST_CHECK struct error *stream_next(struct stream *stream, struct reader *ret);
/* Reads to the end, where a checksum is compared. */
MUST_CHECK struct error *stream_drain(struct stream *stream);
