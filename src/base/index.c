#include "base/index.h"

#include "base/reader.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

uint64_t hash_of(const void *key, size_t size)
{
	struct reader bytes = reader_of(key, size);
	uint64_t hash = size;
	size_t at = 0;

	/* Mangled names run to kilobytes, and a processor works on four sums as fast as on one. */
	if (size >= 64) {
		uint64_t first = 1, second = 2, third = 3, fourth = 4;

		for (; size - at >= 32; at += 32) {
			struct reader block = reader_of(bytes.data + at, 32);

			first = mix(first, reader_u64(block, 0));
			second = mix(second, reader_u64(block, 8));
			third = mix(third, reader_u64(block, 16));
			fourth = mix(fourth, reader_u64(block, 24));
		}
		hash = mix(mix(mix(mix(hash, first), second), third), fourth);
	}
	for (; size - at >= 8; at += 8)
		hash = mix(hash, reader_u64(bytes, at));
	hash = mix(hash, reader_integer(bytes, at, size - at));
	return hash ^ hash >> 32;
}

/* The slot that holds the key, or the free one where it belongs. */
static struct index_slot *slot_of(const struct index *index, const void *key, size_t size,
				  uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct index_slot *slot = &index->slots[at & (index->slot_count - 1)];

		if (!slot->position)
			return slot;

		const struct index_key *held = &index->keys.at[slot->position - 1];
		if (slot->hash == hash && held->size == size && !memcmp(held->bytes, key, size))
			return slot;
	}
}

static void grow(struct index *index)
{
	size_t count = MAX(16, index->slot_count * 2);
	struct index_slot *slots = memory_zeroed(count, sizeof(*slots));

	for (size_t i = 0; i < index->slot_count; i++) {
		size_t at = index->slots[i].hash;

		if (!index->slots[i].position)
			continue;
		while (slots[at & (count - 1)].position)
			at++;
		slots[at & (count - 1)] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->slot_count = count;
}

bool index_add(struct index *index, const void *key, size_t size, size_t *ret_number)
{
	uint32_t hash = (uint32_t)hash_of(key, size);

	if (index->keys.count * 2 >= index->slot_count)
		grow(index);

	struct index_slot *slot = slot_of(index, key, size, hash);
	bool is_new = !slot->position;
	if (is_new) {
		*vec_push(&index->keys) =
			(struct index_key){ arena_text(&index->arena, key, size), size };
		*slot = (struct index_slot){ (uint32_t)index->keys.count, hash };
	}
	if (ret_number)
		*ret_number = slot->position - 1;
	return is_new;
}

bool index_find(const struct index *index, const void *key, size_t size, size_t *ret_number)
{
	uint32_t found = index->slot_count ?
				 slot_of(index, key, size, (uint32_t)hash_of(key, size))->position :
				 0;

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
