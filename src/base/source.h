/*
 * Byte sources: a file read by pread(), memory, or a range of another source. Files are never
 * mapped, so one that shrinks gives an error and no signal. A source may be read from many threads;
 * a window from one.
 */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/reader.h"

struct source {
	int fd; /* -1 for memory */
	const uint8_t *data;
	void *owned; /* data, when it is ours to free */
	uint64_t start; /* of a range, within the file */
	uint64_t size;
	uint64_t stored_size; /* of the file on disk that it is, or that it came out of */
	struct source *whole; /* what a range is of */
	atomic_uint ranges; /* how many ranges keep this source alive */
	atomic_size_t *charged; /* a count of memory in use, to which `owned` was added */
	size_t charge;
};

/* Takes over @fd. */
struct source *source_new_file(int fd, uint64_t size);
/* Borrows @data. */
struct source *source_new_memory(const void *data, size_t size);
/* The range must fit. It keeps @whole alive, so the two may be freed in any order. */
struct source *source_new_range(struct source *whole, uint64_t offset, uint64_t size);
/* Opens a regular file. */
MUST_CHECK struct error *source_open(const char *path, struct source **ret);
MUST_CHECK struct error *source_open_with_status(const char *path, struct stat *ret_status,
						 struct source **ret);
void source_free(struct source *source);
DEFINE_AUTO(source_free)

/*
 * How much memory may be spent on what a file of @stored_size holds. Compression lets a small file
 * declare anything; no real package comes near this.
 */
uint64_t memory_allowance(uint64_t stored_size);
/* Refuses a piece of @size that is too large to hold whole. */
MUST_CHECK struct error *source_check_piece(const struct source *source, uint64_t size);

/* Advice to the kernel: that reading ahead would fetch what is never looked at, and that this range
 * will be read all the same. */
void source_expect_jumps(const struct source *source);
void source_expect_range(const struct source *source, uint64_t offset, uint64_t size);

MUST_CHECK struct error *source_read(const struct source *source, uint64_t offset, size_t size,
				     void *ret);

/* A reusable buffer over a source. A view lasts until the next one from the same window. */
struct window {
	const struct source *source;
	uint8_t *buffer;
	size_t capacity;
	uint64_t offset;
	size_t filled;
	/* A read or an allocation has failed. Whoever tries bytes out, and drops errors, checks
	 * this. */
	bool has_failed;
};

/* Exactly @size bytes, or an error. */
MUST_CHECK struct error *window_view(struct window *window, uint64_t offset, uint64_t size,
				     struct reader *ret);
/* Up to @size bytes: fewer where the source ends. */
MUST_CHECK struct error *window_peek(struct window *window, uint64_t offset, uint64_t size,
				     struct reader *ret);
MUST_CHECK struct error *window_check(const struct window *window);
void window_deinit(struct window *window);

/* Grows a buffer whose size the input decides, keeping its contents. */
MUST_CHECK struct error *buffer_reserve(uint8_t **buffer, size_t *capacity, size_t size);
MUST_CHECK struct error *write_fully(int fd, const void *data, size_t size);
