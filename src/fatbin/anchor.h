/* Finds the next place where any of eight three-byte patterns starts, with vector instructions. */
#pragma once

#include "base/reader.h"

#define ANCHOR_SIZE 3
#define MAX_ANCHORS 8

/* Each pattern has one bit, set under the low and the high half of each of its bytes. */
struct anchors {
	uint8_t low[ANCHOR_SIZE][16];
	uint8_t high[ANCHOR_SIZE][16];
};

void anchors_add(struct anchors *anchors, unsigned number, const char *pattern);
/* The bits of the patterns that start at @at. */
unsigned anchors_at(const struct anchors *anchors, struct reader bytes, size_t at);
/* The first offset from @at on where a whole pattern lies, or NOT_FOUND. */
size_t anchors_find(const struct anchors *anchors, struct reader bytes, size_t at);

/* A longer pattern, which is found by its three bytes at that offset. */
struct anchored_word {
	const char *text;
	size_t anchor_at;
};

/* They take the numbers from 0 on. */
void anchors_add_words(struct anchors *anchors, const struct anchored_word *words, size_t count);
/* Whether one of the words lies whole around the anchor that was found at @at. */
bool anchored_word_is_at(const struct anchored_word *words, size_t count, struct reader bytes,
			 size_t at);
