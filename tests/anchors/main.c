/*
 * Compares the vector search with a plain one, and prints how many matches they agreed on. It needs
 * only libc, so that it can be cross-compiled for each processor that has vector code.
 */
#include <stdio.h>

#include "fatbin/anchor.h"

int main(void)
{
	static const char patterns[MAX_ANCHORS][ANCHOR_SIZE + 1] = { "abc", "\xff\x80z", "aab",
								     "cba", "zzz",	 "b\377a",
								     "qrs", "c\x80\x80" };
	static const char alphabet[] = "abcqrsz\xff\x80\x01\x72\x63";
	struct anchors anchors = { 0 };
	unsigned seed = 1, matches = 0;
	uint8_t bytes[300];

	for (unsigned i = 0; i < MAX_ANCHORS; i++)
		anchors_add(&anchors, i, patterns[i]);
	for (size_t round = 0; round < 3000; round++) {
		size_t size = round % sizeof(bytes), expected = NOT_FOUND;

		for (size_t i = 0; i < size; i++, seed = seed * 1103515245 + 12345)
			bytes[i] = (uint8_t)alphabet[(seed >> 16) % sizeof(alphabet)];
		for (size_t at = size; at--;) {
			for (size_t i = 0; i < MAX_ANCHORS; i++)
				if (reader_has(reader_of(bytes, size), at, patterns[i],
					       ANCHOR_SIZE))
					expected = at;
			if (anchors_find(&anchors, reader_of(bytes, size), at) != expected)
				return 1;
			matches += expected == at;
		}
	}
	printf("%u\n", matches);
	return 0;
}
