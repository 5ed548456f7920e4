/*
 * Zip files, wheels among them, by PKWARE's APPNOTE. The directory is read here because libarchive
 * gives a member only through its own zlib, and only to one thread. Here each member is a stream of
 * its own, which any core can inflate. Rare compression methods still go to libarchive.
 */
#include <inttypes.h>
#include <isa-l/crc.h>

#include "input/format.h"
#include "input/unpack.h"

#define LOCAL_MAGIC "PK\3\4"
#define ENTRY_MAGIC "PK\1\2"
#define END_MAGIC "PK\5\6"
#define END64_MAGIC "PK\6\6"
#define LOCAL_SIZE 30
#define ENTRY_SIZE 46
#define END_SIZE 22
#define END64_SIZE 56
#define LOCATOR64_SIZE 20
#define LONGEST_COMMENT 65535
#define USUAL_TAIL 256
#define SEE_ZIP64 0xffffffff
#define FLAG_ENCRYPTED 1
#define METHOD_STORED 0
#define METHOD_DEFLATE 8
#define METHOD_LZMA 14
#define METHOD_ZSTD 93
#define METHOD_XZ 95
#define METHOD_PPMD 98

struct directory {
	uint64_t start, end, count;
	uint64_t prefix; /* bytes before the zip file proper, which its offsets do not count */
};

struct entry {
	unsigned flags, method;
	uint32_t crc;
	uint64_t packed_size, size, offset;
};

struct zip {
	struct window window;
	struct directory directory;
	uint64_t at, members_read;
	struct entry entry;
	struct text name;
};

/* NOT_FOUND if there is none. A comment follows the record, and fills the file. */
static struct error *find_end(struct window *window, uint64_t longest_comment, bool may_be_padded,
			      uint64_t *ret)
{
	uint64_t size = window->source->size, start = size - MIN(size, END_SIZE + longest_comment);
	struct reader tail;

	*ret = NOT_FOUND;
	TRY(window_view(window, start, size - start, &tail));
	for (size_t at = 0; (at = reader_find_literal(tail, at, END_MAGIC)) != NOT_FOUND; at++) {
		uint64_t end = at + END_SIZE + reader_u16(tail, at + 20);

		if (end == tail.size || (may_be_padded && end < tail.size))
			*ret = start + at;
		if (end == tail.size)
			break;
	}
	return NULL;
}

static struct error *has_magic_at(struct window *window, uint64_t at, const char *magic, bool *ret)
{
	struct reader bytes;

	TRY(window_peek(window, at, strlen(magic), &bytes));
	*ret = reader_has(bytes, 0, magic, strlen(magic));
	return NULL;
}

/* Leaves `end` NOT_FOUND if there is no directory. */
static struct error *find_directory(struct window *window, uint64_t longest_comment,
				    bool may_be_padded, struct directory *ret)
{
	struct reader record;
	bool found = false;

	TRY(find_end(window, longest_comment, may_be_padded, &ret->end));
	if (ret->end == NOT_FOUND)
		return NULL;
	TRY(window_view(window, ret->end, END_SIZE, &record));

	uint64_t size = reader_u32(record, 12), stated_start = reader_u32(record, 16);
	ret->count = reader_u16(record, 10);
	if (ret->end >= END64_SIZE + LOCATOR64_SIZE) {
		TRY(window_view(window, ret->end - END64_SIZE - LOCATOR64_SIZE, END64_SIZE,
				&record));
		if (reader_has_literal(record, 0, END64_MAGIC)) {
			ret->end -= END64_SIZE + LOCATOR64_SIZE;
			ret->count = reader_u64(record, 32);
			size = reader_u64(record, 40);
			stated_start = reader_u64(record, 48);
		}
	}
	/* The directory ends where its end record starts. If its size is wrong, its offset may be
	 * right. */
	ret->start = ret->end - MIN(size, ret->end);
	TRY(has_magic_at(window, ret->start, ENTRY_MAGIC, &found));
	if (!found) {
		ret->start = stated_start;
		TRY(has_magic_at(window, ret->start, ENTRY_MAGIC, &found));
	}
	ret->prefix = ret->start - MIN(stated_start, ret->start);
	if (!found && ret->end)
		ret->end = NOT_FOUND;
	return NULL;
}

struct error *zip_is_at_end(const struct source *source, bool thoroughly, bool *ret)
{
	SCOPED(window_deinit) struct window window = { .source = source };
	struct directory directory = { 0 };

	TRY(find_directory(&window, thoroughly ? LONGEST_COMMENT : USUAL_TAIL, false, &directory));
	*ret = directory.end != NOT_FOUND && directory.end;
	return NULL;
}

static void close_zip(struct archive_in *archive)
{
	struct zip *zip = TAKE(archive->state);

	window_deinit(&zip->window);
	text_deinit(&zip->name);
	free(zip);
}

static struct error *open_zip(struct archive_in *archive)
{
	struct zip *zip = memory_zeroed(1, sizeof(*zip));
	bool starts_with_member = false;

	archive->state = zip;
	zip->window.source = archive->bytes.source;

	struct error *error = find_directory(&zip->window, LONGEST_COMMENT, true, &zip->directory);
	if (!error && zip->directory.end != NOT_FOUND) {
		zip->at = zip->directory.start;
		TRY(has_magic_at(&zip->window, 0, LOCAL_MAGIC, &starts_with_member));
		if (starts_with_member && zip->directory.prefix)
			return error_new(
				ERROR_DAMAGED,
				"its first %" PRIu64
				" bytes are of another zip file, whose members are not read",
				zip->directory.prefix);
		return NULL;
	}
	close_zip(archive);
	if (error)
		return error;
	archive->format = &format_cut_zip;
	error_free(archive_in_open(archive));
	return error_new(ERROR_TRUNCATED, "cut short: the zip file lacks the directory at its end");
}

/* Each field that does not fit in 32 bits is in the extra field of type 1, in this order. */
static void widen(struct entry *entry, struct reader extra)
{
	uint64_t *const fields[] = { &entry->size, &entry->packed_size, &entry->offset };

	while (extra.size && reader_u16(extra, 0) != 1)
		extra = reader_from(extra, 4 + (uint64_t)reader_u16(extra, 2));
	for (size_t i = 0, at = 4; i < COUNT_OF(fields); i++) {
		if (*fields[i] == SEE_ZIP64 && at + 8 <= extra.size) {
			*fields[i] = reader_u64(extra, at);
			at += 8;
		}
	}
}

static struct error *check_count(const struct zip *zip)
{
	/* Some writers let the count wrap around. */
	if ((uint16_t)zip->members_read == (uint16_t)zip->directory.count || !zip->directory.count)
		return NULL;
	return error_new(ERROR_DAMAGED,
			 "the zip file's directory lists %" PRIu64 " of its %" PRIu64 " members",
			 zip->members_read, zip->directory.count);
}

static void take_name(struct zip *zip, struct reader name)
{
	name = reader_string(reader_slice(name, 0, 4096), 0);
	while (reader_has_literal(name, 0, "./"))
		name = reader_from(name, 2);
	zip->name.size = 0;
	text_add(&zip->name, name.data, name.size);
	if (!name.size)
		text_printf(&zip->name, "(member %" PRIu64 ")", zip->members_read);
	/* Some Windows programs write their own separator. */
	if (!strchr(zip->name.data, '/'))
		for (char *at = zip->name.data; (at = strchr(at, '\\'));)
			*at = '/';
}

static struct error *next_member(struct archive_in *archive, struct member *ret)
{
	const unsigned type_mask = 0170000, symlink_type = 0120000, made_on_unix = 3;
	struct zip *zip = archive->state;
	struct reader fields;

	if (zip->at >= zip->directory.end)
		return check_count(zip);
	TRY(window_view(&zip->window, zip->at, ENTRY_SIZE, &fields));
	if (!reader_has_literal(fields, 0, ENTRY_MAGIC))
		return error_new(ERROR_DAMAGED,
				 "the zip file's directory is damaged at offset 0x%" PRIx64,
				 zip->at);

	size_t name_size = reader_u16(fields, 28), extra_size = reader_u16(fields, 30);
	size_t size = ENTRY_SIZE + name_size + extra_size + reader_u16(fields, 32);
	TRY(window_view(&zip->window, zip->at, size, &fields));
	zip->at += size;
	zip->members_read++;
	zip->entry = (struct entry){
		.flags = reader_u16(fields, 8),
		.method = reader_u16(fields, 10),
		.crc = reader_u32(fields, 16),
		.packed_size = reader_u32(fields, 20),
		.size = reader_u32(fields, 24),
		.offset = reader_u32(fields, 42),
	};
	widen(&zip->entry, reader_slice(fields, ENTRY_SIZE + name_size, extra_size));
	take_name(zip, reader_slice(fields, ENTRY_SIZE, name_size));
	*ret = (struct member){ zip->name.data, .size_known = true, .size = zip->entry.size };
	if (ends_with(ret->name, "/") && !ret->size)
		ret->kind = MEMBER_FOLDER;
	else if (reader_u8(fields, 5) == made_on_unix &&
		 (reader_u16(fields, 40) & type_mask) == symlink_type)
		ret->kind = MEMBER_OTHER;
	return NULL;
}

/* One member, checked against its directory entry as it ends. */
struct unzipping {
	struct entry entry;
	struct stream *packed, *unpacked;
	struct archive_in other_method;
	uint64_t *windows, window; /* of that */
	uint64_t size;
	uint32_t crc;
};

static struct error *unzip_next(void *state, struct reader *ret)
{
	struct unzipping *member = state;

	TRY(stream_next(member->unpacked ? member->unpacked : member->packed, ret));
	member->size += ret->size;
	member->crc = crc32_gzip_refl(member->crc, ret->data, ret->size);
	if (!ret->size && (member->size != member->entry.size || member->crc != member->entry.crc))
		return error_new(ERROR_DAMAGED, "its %s is not what the zip file's directory says",
				 member->size != member->entry.size ? "size" : "checksum");
	return NULL;
}

static void unzipping_free(void *state)
{
	struct unzipping *member = state;

	stream_free(member->unpacked);
	stream_free(member->packed);
	archive_in_deinit(&member->other_method);
	if (member->window)
		*member->windows -= member->window;
	free(member);
}

/* libarchive would take whatever the data's first bytes ask for. */
static struct error *count_window(struct unzipping *member, const struct source *source,
				  uint64_t data_at)
{
	SCOPED(window_deinit) struct window view = { .source = source };
	struct reader head;

	TRY(window_peek(&view, data_at, 9, &head));

	uint64_t size = member->entry.method == METHOD_LZMA ?
				reader_u32(head, 5) :
			member->entry.method == METHOD_PPMD ?
				((reader_u16(head, 0) >> 4 & 0xff) + 1) * MIB :
				0;
	if (size > MAX_WINDOW_SIZE || *member->windows + size > MEMORY_FOR_WINDOWS)
		return error_of_large_window();
	*member->windows += member->window = size;
	return NULL;
}

static struct error *open_other_method(struct unzipping *member, struct source *from_local_header)
{
	struct archive_in *archive = &member->other_method;
	struct member only = { 0 };
	struct bytes bytes = { 0 };

	*archive = (struct archive_in){ &format_cut_zip, "", { from_local_header } };
	TRY(archive_in_open(archive));
	TRY(archive->format->next(archive, &only));
	TRY(archive->format->read(archive, &bytes));
	member->unpacked = bytes.stream;
	return NULL;
}

static struct error *read_member(struct archive_in *archive, struct bytes *ret)
{
	const struct zip *zip = archive->state;
	struct source *source = archive->bytes.source;
	uint64_t offset = zip->entry.offset + zip->directory.prefix;
	uint8_t header[LOCAL_SIZE];
	struct reader local = reader_of(header, sizeof(header));

	if (zip->entry.flags & FLAG_ENCRYPTED)
		return error_new(ERROR_UNSUPPORTED, "it is encrypted");
	TRY(source_read(source, offset, sizeof(header), header));

	uint64_t data_at = offset + LOCAL_SIZE + reader_u16(local, 26) + reader_u16(local, 28);
	if (!reader_has_literal(local, 0, LOCAL_MAGIC) ||
	    !range_fits(data_at, zip->entry.packed_size, source->size))
		return error_new(ERROR_DAMAGED, "it is not where the zip file's directory says");

	struct unzipping *member = memory_zeroed(1, sizeof(*member));
	member->entry = zip->entry;
	ret->stream = stream_new(unzip_next, unzipping_free, member);
	member->windows = archive->windows;

	unsigned method = zip->entry.method;
	enum packing packing = method == METHOD_DEFLATE ? PACKING_DEFLATE :
			       method == METHOD_ZSTD	? PACKING_ZSTD :
			       method == METHOD_XZ	? PACKING_LZMA :
							  PACKING_NONE;
	/* The other methods have large windows, so their members are read one at a time. */
	ret->stream->is_independent = method == METHOD_STORED || method == METHOD_DEFLATE;
	if (method != METHOD_STORED && !packing) {
		TRY(count_window(member, source, data_at));
		return open_other_method(member,
					 source_new_range(source, offset, source->size - offset));
	}
	member->packed =
		stream_new_source(source_new_range(source, data_at, zip->entry.packed_size));
	if (packing && zip->entry.packed_size)
		member->unpacked = stream_new_unpacked(packing, member->packed, archive->windows);
	return NULL;
}

static const struct magic magics[] = { MAGIC(0, LOCAL_MAGIC), MAGIC(0, END_MAGIC), { 0 } };

const struct format format_zip = {
	.magics = magics,
	.needs_source = true,
	.open = open_zip,
	.next = next_member,
	.read = read_member,
	.close = close_zip,
};
