/*
 * Container and entry headers, as docs/fatbin-format.md lays them out. No payload is read here.
 * A bad entry loses the rest of its container, and a bad container loses only itself.
 */
#pragma once

#include "model/file.h"

#define CONTAINER_MAGIC "\x50\xed\x55\xba"
#define CONTAINER_HEADER_SIZE 16

static inline bool container_matches(struct reader head)
{
	return reader_has_literal(head, 0, CONTAINER_MAGIC);
}

/*
 * For a container that nothing vouches for: its size, if it has entries and they fill it exactly
 * before @end; else 0. Takes one from @budget for each header that it reads.
 */
uint64_t container_measure(struct window *window, uint64_t offset, uint64_t end, int64_t *budget);

/* Adds the containers that fill [offset, end) to @file, each starting as a copy of @like. */
void containers_read(struct file *file, struct window *window, const struct container *like,
		     uint64_t offset, uint64_t end);

/* Adds a container that is one image with no header. */
void container_add_bare(struct file *file, const struct container *like, const struct image *image);
