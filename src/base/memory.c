#include "base/memory.h"

#include <stdio.h>
#include <string.h>

__attribute__((weak)) _Noreturn void memory_exhausted(void)
{
	abort();
}

static void *checked(void *pointer)
{
	if (!pointer)
		memory_exhausted();
	return pointer;
}

void *memory_zeroed(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *memory_copy(const void *data, size_t size)
{
	return size ? memcpy(memory_zeroed(size, 1), data, size) : NULL;
}

char *memory_string(const char *text)
{
	return checked(strdup(text));
}

char *memory_vprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
	return text;
}

char *memory_printf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = memory_vprintf(format, arguments);
	va_end(arguments);
	return text;
}

void *vec_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count == *capacity) {
		*capacity = count ? count * 2 : 4;
		items = checked(reallocarray(items, *capacity, item_size));
	}
	memset((char *)items + count * item_size, 0, item_size);
	return items;
}

void vec_deinit(void *vec)
{
	VEC(void) any;

	memcpy(&any, vec, sizeof(any));
	free(any.at);
	memset(vec, 0, sizeof(any));
}

struct arena_block {
	struct arena_block *older;
	size_t used;
	size_t size;
	char data[];
};

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
	struct arena_block *block = arena->newest;

	if (__builtin_mul_overflow(count, size, &size) || size > SIZE_MAX / 2)
		memory_exhausted();
	size = (size + 7) & ~(size_t)7;
	if (!block || block->size - block->used < size) {
		size_t usual = block ? MIN(block->size * 2, 64 * KIB) : 512;
		size_t room = MAX(usual, size);

		block = memory_zeroed(1, sizeof(*block) + room);
		block->older = arena->newest;
		block->size = room;
		arena->newest = block;
	}
	block->used += size;
	return block->data + block->used - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_zeroed(arena, 1, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_zeroed(arena, 1, size + 1);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
	return text ? arena_text(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *text = memory_vprintf(format, arguments);
	va_end(arguments);
	return arena_string(arena, text);
}

void arena_adopt(struct arena *arena, struct arena *from)
{
	while (from->newest) {
		struct arena_block *block = from->newest;

		from->newest = block->older;
		block->older = arena->newest;
		arena->newest = block;
	}
}

size_t arena_size(const struct arena *arena)
{
	size_t size = 0;

	for (const struct arena_block *block = arena->newest; block; block = block->older)
		size += sizeof(*block) + block->size;
	return size;
}

void arena_deinit(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *older = arena->newest->older;

		free(arena->newest);
		arena->newest = older;
	}
}
