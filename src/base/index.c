#include "base/index.h"

#include "base/reader.h"

uint64_t hash_of(const void *key, size_t size)
{
	struct reader bytes = reader_of(key, size);
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += 8) {
		/* A constant size makes the read one instruction. */
		uint64_t word = size - at >= 8 ? reader_u64(bytes, at) :
						 reader_integer(bytes, at, size - at);

		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 29;
	}
	return hash ^ hash >> 32;
}

static uint32_t *slot_of(const struct index *index, const struct index_key *wanted)
{
	for (size_t at = wanted->hash;; at++) {
		uint32_t *slot = &index->slots[at & (index->slot_count - 1)];

		if (!*slot)
			return slot;

		const struct index_key *key = &index->keys.at[*slot - 1];
		if (key->hash == wanted->hash && key->size == wanted->size &&
		    !memcmp(key->bytes, wanted->bytes, key->size))
			return slot;
	}
}

static void grow(struct index *index)
{
	free(index->slots);
	index->slot_count = MAX(16, index->slot_count * 2);
	index->slots = memory_zeroed(index->slot_count, sizeof(*index->slots));
	for (size_t i = 0; i < index->keys.count; i++)
		*slot_of(index, &index->keys.at[i]) = (uint32_t)i + 1;
}

bool index_add(struct index *index, const void *key, size_t size, size_t *ret_number)
{
	struct index_key wanted = { key, size, hash_of(key, size) };

	if (index->keys.count * 2 >= index->slot_count)
		grow(index);

	uint32_t *slot = slot_of(index, &wanted);
	bool is_new = !*slot;
	if (is_new) {
		wanted.bytes = arena_text(&index->arena, key, size);
		*vec_push(&index->keys) = wanted;
		*slot = (uint32_t)index->keys.count;
	}
	if (ret_number)
		*ret_number = *slot - 1;
	return is_new;
}

bool index_find(const struct index *index, const void *key, size_t size, size_t *ret_number)
{
	struct index_key wanted = { key, size, hash_of(key, size) };
	uint32_t found = index->slot_count ? *slot_of(index, &wanted) : 0;

	if (found && ret_number)
		*ret_number = found - 1;
	return found;
}

void index_deinit(struct index *index)
{
	vec_deinit(&index->keys);
	free(index->slots);
	arena_deinit(&index->arena);
	*index = (struct index){ 0 };
}
