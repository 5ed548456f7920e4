/* SquashFS 4's superblock, and its two kinds of compressed block. Any thread may unpack data
 * blocks. */
#pragma once

#include "base/source.h"

#define SQUASHFS_MAGIC "hsqs"
#define SQUASHFS_METADATA_SIZE 8192

struct squashfs_super {
	unsigned codec;
	uint32_t block_size, fragment_count;
	uint64_t root_inode, inode_table, directory_table, fragment_table;
};

MUST_CHECK struct error *squashfs_read_super(const struct source *source,
					     struct squashfs_super *ret);

/* The block that was unpacked last, which is often wanted again. */
struct squashfs_block {
	struct window window;
	uint8_t *buffer;
	size_t capacity;
	uint64_t offset; /* in the image; 0 for none */
	uint64_t next; /* the offset after it */
	struct reader bytes;
	void *zstd;
};

/* @word is the block's stored size, with the flag for "not compressed". */
MUST_CHECK struct error *squashfs_data_block(const struct squashfs_super *super,
					     struct squashfs_block *block, uint64_t offset,
					     uint32_t word);
void squashfs_block_deinit(struct squashfs_block *block);

/* A place in a table of metadata, which is a chain of small blocks. */
struct squashfs_cursor {
	uint64_t block; /* in the image */
	size_t at; /* in its unpacked bytes */
};

MUST_CHECK struct error *squashfs_read_metadata(const struct squashfs_super *super,
						struct squashfs_block *block,
						struct squashfs_cursor *cursor, size_t size,
						void *ret);
