#include "input/squashfs_blocks.h"

#include <inttypes.h>
#include <lz4.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#ifdef HAVE_LZO
#include <lzo/lzo1x.h>
#endif

#define SUPER_SIZE 96
#define DATA_IS_STORED 0x1000000
#define METADATA_IS_STORED 0x8000
#define MOST_XZ_MEMORY (64 * MIB)

enum { WITH_GZIP = 1, WITH_LZMA, WITH_LZO, WITH_XZ, WITH_LZ4, WITH_ZSTD };

struct error *squashfs_read_super(const struct source *source, struct squashfs_super *ret)
{
	uint8_t bytes[SUPER_SIZE];
	struct reader fields = reader_of(bytes, sizeof(bytes));

	TRY(error_at(source_read(source, 0, sizeof(bytes), bytes), "SquashFS superblock"));
	*ret = (struct squashfs_super){
		.block_size = reader_u32(fields, 12),
		.fragment_count = reader_u32(fields, 16),
		.codec = reader_u16(fields, 20),
		.root_inode = reader_u64(fields, 32),
		.inode_table = reader_u64(fields, 64),
		.directory_table = reader_u64(fields, 72),
		.fragment_table = reader_u64(fields, 80),
	};
	if (!reader_has_literal(fields, 0, SQUASHFS_MAGIC) || reader_u16(fields, 28) != 4)
		return error_new(ERROR_UNSUPPORTED, "it is not a SquashFS of version 4");
	if (ret->block_size < 4 * KIB || ret->block_size > MIB ||
	    ret->block_size != 1U << reader_u16(fields, 22) % 32)
		return error_new(ERROR_DAMAGED, "SquashFS superblock: %u is no block size",
				 ret->block_size);
	if (reader_u64(fields, 40) > source->size)
		return error_new(ERROR_TRUNCATED,
				 "cut short: the SquashFS needs %" PRIu64
				 " bytes, and has %" PRIu64,
				 reader_u64(fields, 40), source->size);
#ifndef HAVE_LZO
	if (ret->codec == WITH_LZO)
		return error_new(
			ERROR_UNSUPPORTED,
			"it is compressed with LZO, which this build of fatscan leaves out; unpack it with unsquashfs");
#endif
	if (ret->codec < WITH_GZIP || ret->codec > WITH_ZSTD || ret->codec == WITH_LZMA)
		return error_new(ERROR_UNSUPPORTED,
				 "the SquashFS has compression %u, which fatscan does not read",
				 ret->codec);
	return NULL;
}

/* @size starts as the buffer's room. */
static bool unpack(unsigned codec, struct squashfs_block *block, struct reader packed, size_t *size)
{
	uint64_t memory = MOST_XZ_MEMORY;
	size_t used = 0, room = *size;
	unsigned long length = room;
	int count;

	switch (codec) {
	case WITH_GZIP:
		count = uncompress(block->buffer, &length, packed.data, packed.size);
		*size = length;
		return count == Z_OK;
	case WITH_XZ:
		*size = 0;
		return lzma_stream_buffer_decode(&memory, 0, NULL, packed.data, &used, packed.size,
						 block->buffer, size, room) == LZMA_OK;
	case WITH_LZ4:
		count = LZ4_decompress_safe((const char *)packed.data, (char *)block->buffer,
					    (int)packed.size, (int)room);
		*size = (size_t)count;
		return count >= 0;
	case WITH_ZSTD:
		if (!block->zstd && !(block->zstd = ZSTD_createDCtx()))
			memory_exhausted();
		*size = ZSTD_decompressDCtx(block->zstd, block->buffer, room, packed.data,
					    packed.size);
		return !ZSTD_isError(*size);
#ifdef HAVE_LZO
	case WITH_LZO:
		count = lzo1x_decompress_safe(packed.data, packed.size, block->buffer, &length,
					      NULL);
		*size = length;
		return count == LZO_E_OK;
#endif
	default:
		return false;
	}
}

static struct error *load(const struct squashfs_super *super, struct squashfs_block *block,
			  uint64_t offset, size_t stored_size, bool is_stored, size_t room)
{
	struct reader packed;

	if (!stored_size || stored_size > room)
		return error_new(ERROR_DAMAGED,
				 "the SquashFS block at 0x%" PRIx64 " claims %zu bytes", offset,
				 stored_size);
	TRY(window_view(&block->window, offset, stored_size, &packed));
	block->next = offset + stored_size;
	block->bytes = packed;
	if (is_stored)
		return NULL;
	TRY(buffer_reserve(&block->buffer, &block->capacity, room));
	if (!unpack(super->codec, block, packed, &room) || !room)
		return error_new(ERROR_DAMAGED,
				 "the SquashFS block at 0x%" PRIx64 " cannot be unpacked", offset);
	block->bytes = reader_of(block->buffer, room);
	return NULL;
}

struct error *squashfs_data_block(const struct squashfs_super *super, struct squashfs_block *block,
				  uint64_t offset, uint32_t word)
{
	if (offset && block->offset == offset)
		return NULL;
	block->offset = 0;
	TRY(load(super, block, offset, word & ~(uint32_t)DATA_IS_STORED, word & DATA_IS_STORED,
		 super->block_size));
	block->offset = offset;
	return NULL;
}

static struct error *metadata_block(const struct squashfs_super *super,
				    struct squashfs_block *block, uint64_t offset)
{
	struct reader header;

	if (offset && block->offset == offset)
		return NULL;
	block->offset = 0;
	TRY(window_view(&block->window, offset, 2, &header));

	unsigned word = reader_u16(header, 0);
	TRY(load(super, block, offset + 2, word & ~(unsigned)METADATA_IS_STORED,
		 word & METADATA_IS_STORED, SQUASHFS_METADATA_SIZE));
	block->offset = offset;
	return NULL;
}

struct error *squashfs_read_metadata(const struct squashfs_super *super,
				     struct squashfs_block *block, struct squashfs_cursor *cursor,
				     size_t size, void *ret)
{
	for (size_t done = 0; done < size;) {
		TRY(metadata_block(super, block, cursor->block));
		if (cursor->at > block->bytes.size)
			return error_new(ERROR_DAMAGED,
					 "a SquashFS table points past the end of its block");

		struct reader piece = reader_slice(block->bytes, cursor->at, size - done);
		memcpy((uint8_t *)ret + done, piece.data, piece.size);
		done += piece.size;
		cursor->at += piece.size;
		if (cursor->at == block->bytes.size)
			*cursor = (struct squashfs_cursor){ block->next };
	}
	return NULL;
}

void squashfs_block_deinit(struct squashfs_block *block)
{
	window_deinit(&block->window);
	free(block->buffer);
	ZSTD_freeDCtx(block->zstd);
}
