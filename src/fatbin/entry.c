#include "fatbin/entry.h"

#include <inttypes.h>

#include "fatbin/cubin.h"

enum field {
	AT_KIND = 0,
	AT_VERSION = 2,
	AT_HEADER_SIZE = 4, /* in a group: the member's offset in the unpacked payload */
	AT_STORED_SIZE = 8,
	AT_PACKED_SIZE = 16,
	AT_DESCRIPTOR = 20,
	AT_MINOR = 24,
	AT_MAJOR = 26,
	AT_ARCH = 28,
	AT_IDENTIFIER = 32,
	AT_FLAGS = 40,
	AT_UNPACKED_SIZE = 56,
};

enum flag {
	FLAG_DEBUG = 0x2,
	FLAG_OTHER_CODECS = 0x1000 | 0x4000,
	FLAG_LZ4 = 0x2000,
	FLAG_ZSTD = 0x8000,
	FLAG_OBFUSCATED = 0x10000,
	FLAG_SUFFIX_A = 0x100000,
	FLAG_SUFFIX_F = 0x200000,
};

#define KIND_GROUP 0x100
#define MAX_HEADER_SIZE MIB
#define MAX_STRING_SIZE 4096

static const unsigned raw_kinds[IMAGE_KIND_COUNT] = {
	[IMAGE_SASS] = 0x02,	[IMAGE_PTX] = 0x01,
	[IMAGE_LTO] = 0x08,	[IMAGE_RELOCATABLE_PTX] = 0x40,
	[IMAGE_TILE_IR] = 0x80,
};

struct image image_new_bare(enum image_kind kind, uint64_t offset, uint64_t size)
{
	return (struct image){
		.kind = kind,
		.raw_kind = raw_kinds[kind],
		.stored_size = size,
		.unpacked_size = size,
		.place = { .offset = offset, .packed_size = size, .frame_size = size },
	};
}

bool entry_looks_real(struct reader header)
{
	return reader_u16(header, AT_VERSION) == 0x0101;
}

struct error *entry_measure(struct reader header, uint64_t room, uint64_t *ret_size)
{
	uint32_t header_size = reader_u32(header, AT_HEADER_SIZE);
	uint64_t stored_size = reader_u64(header, AT_STORED_SIZE);

	if (room < ENTRY_FIXED_SIZE)
		return error_new(ERROR_DAMAGED,
				 "an entry header needs 64 bytes, and the container has %" PRIu64
				 " left",
				 room);
	if (header_size < ENTRY_FIXED_SIZE || header_size > MIN(room, MAX_HEADER_SIZE))
		return error_new(ERROR_DAMAGED,
				 "expected a header of 64 to %" PRIu64 " bytes, found %u",
				 MIN(room, MAX_HEADER_SIZE), header_size);
	if (stored_size > room - header_size)
		return error_new(ERROR_DAMAGED,
				 "the payload needs %" PRIu64
				 " bytes, and the container has %" PRIu64 " left",
				 stored_size, room - header_size);
	*ret_size = header_size + stored_size;
	return NULL;
}

/* What the {u32 offset, u32 length} at @at points to. @extent grows to hold it and its NUL. */
static struct reader follow(struct reader header, uint64_t at, uint64_t *extent)
{
	uint64_t offset = reader_u32(header, at), length = reader_u32(header, at + 4);

	if (!offset)
		return reader_of("", 0);
	*extent = MAX(*extent, offset + length + 1);
	return reader_slice(header, offset, length + 1);
}

static const char *copy_text(struct reader bytes, uint32_t length, struct arena *arena)
{
	struct reader text = reader_string(reader_slice(bytes, 0, MIN(length, MAX_STRING_SIZE)), 0);
	char *copy = text.size ? trim(reader_copy(text, arena)) : NULL;

	return copy && *copy ? copy : NULL;
}

/* A copy of .nv.compat: records of {u8 format, u8 attribute, u16 value}. Only 13.x writes
 * attribute 9, which is 1 for code that runs on its very GPU alone. Gives -1 if it is absent. */
static int compat_specificity(struct reader records)
{
	for (uint64_t at = 0; at + 4 <= records.size; at += 4) {
		if (reader_u8(records, at + 1) == 9)
			return reader_u8(records, at + 2);
		if (reader_u8(records, at) == 4)
			at += reader_u16(records, at + 2);
	}
	return -1;
}

static enum image_kind kind_of(unsigned raw_kind)
{
	for (enum image_kind kind = 0; kind < IMAGE_UNKNOWN; kind++)
		if (raw_kinds[kind] == raw_kind)
			return kind;
	return IMAGE_UNKNOWN;
}

/* Everything but sizes. Gives the header's length as its contents imply it. */
static uint64_t describe(struct reader header, struct arena *arena, struct image *image)
{
	uint64_t flags = reader_u64(header, AT_FLAGS), extent = ENTRY_FIXED_SIZE;
	uint64_t descriptor_at = reader_u32(header, AT_DESCRIPTOR);
	unsigned major = reader_u16(header, AT_MAJOR), minor = reader_u16(header, AT_MINOR);
	struct reader descriptor = reader_of("", 0);

	if (descriptor_at) {
		extent = MAX(extent, descriptor_at + 8);
		descriptor = follow(header, descriptor_at, &extent);
	}
	image->raw_kind = reader_u16(header, AT_KIND);
	image->kind = kind_of(image->raw_kind);
	image->arch.sm = reader_u32(header, AT_ARCH);
	image->arch.suffix = (char)(flags & FLAG_SUFFIX_A ? 'a' : flags & FLAG_SUFFIX_F ? 'f' : 0);
	image->debug = flags & FLAG_DEBUG;
	image->obfuscated |= !!(flags & FLAG_OBFUSCATED);
	image->identifier = copy_text(follow(header, AT_IDENTIFIER, &extent),
				      reader_u32(header, AT_IDENTIFIER + 4), arena);
	if (image->kind == IMAGE_SASS) {
		int specificity = compat_specificity(reader_from(descriptor, 1));

		image->elf_abi = (uint8_t)minor;
		image->current_abi = minor >= 8 && (image->arch.sm < 100 || specificity >= 0);
		image->is_specific = specificity == 1 && !image->arch.suffix;
	} else if (image->kind != IMAGE_UNKNOWN) {
		image->options =
			copy_text(descriptor, reader_u32(header, descriptor_at + 4), arena);
	}
	if (image->kind == IMAGE_PTX || image->kind == IMAGE_RELOCATABLE_PTX)
		image->ptx_isa = VERSION(MIN(major, 99), MIN(minor, 99));
	return (extent + 7) & ~(uint64_t)7;
}

static enum codec codec_of(uint64_t flags)
{
	switch (flags & (FLAG_LZ4 | FLAG_ZSTD | FLAG_OTHER_CODECS)) {
	case 0:
		return CODEC_NONE;
	case FLAG_LZ4:
		return CODEC_LZ4;
	case FLAG_ZSTD:
		return CODEC_ZSTD;
	default:
		return CODEC_UNKNOWN;
	}
}

static struct error *place_payload(struct reader header, uint64_t offset, struct image *image)
{
	uint64_t stored_size = reader_u64(header, AT_STORED_SIZE);

	*image = image_new_bare(IMAGE_UNKNOWN, offset + header.size, stored_size);
	image->header_size = (uint32_t)header.size;
	image->codec = codec_of(reader_u64(header, AT_FLAGS));
	if (image->codec == CODEC_NONE)
		return NULL;
	image->place.packed_size = reader_u32(header, AT_PACKED_SIZE);
	image->place.frame_size = image->unpacked_size = reader_u64(header, AT_UNPACKED_SIZE);
	if (image->place.packed_size > stored_size)
		return error_new(ERROR_DAMAGED,
				 "%" PRIu64 " compressed bytes do not fit a payload of %" PRIu64,
				 image->place.packed_size, stored_size);
	if (image->unpacked_size >> 40)
		return error_new(ERROR_DAMAGED, "it claims to unpack to %" PRIu64 " bytes",
				 image->unpacked_size);
	return NULL;
}

/* The members share the group's bytes in proportion to their sizes, and the shares add up. */
static void share_out(const struct image *group, struct image *members, size_t count)
{
	uint64_t total = 0, so_far = 0, given = 0;

	members[0].header_size = group->header_size;
	for (size_t i = 0; i < count; i++) {
		total += members[i].unpacked_size;
		if (i)
			members[0].header_size -= members[i].header_size;
	}
	for (size_t i = 0; i < count; i++) {
		so_far += members[i].unpacked_size;

		uint64_t due = so_far == total ? group->stored_size :
						 (uint64_t)((double)group->stored_size *
							    (double)so_far / (double)total);
		members[i].stored_size = due - given;
		given = due;
	}
}

static struct error *read_group(struct reader header, const struct image *group,
				struct arena *arena, image_list *images)
{
	struct reader table = reader_from(header, reader_u32(header, AT_DESCRIPTOR));
	uint32_t count = reader_u32(table, 0);
	uint64_t at = 8, unpacked_so_far = 0;

	table = reader_slice(table, 0, reader_u32(table, 4));
	for (uint32_t i = 0; i < count; i++) {
		struct reader fields = reader_from(table, at);
		struct image member = *group;

		member.grouped = true;
		member.place.skip = reader_u32(fields, AT_HEADER_SIZE);
		member.unpacked_size = reader_u64(fields, AT_STORED_SIZE);

		uint64_t length = describe(fields, arena, &member);
		if (length > fields.size)
			return error_new(ERROR_DAMAGED,
					 "the group's table ends within member %u of %u", i + 1,
					 count);
		if (member.place.skip < unpacked_so_far ||
		    !range_fits(member.place.skip, member.unpacked_size, group->place.frame_size))
			return error_new(ERROR_DAMAGED,
					 "member %u lies outside its place in the group", i + 1);
		member.header_size = (uint32_t)length;
		*vec_push(images) = member;
		unpacked_so_far = member.place.skip + member.unpacked_size;
		at += length;
	}
	if (!count || at != table.size)
		return error_new(ERROR_DAMAGED,
				 "the group's %u members fill %" PRIu64 " of its table's %zu bytes",
				 count, at, table.size);
	share_out(group, images->at + images->count - count, count);
	return NULL;
}

/* The payload's first bytes come with the read of its header, so every image gets this check. */
static bool starts_as_it_should(const struct image *image, struct reader start)
{
	unsigned long long declared;

	switch (image->obfuscated ? CODEC_UNKNOWN : image->codec) {
	case CODEC_ZSTD:
		declared = ZSTD_getFrameContentSize(start.data, start.size);
		return declared == image->place.frame_size || declared == ZSTD_CONTENTSIZE_UNKNOWN;
	case CODEC_LZ4:
		/* A block opens with the length of its first literals, which may take a second
		 * byte. */
		return image->kind != IMAGE_SASS || reader_has_literal(start, 1, "\177ELF") ||
		       reader_has_literal(start, 2, "\177ELF");
	case CODEC_NONE:
		return image->kind != IMAGE_SASS ||
		       (cubin_matches(start) && cubin_header_arch(start).sm == image->arch.sm);
	default:
		return true;
	}
}

struct error *entry_read(struct window *window, uint64_t offset, uint64_t end, struct arena *arena,
			 image_list *images, uint64_t *ret_size)
{
	size_t before = images->count;
	struct reader header;
	struct image image;

	TRY(window_peek(window, offset, ENTRY_FIXED_SIZE, &header));
	TRY(entry_measure(header, end - offset, ret_size));
	TRY(window_view(window, offset, reader_u32(header, AT_HEADER_SIZE), &header));
	TRY(place_payload(header, offset, &image));
	describe(header, arena, &image);

	struct reader start;
	TRY(window_view(window, offset,
			header.size + MIN(image.place.packed_size, CUBIN_HEADER_SIZE), &start));
	header = reader_slice(start, 0, header.size);
	image.must_open = image.starts_wrongly =
		!starts_as_it_should(&image, reader_from(start, header.size));
	if (image.raw_kind != KIND_GROUP) {
		*vec_push(images) = image;
		return NULL;
	}

	struct error *error = read_group(header, &image, arena, images);
	if (error)
		images->count = before;
	return error;
}
