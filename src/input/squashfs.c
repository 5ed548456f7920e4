/*
 * SquashFS 4, as enroot and Apptainer write it; the layout is that of the Linux kernel's
 * Documentation/filesystems/squashfs.rst. It has no checksums, so every size is checked. The
 * readers that exist are not on conda-forge, or crash on a damaged image.
 */
#include <inttypes.h>

#include "base/index.h"
#include "input/format.h"
#include "input/squashfs_blocks.h"

#define NO_FRAGMENT 0xffffffff
#define FRAGMENT_ENTRY_SIZE 16
#define LONGEST_PATH 4096
#define LARGEST_FILE (64 * GIB)

enum {
	INODE_FOLDER = 1,
	INODE_FILE,
	INODE_SYMLINK,
	INODE_LARGE_FOLDER = 8,
	INODE_LARGE_FILE,
	INODE_LARGE_SYMLINK
};

/* A folder whose listing is being read. */
struct open_folder {
	struct squashfs_cursor cursor;
	uint64_t bytes_left;
	uint32_t entries_left, inode_block; /* of the current run of entries */
	size_t path_size;
};

struct file_inode {
	uint64_t size, start;
	uint32_t fragment, fragment_offset;
	struct squashfs_cursor block_sizes;
};

struct squashfs {
	struct squashfs_super super;
	struct squashfs_block inodes, listings, fragment_table, fragment;
	VEC(struct open_folder) folders;
	struct text path, link;
	struct file_inode file;
	/* Folders, and files with several names, by their inode. */
	struct index seen;
	VEC(char *) first_names;
};

static struct error *read_inode_bytes(struct squashfs *image, struct squashfs_cursor *cursor,
				      size_t size, void *ret)
{
	return error_at(squashfs_read_metadata(&image->super, &image->inodes, cursor, size, ret),
			"inode");
}

static struct error *enter_folder(struct squashfs *image, struct squashfs_cursor cursor,
				  bool is_large)
{
	uint8_t bytes[24];
	struct reader fields = reader_of(bytes, is_large ? 24 : 16);

	TRY(read_inode_bytes(image, &cursor, fields.size, bytes));

	/* The size counts "." and "..", which are not stored. */
	uint64_t size = is_large ? reader_u32(fields, 4) : reader_u16(fields, 8);
	*vec_push(&image->folders) = (struct open_folder){
		.cursor = { image->super.directory_table + reader_u32(fields, is_large ? 8 : 0),
			    reader_u16(fields, is_large ? 18 : 10) },
		.bytes_left = size - MIN(size, 3),
		.path_size = image->path.size,
	};
	return NULL;
}

static struct error *read_file_inode(struct squashfs *image, struct squashfs_cursor cursor,
				     bool is_large, bool *ret_has_other_names)
{
	uint8_t bytes[40];
	struct reader fields = reader_of(bytes, is_large ? 40 : 16);

	TRY(read_inode_bytes(image, &cursor, fields.size, bytes));
	image->file = (struct file_inode){
		.start = is_large ? reader_u64(fields, 0) : reader_u32(fields, 0),
		.size = is_large ? reader_u64(fields, 8) : reader_u32(fields, 12),
		.fragment = reader_u32(fields, is_large ? 28 : 4),
		.fragment_offset = reader_u32(fields, is_large ? 32 : 8),
		.block_sizes = cursor,
	};
	*ret_has_other_names = is_large && reader_u32(fields, 24) > 1;
	return NULL;
}

static struct error *read_symlink(struct squashfs *image, struct squashfs_cursor cursor)
{
	uint8_t bytes[LONGEST_PATH];

	TRY(read_inode_bytes(image, &cursor, 8, bytes));

	size_t size = reader_u32(reader_of(bytes, 8), 4);
	if (size > sizeof(bytes))
		return error_new(ERROR_DAMAGED, "a link claims %zu bytes", size);
	TRY(read_inode_bytes(image, &cursor, size, bytes));
	image->link.size = 0;
	text_add(&image->link, bytes, size);
	return NULL;
}

/* NULL the first time that an inode is met. */
static const char *earlier_name(struct squashfs *image, struct squashfs_cursor inode)
{
	char **name = index_item(&image->seen, &image->first_names, &inode, sizeof(inode));

	if (*name)
		return *name;
	*name = arena_string(&image->seen.arena, text_string(&image->path));
	return NULL;
}

static struct error *read_inode(struct squashfs *image, struct squashfs_cursor inode,
				struct member *ret)
{
	struct squashfs_cursor cursor = inode;
	bool has_other_names = false;
	uint8_t header[16];

	TRY(read_inode_bytes(image, &cursor, sizeof(header), header));

	unsigned type = reader_u16(reader_of(header, sizeof(header)), 0);
	*ret = (struct member){ .kind = MEMBER_OTHER };
	if (type == INODE_FOLDER || type == INODE_LARGE_FOLDER) {
		if (earlier_name(image, inode))
			return error_new(ERROR_DAMAGED, "a folder is listed twice");
		ret->kind = MEMBER_FOLDER;
		TRY(enter_folder(image, cursor, type == INODE_LARGE_FOLDER));
	} else if (type == INODE_FILE || type == INODE_LARGE_FILE) {
		TRY(read_file_inode(image, cursor, type == INODE_LARGE_FILE, &has_other_names));
		ret->link = has_other_names ? earlier_name(image, inode) : NULL;
		ret->kind = ret->link ? MEMBER_HARD_LINK : MEMBER_FILE;
		ret->size_known = true;
		ret->size = ret->link ? 0 : image->file.size;
	} else if (type == INODE_SYMLINK || type == INODE_LARGE_SYMLINK) {
		TRY(read_symlink(image, cursor));
		*ret = (struct member){ .kind = MEMBER_SYMLINK, .link = text_string(&image->link) };
	} else if (!type || type > 14) {
		return error_new(ERROR_DAMAGED, "an inode has the unknown type %u", type);
	}
	ret->name = text_string(&image->path);
	return NULL;
}

static struct error *read_listing(struct squashfs *image, struct open_folder *folder, size_t size,
				  void *ret)
{
	if (size > folder->bytes_left)
		return error_new(ERROR_DAMAGED, "a folder's listing ends within an entry");
	folder->bytes_left -= size;
	return error_at(
		squashfs_read_metadata(&image->super, &image->listings, &folder->cursor, size, ret),
		"folder");
}

static struct error *next_member(struct archive_in *archive, struct member *ret)
{
	struct squashfs *image = archive->state;
	uint8_t bytes[257];
	struct reader fields = reader_of(bytes, sizeof(bytes));

	while (image->folders.count && !image->folders.at[image->folders.count - 1].bytes_left)
		image->folders.count--;
	if (!image->folders.count)
		return NULL;

	struct open_folder *folder = &image->folders.at[image->folders.count - 1];
	if (!folder->entries_left) {
		TRY(read_listing(image, folder, 12, bytes));
		folder->entries_left = reader_u32(fields, 0) + 1;
		folder->inode_block = reader_u32(fields, 4);
	}
	folder->entries_left--;
	TRY(read_listing(image, folder, 8, bytes));

	struct squashfs_cursor inode = { image->super.inode_table + folder->inode_block,
					 reader_u16(fields, 0) };
	size_t name_size = (size_t)reader_u16(fields, 6) + 1;
	if (name_size > sizeof(bytes) || folder->path_size + name_size > LONGEST_PATH)
		return error_new(ERROR_DAMAGED, "a name is too long");
	TRY(read_listing(image, folder, name_size, bytes));
	if (memchr(bytes, '/', name_size) || memchr(bytes, '\0', name_size))
		return error_new(ERROR_DAMAGED, "a name holds a slash or a NUL");
	image->path.size = folder->path_size;
	text_add(&image->path, "/", folder->path_size > 0);
	text_add(&image->path, bytes, name_size);
	return read_inode(image, inode, ret);
}

/* One file's bytes: whole blocks, and then perhaps a tail that shares a block with others. */
struct file_reading {
	struct squashfs_super super;
	struct source *source;
	struct squashfs_block block;
	VEC(uint32_t) words;
	size_t blocks_read;
	uint64_t offset, left;
	struct text tail;
};

static struct error *supply_file(void *state, struct reader *ret)
{
	static uint8_t zeros[MIB];
	struct file_reading *file = state;
	size_t size = MIN(file->left, file->super.block_size);

	file->left -= size;
	if (file->blocks_read == file->words.count) {
		*ret = reader_of(text_string(&file->tail), size);
		return NULL;
	}

	uint32_t word = file->words.at[file->blocks_read++];
	*ret = reader_of(zeros, size);
	if (!word)
		return NULL;
	TRY(squashfs_data_block(&file->super, &file->block, file->offset, word));
	file->offset = file->block.next;
	*ret = file->block.bytes;
	return ret->size == size ?
		       NULL :
		       error_new(ERROR_DAMAGED,
				 "a SquashFS block unpacks to %zu bytes in place of %zu", ret->size,
				 size);
}

static void file_reading_free(void *state)
{
	struct file_reading *file = state;

	squashfs_block_deinit(&file->block);
	source_free(file->source);
	vec_deinit(&file->words);
	text_deinit(&file->tail);
	free(file);
}

static struct error *read_tail(struct squashfs *image, size_t size, struct text *ret)
{
	const size_t per_block = SQUASHFS_METADATA_SIZE / FRAGMENT_ENTRY_SIZE;
	uint8_t bytes[FRAGMENT_ENTRY_SIZE];
	struct reader fields = reader_of(bytes, sizeof(bytes));
	uint32_t number = image->file.fragment;

	if (number >= image->super.fragment_count)
		return error_new(ERROR_DAMAGED, "its tail is in fragment %u of %u", number,
				 image->super.fragment_count);
	TRY(source_read(image->fragment.window.source,
			image->super.fragment_table + number / per_block * 8, 8, bytes));

	struct squashfs_cursor cursor = { reader_u64(fields, 0),
					  number % per_block * FRAGMENT_ENTRY_SIZE };
	TRY(squashfs_read_metadata(&image->super, &image->fragment_table, &cursor, sizeof(bytes),
				   bytes));
	TRY(squashfs_data_block(&image->super, &image->fragment, reader_u64(fields, 0),
				reader_u32(fields, 8)));
	if (!range_fits(image->file.fragment_offset, size, image->fragment.bytes.size))
		return error_new(ERROR_DAMAGED, "its tail lies outside its fragment");
	text_add(ret, image->fragment.bytes.data + image->file.fragment_offset, size);
	return NULL;
}

static struct error *read_member(struct archive_in *archive, struct bytes *ret)
{
	struct squashfs *image = archive->state;
	struct file_inode inode = image->file;
	struct file_reading *file = memory_zeroed(1, sizeof(*file));
	uint64_t block_size = image->super.block_size;
	uint64_t tail_size = inode.fragment == NO_FRAGMENT ? 0 : inode.size % block_size;

	*file = (struct file_reading){ image->super,
				       source_new_range(archive->bytes.source, 0,
							archive->bytes.source->size),
				       .offset = inode.start, .left = inode.size };
	file->block.window.source = file->source;
	ret->stream = stream_new(supply_file, file_reading_free, file);
	ret->stream->is_independent = true;
	if (inode.size > LARGEST_FILE)
		return error_new(ERROR_LIMIT, "it claims %" PRIu64 " bytes", inode.size);
	for (uint64_t at = 0; at < inode.size - tail_size; at += block_size) {
		uint32_t word;

		TRY(read_inode_bytes(image, &inode.block_sizes, sizeof(word), &word));
		*vec_push(&file->words) = le32toh(word);
	}
	return tail_size ? read_tail(image, tail_size, &file->tail) : NULL;
}

static void close_squashfs(struct archive_in *archive)
{
	struct squashfs *image = TAKE(archive->state);

	squashfs_block_deinit(&image->inodes);
	squashfs_block_deinit(&image->listings);
	squashfs_block_deinit(&image->fragment_table);
	squashfs_block_deinit(&image->fragment);
	vec_deinit(&image->folders);
	vec_deinit(&image->first_names);
	index_deinit(&image->seen);
	text_deinit(&image->path);
	text_deinit(&image->link);
	free(image);
}

static struct error *open_squashfs(struct archive_in *archive)
{
	struct squashfs_block block = { .window = { .source = archive->bytes.source } };
	struct squashfs_super super = { 0 };
	struct member root = { 0 };

	TRY(squashfs_read_super(archive->bytes.source, &super));

	struct squashfs *image = memory_zeroed(1, sizeof(*image));
	*image = (struct squashfs){ super, block, block, block, block };
	archive->state = image;
	TRY(read_inode(image,
		       (struct squashfs_cursor){ super.inode_table + (super.root_inode >> 16),
						 super.root_inode & 0xffff },
		       &root));
	return root.kind == MEMBER_FOLDER ?
		       NULL :
		       error_new(ERROR_DAMAGED, "the SquashFS's root is no folder");
}

static const struct magic magics[] = { MAGIC(0, SQUASHFS_MAGIC), { 0 } };

const struct format format_squashfs = {
	.magics = magics,
	.needs_source = true,
	.role = IS_ROOT,
	.open = open_squashfs,
	.next = next_member,
	.read = read_member,
	.close = close_squashfs,
};
