#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include <unistd.h>

/* One read of this size holds nearly every header together with its strings. */
#define SMALLEST_READ 512
#define LARGEST_ADVICE (512 * KIB)

struct source *source_new_file(int fd, uint64_t size)
{
	struct source *source = memory_zeroed(1, sizeof(*source));

	*source = (struct source){ .fd = fd, .size = size, .stored_size = size };
	return source;
}

struct source *source_new_memory(const void *data, size_t size)
{
	struct source *source = source_new_file(-1, size);

	source->data = size ? data : "";
	return source;
}

struct error *source_open_with_status(const char *path, struct stat *ret_status,
				      struct source **ret)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return error_from_errno("open it");
	if (fstat(fd, ret_status) || !S_ISREG(ret_status->st_mode)) {
		close(fd);
		return error_new(ERROR_UNREADABLE, "not a regular file");
	}
	*ret = source_new_file(fd, (uint64_t)ret_status->st_size);
	return NULL;
}

struct error *source_open(const char *path, struct source **ret)
{
	struct stat status;

	return source_open_with_status(path, &status, ret);
}

struct source *source_new_range(struct source *whole, uint64_t offset, uint64_t size)
{
	struct source *range = source_new_file(whole->fd, size);

	range->data = whole->fd < 0 ? whole->data + offset : NULL;
	range->stored_size = whole->stored_size;
	range->start = whole->start + offset;
	range->whole = whole->whole ? whole->whole : whole;
	range->whole->ranges++;
	return range;
}

void source_free(struct source *source)
{
	if (source && source->whole) {
		struct source *whole = source->whole;

		free(source);
		source = whole;
	}
	if (!source || source->ranges--)
		return;
	if (source->fd >= 0)
		close(source->fd);
	if (source->charged)
		*source->charged -= source->charge;
	free(source->owned);
	free(source);
}

uint64_t memory_allowance(uint64_t stored_size)
{
	return 64 * MIB + 64 * MIN(stored_size, 1024 * GIB);
}

struct error *source_check_piece(const struct source *source, uint64_t size)
{
	/* One large initialised array packs to nothing. */
	uint64_t limit = memory_allowance(source->stored_size) + 64 * MIB;

	return size <= limit ? NULL :
			       error_new(ERROR_LIMIT,
					 "one piece of it takes %" PRIu64
					 " MiB; the limit for a file of %" PRIu64
					 " bytes is %" PRIu64 " MiB",
					 size / MIB, source->stored_size, limit / MIB);
}

void source_expect_jumps(const struct source *source)
{
	/* A member shares its descriptor with the archive, which is read from front to back. */
	if (source->fd >= 0 && !source->whole)
		posix_fadvise(source->fd, 0, 0, POSIX_FADV_RANDOM);
}

void source_expect_range(const struct source *source, uint64_t offset, uint64_t size)
{
	/* One call fetches no more than the device's read-ahead. */
	for (uint64_t done = 0; source->fd >= 0 && size > LARGEST_ADVICE && done < size;
	     done += LARGEST_ADVICE)
		posix_fadvise(source->fd, (off_t)(source->start + offset + done),
			      (off_t)MIN(size - done, LARGEST_ADVICE), POSIX_FADV_WILLNEED);
}

static struct error *check_range(const struct source *source, uint64_t offset, uint64_t size)
{
	if (range_fits(offset, size, source->size))
		return NULL;
	return error_new(ERROR_TRUNCATED,
			 "cut short: %" PRIu64 " bytes are needed at offset 0x%" PRIx64
			 ", but the file has %" PRIu64 " in all",
			 size, offset, source->size);
}

struct error *source_read(const struct source *source, uint64_t offset, size_t size, void *ret)
{
	TRY(check_range(source, offset, size));
	if (source->fd < 0) {
		if (size)
			memcpy(ret, source->data + offset, size);
		return NULL;
	}
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(source->fd, (char *)ret + done, size - done,
				    (off_t)(source->start + offset + done));

		if (got < 0 && errno != EINTR)
			return error_from_errno("read it");
		if (got == 0)
			return error_new(ERROR_TRUNCATED,
					 "the file shrank while it was being read");
		done += (size_t)MAX(got, 0);
	}
	return NULL;
}

struct error *buffer_reserve(uint8_t **buffer, size_t *capacity, size_t size)
{
	if (*buffer && size <= *capacity)
		return NULL;

	uint8_t *larger = realloc(*buffer, size ? size : 1);
	if (!larger)
		return error_new(ERROR_LIMIT, "no memory for a buffer of %zu bytes", size);
	*buffer = larger;
	*capacity = size;
	return NULL;
}

struct error *window_view(struct window *window, uint64_t offset, uint64_t size, struct reader *ret)
{
	const struct source *source = window->source;

	TRY(check_range(source, offset, size));
	if (source->fd < 0) {
		*ret = reader_of(source->data + offset, size);
		return NULL;
	}
	if (!window->buffer || offset < window->offset ||
	    !range_fits(offset - window->offset, size, window->filled)) {
		size_t wanted = MIN(MAX(size, SMALLEST_READ), source->size - offset);

		window->filled = 0;
		struct error *error = source_check_piece(source, wanted);
		if (!error)
			error = buffer_reserve(&window->buffer, &window->capacity, wanted);
		if (!error)
			error = source_read(source, offset, wanted, window->buffer);
		window->has_failed |= error != NULL;
		TRY(error);
		window->offset = offset;
		window->filled = wanted;
	}
	*ret = reader_of(window->buffer + (offset - window->offset), size);
	return NULL;
}

struct error *window_peek(struct window *window, uint64_t offset, uint64_t size, struct reader *ret)
{
	offset = MIN(offset, window->source->size);
	return window_view(window, offset, MIN(size, window->source->size - offset), ret);
}

struct error *window_check(const struct window *window)
{
	return window->has_failed ? error_new(ERROR_UNREADABLE, "part of it could not be read") :
				    NULL;
}

void window_deinit(struct window *window)
{
	free(window->buffer);
	*window = (struct window){ .source = window->source };
}

struct error *write_fully(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)data + done, size - done);

		if (put < 0 && errno != EINTR)
			return error_from_errno("write");
		done += (size_t)MAX(put, 0);
	}
	return NULL;
}
