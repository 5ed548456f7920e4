/*
 * The bounded view through which untrusted bytes are read. Nothing reached through a reader lies
 * outside it: a field past its end reads as zero, and a slice past its end is refused or cut short.
 * Integers are little-endian and may be unaligned.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/memory.h"

#define NOT_FOUND SIZE_MAX

struct reader {
	const uint8_t *data;
	size_t size;
};

static inline struct reader reader_of(const void *data, size_t size)
{
	return (struct reader){ data, size };
}

/* Whether [at, at + size) lies within [0, total). */
static inline bool range_fits(uint64_t at, uint64_t size, uint64_t total)
{
	return at <= total && size <= total - at;
}

static inline uint64_t reader_integer(struct reader reader, uint64_t at, size_t size)
{
	uint64_t value = 0;

	if (reader.data && range_fits(at, size, reader.size))
		memcpy(&value, reader.data + at, size);
	return le64toh(value);
}

#define reader_u8(reader, at) ((uint8_t)reader_integer(reader, at, 1))
#define reader_u16(reader, at) ((uint16_t)reader_integer(reader, at, 2))
#define reader_u32(reader, at) ((uint32_t)reader_integer(reader, at, 4))
#define reader_u64(reader, at) reader_integer(reader, at, 8)

/* As much of [at, at + size) as there is. */
static inline struct reader reader_slice(struct reader reader, uint64_t at, uint64_t size)
{
	if (at >= reader.size)
		return reader_of("", 0);
	return reader_of(reader.data + at, MIN(size, reader.size - at));
}

static inline struct reader reader_from(struct reader reader, uint64_t at)
{
	return reader_slice(reader, at, UINT64_MAX);
}

static inline bool reader_has(struct reader reader, uint64_t at, const void *bytes, size_t size)
{
	return reader.data && range_fits(at, size, reader.size) &&
	       !memcmp(reader.data + at, bytes, size);
}

static inline bool reader_ends_with(struct reader reader, const char *ending)
{
	return reader.size >= strlen(ending) &&
	       reader_has(reader, reader.size - strlen(ending), ending, strlen(ending));
}

#define reader_has_literal(reader, at, literal) reader_has(reader, at, literal, sizeof(literal) - 1)

/* Without a UTF-8 byte order mark. */
static inline struct reader reader_without_mark(struct reader reader)
{
	return reader_from(reader, reader_has(reader, 0, "\xef\xbb\xbf", 3) ? 3 : 0);
}

static inline bool reader_equals(struct reader reader, const char *text)
{
	return reader.size == strlen(text) && reader_has(reader, 0, text, reader.size);
}

/* The offset of the first match at or after @from, or NOT_FOUND. */
static inline size_t reader_find(struct reader reader, size_t from, const void *bytes, size_t size)
{
	struct reader rest = reader_from(reader, from);
	const uint8_t *match = rest.data ? memmem(rest.data, rest.size, bytes, size) : NULL;

	return match ? (size_t)(match - reader.data) : NOT_FOUND;
}

#define reader_find_literal(reader, from, literal) \
	reader_find(reader, from, literal, sizeof(literal) - 1)

/* As reader_find(), and several times as fast where few bytes equal text[rare]. */
static inline size_t reader_find_by_rare_byte(struct reader reader, size_t from, const char *text,
					      size_t size, size_t rare)
{
	for (size_t at = from + rare; (at = reader_find(reader, at, text + rare, 1)) != NOT_FOUND;
	     at++)
		if (reader_has(reader, at - rare, text, size))
			return at - rare;
	return NOT_FOUND;
}

/* The text at @at, up to its NUL or the reader's end. */
static inline struct reader reader_string(struct reader reader, uint64_t at)
{
	struct reader rest = reader_from(reader, at);

	return reader_of(rest.data, rest.data ? strnlen((const char *)rest.data, rest.size) : 0);
}

static inline char *reader_copy(struct reader reader, struct arena *arena)
{
	return arena_text(arena, reader.data, reader.size);
}
