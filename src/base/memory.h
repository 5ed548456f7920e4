/*
 * Allocation, scope-bound release, growable arrays and arenas.
 *
 * Everything here is for records, whose number the stated limits bound: it does not fail. A buffer
 * whose size the input decides comes from malloc(), and its failure is a reported problem.
 */
#pragma once

#include <assert.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* AUTO(f) calls f on a pointer as it leaves scope; SCOPED(f) calls f on a variable's address. */
#define AUTO(release) __attribute__((cleanup(release##_at_exit)))
#define SCOPED(deinit) __attribute__((cleanup(deinit)))
#define DEFINE_AUTO(release)                                         \
	static inline void release##_at_exit(void *holder)           \
	{                                                            \
		void *pointer;                                       \
		__builtin_memcpy(&pointer, holder, sizeof(pointer)); \
		if (pointer)                                         \
			release(pointer);                            \
	}
DEFINE_AUTO(free)

/* Moves a pointer out of its holder. */
#define TAKE(holder)                                  \
	({                                            \
		__typeof__(holder) taken_ = (holder); \
		(holder) = NULL;                      \
		taken_;                               \
	})

/* Aborts. The definition is weak, so that a program can end in its own way. */
_Noreturn void memory_exhausted(void);

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
/* NULL for a size of 0. */
void *memory_copy(const void *data, size_t size);
char *memory_string(const char *text) __attribute__((returns_nonnull));
char *memory_printf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *memory_vprintf(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* A growable array; all zeros is an empty one. Pushing invalidates pointers into it. */
#define VEC(type)                \
	struct {                 \
		type *at;        \
		size_t count;    \
		size_t capacity; \
	}

void *vec_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
	__attribute__((returns_nonnull));

/* Appends a zeroed item and gives its address. */
#define vec_push(vec)                                                         \
	((vec)->at = vec_make_room((vec)->at, (vec)->count, &(vec)->capacity, \
				   sizeof(__typeof__((vec)->at[0]))),         \
	 &(vec)->at[(vec)->count++])
#define vec_each(item, vec) \
	for (__auto_type item = (vec)->at; item && item < (vec)->at + (vec)->count; item++)
#define vec_sort(vec, compare)                                                               \
	((vec)->count ?                                                                      \
		 qsort((vec)->at, (vec)->count, sizeof(__typeof__((vec)->at[0])), compare) : \
		 (void)0)

/* Moves the items into @arena, after which the vector needs no release and must not grow. */
#define vec_freeze(vec, arena)                                                           \
	do {                                                                             \
		void *items_ = (vec)->at;                                                \
		(vec)->at = arena_copy(arena, items_,                                    \
				       (vec)->count * sizeof(__typeof__((vec)->at[0]))); \
		free(items_);                                                            \
	} while (0)

/* Gives a vector that was copied by assignment storage of its own. */
#define vec_unshare(vec)                                                                      \
	((vec)->at = memory_copy((vec)->at, (vec)->count * sizeof(__typeof__((vec)->at[0]))), \
	 (vec)->capacity = (vec)->count)

typedef VEC(const char *) name_list;

/* Releases any VEC, whose first member is its storage. Fit for SCOPED(). */
void vec_deinit(void *vec);

/* Memory released all at once; all zeros is an empty arena. Not thread-safe. */
struct arena {
	struct arena_block *newest;
};

void *arena_zeroed(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size)
	__attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const void *data, size_t size)
	__attribute__((returns_nonnull));
/* NULL stays NULL. */
char *arena_string(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
size_t arena_size(const struct arena *arena);
/* Makes everything in @from last as long as @arena. */
void arena_adopt(struct arena *arena, struct arena *from);
void arena_deinit(struct arena *arena);
