#include "fatbin/container.h"

#include <inttypes.h>

#include "fatbin/entry.h"

#define SEARCH_STEP (64 * KIB)

uint64_t container_measure(struct window *window, uint64_t offset, uint64_t end, int64_t *budget)
{
	struct reader header;

	if (!succeeded(window_view(window, offset, CONTAINER_HEADER_SIZE, &header)) ||
	    !reader_has_literal(header, 0, CONTAINER_MAGIC "\1\0\x10\0"))
		return 0;

	uint64_t at = offset + CONTAINER_HEADER_SIZE, body_size = reader_u64(header, 8);
	if (!body_size || !range_fits(at, body_size, end))
		return 0;
	for (end = at + body_size; at < end;) {
		uint64_t size;

		if (--*budget < 0 ||
		    !succeeded(window_peek(window, at, ENTRY_FIXED_SIZE, &header)) ||
		    !entry_looks_real(header) || !succeeded(entry_measure(header, end - at, &size)))
			return 0;
		at += size;
	}
	return end - offset;
}

/* Whether @count more containers and images are within the limit. */
static bool make_room(struct file *file, size_t count)
{
	if (file_is_full(file))
		return false;
	file->record_count += count;
	if (file_is_full(file))
		file_add_problem(
			file, error_new(ERROR_LIMIT,
					"more than %d containers and images; the rest are not read",
					MAX_IMAGES_PER_FILE));
	return !file_is_full(file);
}

/* Leaves @at after the last sound entry. */
static struct error *read_entries(struct file *file, struct window *window, uint64_t *at,
				  uint64_t end, image_list *images)
{
	while (*at < end) {
		size_t before = images->count;
		uint64_t size;

		TRY(error_at(entry_read(window, *at, end, &file->arena, images, &size),
			     "entry at 0x%" PRIx64, *at));
		*at += size;
		if (!make_room(file, images->count - before))
			break;
	}
	return NULL;
}

static struct error *read_header(struct window *window, uint64_t offset, uint64_t end,
				 uint64_t *ret_body_size)
{
	struct reader header;

	TRY(window_view(window, offset, MIN(CONTAINER_HEADER_SIZE, end - offset), &header));
	if (header.size >= 4 && !container_matches(header))
		return error_new(ERROR_DAMAGED,
				 "expected a container (magic 0xba55ed50), found 0x%08x",
				 reader_u32(header, 0));
	if (header.size < CONTAINER_HEADER_SIZE)
		return error_new(ERROR_TRUNCATED,
				 "cut short: a container header needs 16 bytes, and %zu are left",
				 header.size);
	if (reader_u16(header, 4) != 1 || reader_u16(header, 6) != CONTAINER_HEADER_SIZE)
		return error_new(
			ERROR_UNSUPPORTED,
			"expected container version 1 with a header of 16 bytes, found version %u with %u",
			reader_u16(header, 4), reader_u16(header, 6));
	*ret_body_size = reader_u64(header, 8);
	return NULL;
}

/* Leaves @at after whatever was sound. */
static struct error *read_container(struct file *file, struct window *window,
				    const struct container *like, uint64_t *at, uint64_t end)
{
	SCOPED(vec_deinit) image_list images = { 0 };
	struct container container = *like;
	uint64_t body_size = 0;

	container.offset = *at;
	TRY(read_header(window, *at, end, &body_size));
	*at += CONTAINER_HEADER_SIZE;

	uint64_t left = end - *at;
	struct error *error = read_entries(file, window, at, *at + MIN(body_size, left), &images);
	if (body_size > left) {
		error_free(error);
		error = error_new(ERROR_TRUNCATED,
				  "cut short: the container needs %" PRIu64 " bytes, and %" PRIu64
				  " are left",
				  body_size, left);
	}
	container.size = *at - container.offset;
	container.damaged = error || file_is_full(file);
	container.images = arena_copy(&file->arena, images.at, images.count * sizeof(*images.at));
	container.image_count = images.count;
	*vec_push(&file->containers) = container;
	return error;
}

/* Zero bytes lie between containers and after the last. */
static struct error *skip_padding(struct window *window, uint64_t *at, uint64_t end)
{
	for (uint64_t step = 16; *at < end; step = SEARCH_STEP) {
		struct reader bytes;

		TRY(window_view(window, *at, MIN(step, end - *at), &bytes));
		for (size_t i = 0; i < bytes.size; i++, (*at)++)
			if (reader_u8(bytes, i))
				return NULL;
	}
	return NULL;
}

static uint64_t next_magic(struct window *window, uint64_t at, uint64_t end)
{
	struct reader bytes;

	while (at + 4 <= end &&
	       succeeded(window_view(window, at, MIN(SEARCH_STEP, end - at), &bytes))) {
		size_t found = reader_find_literal(bytes, 0, CONTAINER_MAGIC);

		if (found != NOT_FOUND)
			return at + found;
		at += bytes.size - 3;
	}
	return end;
}

void containers_read(struct file *file, struct window *window, const struct container *like,
		     uint64_t offset, uint64_t end)
{
	while (!file_add_problem(file, skip_padding(window, &offset, end)) && offset < end &&
	       make_room(file, 1)) {
		struct container place = *like;

		place.offset = offset;

		struct error *error = read_container(file, window, like, &offset, end);
		if (!error)
			continue;

		AUTO(free) char *where = container_place(&place);
		file_add_problem(file, error_at(error, "%s", where));
		if (file->problems.count > MAX_PROBLEMS_PER_FILE)
			return;
		offset = next_magic(window, MAX(offset, place.offset + 1), end);
	}
}

void container_add_bare(struct file *file, const struct container *like, const struct image *image)
{
	struct container container = *like;

	if (!make_room(file, 2))
		return;
	container.bare = true;
	container.offset = image->place.offset;
	container.size = image->stored_size;
	container.images = arena_copy(&file->arena, image, sizeof(*image));
	container.image_count = 1;
	*vec_push(&file->containers) = container;
}
