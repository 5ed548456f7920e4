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
