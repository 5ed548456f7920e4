/*
 * Numbers distinct keys 0, 1, 2... in the order of their first appearance. With a VEC beside it,
 * this is a map that keeps its order. All zeros is an empty index.
 */
#pragma once

#include <string.h>

#include "base/memory.h"

struct index_key {
	const char *bytes; /* a copy, with a NUL after it */
	size_t size;
};

/* With the hash here, a search passes other keys without fetching them from memory. */
struct index_slot {
	uint32_t position; /* a key's number plus one; 0 is free */
	uint32_t hash;
};

struct index {
	VEC(struct index_key) keys;
	struct index_slot *slots;
	size_t slot_count;
	struct arena arena;
};

uint64_t hash_of(const void *key, size_t size);
/* Gives the key's number, and tells whether the key is new. */
bool index_add(struct index *index, const void *key, size_t size, size_t *ret_number);
bool index_find(const struct index *index, const void *key, size_t size, size_t *ret_number);
void index_deinit(struct index *index);

/* The item of @vec that goes with a key, pushed as zeros if the key is new. */
#define index_item(index, vec, key, size)                                     \
	({                                                                    \
		size_t number_;                                               \
		index_add(index, key, size, &number_);                        \
		number_ < (vec)->count ? &(vec)->at[number_] : vec_push(vec); \
	})

/* The same three, for keys that are NUL-terminated text. */
static inline bool index_add_text(struct index *index, const char *key, size_t *ret_number)
{
	return index_add(index, key, strlen(key), ret_number);
}

static inline bool index_find_text(const struct index *index, const char *key, size_t *ret_number)
{
	return index_find(index, key, strlen(key), ret_number);
}

#define index_text_item(index, vec, key)                    \
	({                                                  \
		const char *key_ = (key);                   \
		index_item(index, vec, key_, strlen(key_)); \
	})
