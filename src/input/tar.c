/* What libarchive reads from front to back: tar, cpio and RPM in any compression, a single
 * compressed file, and a zip file that has lost its directory. It is given the unpacked bytes.
 */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>

#include "fatbin/loose.h"
#include "input/filter.h"
#include "input/format.h"
#include "input/unpack.h"

/* A jump is often followed by just one header, so reads start small after it. */
#define FIRST_READ (4 * KIB)
#define LARGEST_READ (128 * KIB)
#define TAR_BLOCK 512
#define MAX_PACKINGS 4 /* one within the other */
/* libarchive holds a header whole, and keeps the names of a cpio archive's hard links. */
#define MAX_HEADER_SIZE (8 * MIB)
#define MAX_LINKED_HEADERS_SIZE (32 * MIB)

struct reading {
	struct archive *archive;
	struct archive_in *owner;
	/* It reads a source, in which it can skip; or else a stream. */
	struct window window;
	uint64_t position;
	size_t read_size;
	bool has_no_more;
	struct stream *stream, *own_packed, *unpacked[MAX_PACKINGS];
	size_t packings;
	bool is_in_header;
	uint64_t header_size, linked_headers_size;
	struct error *failure; /* of ours, which libarchive would put into its own words */

	size_t members_read;
	char *name, *link;
	uint64_t size;
	uint64_t data_end; /* where the member's bytes end in the tar archive */
	bool is_range; /* the member lies in the source as it is */
	bool is_encrypted;
	/* Of the member's stream. */
	uint64_t delivered, hole;
	struct reader after_hole;
	bool member_ended;
};

static locale_t utf8_locale;

static void make_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* In the C locale, libarchive loses every name that is not ASCII. */
static locale_t enter_utf8(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_locale);
	return uselocale(utf8_locale);
}

static void leave_utf8(const locale_t *before)
{
	uselocale(*before);
}

static struct error *failure_of(struct reading *reading)
{
	return reading->failure ?
		       error_new(reading->failure->kind, "%s", reading->failure->message) :
		       error_of_libarchive(reading->archive);
}

static int base_format(const struct reading *reading)
{
	return archive_format(reading->archive) & ARCHIVE_FORMAT_BASE_MASK;
}

static struct error *header_too_large(void)
{
	return error_new(ERROR_LIMIT, "a header is larger than the limit of 8 MiB");
}

/* Zeros between tar headers are padding, which costs nothing. */
static struct error *count_header(struct reading *reading, struct reader piece)
{
	if (!reading->is_in_header || !piece.size ||
	    (base_format(reading) != ARCHIVE_FORMAT_CPIO && !piece.data[0] &&
	     !memcmp(piece.data, piece.data + 1, piece.size - 1)))
		return NULL;
	reading->header_size += piece.size;
	return reading->header_size > MAX_HEADER_SIZE ? header_too_large() : NULL;
}

/* A layer may stop after its last member's bytes, with neither padding nor end mark: `umoci insert`
 * writes it so, and container runtimes unpack it. Its size and digest tell whether it is whole. */
static struct reader missing_end_of_layer(const struct reading *reading)
{
	static const uint8_t zeros[3 * TAR_BLOCK];
	uint64_t padding = -reading->data_end % TAR_BLOCK;
	bool stops_after_member = reading->owner->is_layer && reading->members_read &&
				  reading->position >= reading->data_end &&
				  reading->position <= reading->data_end + padding;

	return reader_of(zeros,
			 stops_after_member ? sizeof(zeros) - reading->position % TAR_BLOCK : 0);
}

/* libarchive ignores some failed reads, and is not safe to go on with after others; so the first
 * failure is kept, and the input merely ends there. */
static la_ssize_t on_read(struct archive *archive, void *context, const void **ret)
{
	struct reading *reading = context;
	struct reader piece = reader_of("", 0);

	(void)archive;
	if (!reading->failure && !reading->has_no_more)
		reading->failure = reading->stream ?
					   stream_next(reading->stream, &piece) :
					   window_peek(&reading->window, reading->position,
						       reading->read_size, &piece);
	if (!reading->failure)
		reading->failure = count_header(reading, piece);
	if (reading->failure)
		piece.size = 0;
	if (!reading->failure && !piece.size && !reading->has_no_more) {
		reading->has_no_more = true;
		piece = missing_end_of_layer(reading);
	}
	reading->position += piece.size;
	reading->read_size = MIN(reading->read_size * 4, LARGEST_READ);
	*ret = piece.data;
	return (la_ssize_t)piece.size;
}

/* Stops at the end, so that libarchive sees a cut member as cut. */
static la_int64_t on_skip(struct archive *archive, void *context, la_int64_t request)
{
	struct reading *reading = context;
	uint64_t left = reading->has_no_more ? 0 : reading->window.source->size - reading->position;
	uint64_t step = MIN((uint64_t)request, left);

	(void)archive;
	reading->position += step;
	reading->read_size = FIRST_READ;
	return (la_int64_t)step;
}

static void enable_formats(struct archive *archive)
{
	archive_read_support_format_tar(archive);
	archive_read_support_format_cpio(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);
	/* Otherwise a block of zeros hides all that follows it: a second archive, or the rest of
	 * one. */
	archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
}

static struct error *stack_decompressors(struct reading *reading)
{
	struct archive_in *owner = reading->owner;
	struct source *source = owner->bytes.source;
	struct reader head = source ? reader_of("", 0) : reading->stream->head;

	if (source)
		TRY(window_peek(&reading->window, 0, FIRST_READ, &head));
	while (packing_of(head) || filter_is_needed(head)) {
		if (reading->packings == MAX_PACKINGS)
			return error_new(ERROR_LIMIT, "it is compressed over and over");
		if (!reading->stream)
			reading->stream = reading->own_packed =
				stream_new_source(source_new_range(source, 0, source->size));
		reading->stream = reading->unpacked[reading->packings++] =
			packing_of(head) ? stream_new_unpacked(packing_of(head), reading->stream,
							       owner->windows) :
					   stream_new_filtered(head, reading->stream);
		TRY(stream_start(reading->stream, UINT64_MAX));
		head = reading->stream->head;
	}
	return NULL;
}

static void close_reading(struct archive_in *archive)
{
	struct reading *reading = TAKE(archive->state);

	archive_read_free(reading->archive);
	while (reading->packings)
		stream_free(reading->unpacked[--reading->packings]);
	stream_free(reading->own_packed);
	window_deinit(&reading->window);
	error_free(reading->failure);
	free(reading->name);
	free(reading->link);
	free(reading);
}

static bool must_be_tar(const struct reading *reading)
{
	const char *name =
		base_name(reading->owner->part ? reading->owner->part : reading->owner->path);

	return reading->owner->is_layer || strstr(name, ".tar") || ends_with(name, ".tgz");
}

/* Left to guess, libarchive takes some images and tables for tar, and then for damaged. */
static bool holds_plain_data(const struct reading *reading)
{
	return reading->packings && reading->stream->head.size && !must_be_tar(reading) &&
	       format_of(reading->stream->head) != &format_tar;
}

static struct error *start_reading(struct reading *reading, bool is_zip)
{
	struct archive *archive = reading->archive;

	if (!is_zip)
		TRY(stack_decompressors(reading));
	if (is_zip)
		archive_read_support_format_zip_streamable(archive);
	else if (holds_plain_data(reading))
		archive_read_support_format_raw(archive);
	else
		enable_formats(archive);
	if (archive_read_open2(reading->archive, reading, NULL, on_read,
			       reading->stream ? NULL : on_skip, NULL) != ARCHIVE_OK)
		return failure_of(reading);
	return NULL;
}

static struct error *open_reading(struct archive_in *archive)
{
	SCOPED(leave_utf8) locale_t before = enter_utf8();
	struct reading *reading = memory_zeroed(1, sizeof(*reading));

	(void)before;
	*reading = (struct reading){
		.archive = archive_read_new(),
		.owner = archive,
		.window = { .source = archive->bytes.source },
		.read_size = FIRST_READ,
		.stream = archive->bytes.stream,
	};
	if (!reading->archive)
		memory_exhausted();
	archive->state = reading;

	struct error *error = start_reading(reading, archive->format == &format_cut_zip);
	if (error)
		close_reading(archive);
	return error;
}

/* libarchive takes the end of the input between two members for the end of the archive. */
static struct error *check_end(struct reading *reading)
{
	struct archive *archive = reading->archive;

	if (reading->failure)
		return failure_of(reading);
	if (base_format(reading) == ARCHIVE_FORMAT_TAR &&
	    archive_filter_bytes(archive, 0) == archive_read_header_position(archive))
		return error_new(ERROR_TRUNCATED, "cut short: the tar archive lacks its end mark");
	if (base_format(reading) == ARCHIVE_FORMAT_EMPTY &&
	    strstr(base_name(reading->owner->path), ".tar."))
		return error_new(ERROR_DAMAGED, "not what its name says: it unpacks to nothing");
	/* The checksum comes after the padding that follows the end mark. */
	return reading->packings ? stream_drain(reading->stream) : NULL;
}

static enum member_kind kind_of(const struct reading *reading, struct archive_entry *entry)
{
	switch (archive_entry_filetype(entry)) {
	case AE_IFDIR:
		return MEMBER_FOLDER;
	case AE_IFLNK:
		return archive_entry_symlink(entry) ? MEMBER_SYMLINK : MEMBER_OTHER;
	case AE_IFREG:
	case 0:
		break;
	default:
		return MEMBER_OTHER;
	}
	if (reading->size)
		return MEMBER_FILE;
	if (archive_entry_hardlink(entry))
		return MEMBER_HARD_LINK;
	/* In a cpio archive, only the last of several hard links carries the bytes. */
	return base_format(reading) == ARCHIVE_FORMAT_CPIO && archive_entry_nlink(entry) > 1 ?
		       MEMBER_OTHER :
		       MEMBER_FILE;
}

static void describe(struct reading *reading, struct archive_entry *entry, struct member *ret)
{
	const char *name = archive_entry_pathname(entry);

	while (name && skip_prefix(&name, "./"))
		;
	reading->members_read++;
	ret->size_known = archive_entry_size_is_set(entry) && archive_entry_size(entry) >= 0;
	ret->size = reading->size = ret->size_known ? (uint64_t)archive_entry_size(entry) : 0;
	reading->data_end = (uint64_t)archive_filter_bytes(reading->archive, 0) + reading->size;
	ret->kind = kind_of(reading, entry);
	free(reading->name);
	free(TAKE(reading->link));
	if (name && (*name || ret->kind == MEMBER_FOLDER))
		reading->name = memory_printf("%.4096s", name);
	else
		reading->name = memory_printf("(member %zu)", reading->members_read);
	if (ret->kind == MEMBER_SYMLINK || ret->kind == MEMBER_HARD_LINK)
		reading->link = memory_printf("%.4096s", ret->kind == MEMBER_SYMLINK ?
								 archive_entry_symlink(entry) :
								 archive_entry_hardlink(entry));
	ret->name = reading->name;
	ret->link = reading->link;
	reading->is_encrypted = archive_entry_is_data_encrypted(entry);
	reading->is_range = !reading->stream && base_format(reading) == ARCHIVE_FORMAT_TAR &&
			    !archive_entry_sparse_count(entry);
	reading->delivered = reading->hole = reading->after_hole.size = 0;
	reading->member_ended = false;
}

static int read_header(struct reading *reading, struct archive_entry **ret)
{
	if (reading->members_read && archive_read_data_skip(reading->archive) == ARCHIVE_FATAL)
		return ARCHIVE_FATAL;
	reading->is_in_header = true;
	reading->header_size = 0;

	int status = archive_read_next_header(reading->archive, ret);
	reading->is_in_header = false;
	return status;
}

static struct error *count_link(struct reading *reading, struct archive_entry *entry)
{
	if (base_format(reading) == ARCHIVE_FORMAT_CPIO && archive_entry_nlink(entry) > 1)
		reading->linked_headers_size +=
			(uint64_t)(archive_filter_bytes(reading->archive, 0) -
				   archive_read_header_position(reading->archive));
	return reading->linked_headers_size > MAX_LINKED_HEADERS_SIZE ?
		       error_new(ERROR_LIMIT, "its hard links' names pass the limit of 32 MiB") :
		       NULL;
}

static struct error *next_member(struct archive_in *archive, struct member *ret)
{
	SCOPED(leave_utf8) locale_t before = enter_utf8();
	struct reading *reading = archive->state;
	struct archive_entry *entry = NULL;
	int status = read_header(reading, &entry);

	(void)before;
	if (status == ARCHIVE_FATAL && archive_errno(reading->archive) == ENOMEM)
		return header_too_large();
	if (status == ARCHIVE_EOF)
		return check_end(reading);
	/* Here a warning is about a name's encoding. */
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return failure_of(reading);
	ret->is_whole_archive = base_format(reading) == ARCHIVE_FORMAT_RAW;
	if (ret->is_whole_archive && !reading->packings)
		return reading->failure ?
			       failure_of(reading) :
			       error_new(ERROR_DAMAGED, "its first header is cut or damaged");
	TRY(count_link(reading, entry));
	describe(reading, entry, ret);
	return NULL;
}

static struct error *read_block(struct reading *reading)
{
	const void *data = NULL;
	size_t size = 0;
	la_int64_t offset = 0;
	int status = archive_read_data_block(reading->archive, &data, &size, &offset);

	/* Here a warning is a wrong checksum or size. */
	if ((status != ARCHIVE_OK && status != ARCHIVE_EOF) ||
	    (reading->failure && status == ARCHIVE_EOF)) {
		reading->owner->is_broken = status == ARCHIVE_FATAL || reading->failure;
		return failure_of(reading);
	}
	reading->member_ended = status == ARCHIVE_EOF;
	reading->after_hole = reader_of(data, reading->member_ended ? 0 : size);
	if (offset > 0 && (uint64_t)offset > reading->delivered)
		reading->hole = (uint64_t)offset - reading->delivered;
	return NULL;
}

static struct error *supply_member(void *state, struct reader *ret)
{
	static uint8_t zeros[64 * KIB];
	struct reading *reading = state;

	while (!reading->hole && !reading->after_hole.size && !reading->member_ended)
		TRY(read_block(reading));
	if (reading->hole) {
		*ret = reader_of(zeros, MIN(reading->hole, sizeof(zeros)));
		reading->hole -= ret->size;
	} else {
		*ret = reading->after_hole;
		reading->after_hole.size = 0;
	}
	reading->delivered += ret->size;
	return NULL;
}

static void leave_member(void *state)
{
	(void)state;
}

/* "ZIP 2.0 (deflation)" */
static bool is_plainly_zipped(const struct reading *reading)
{
	const char *name = archive_format_name(reading->archive);

	return name && (strstr(name, "(uncompressed)") || strstr(name, "(deflation)"));
}

static struct error *read_member(struct archive_in *archive, struct bytes *ret)
{
	struct reading *reading = archive->state;
	uint64_t offset = (uint64_t)archive_filter_bytes(reading->archive, 0);

	if (reading->is_encrypted)
		return error_new(ERROR_UNSUPPORTED, "it is encrypted");
	if (archive->format == &format_cut_zip && archive->windows && !is_plainly_zipped(reading))
		return error_new(
			ERROR_UNSUPPORTED,
			"its method of compression is read only with the zip file's directory");
	if (reading->is_range && range_fits(offset, reading->size, archive->bytes.source->size))
		ret->source = source_new_range(archive->bytes.source, offset, reading->size);
	else
		ret->stream = stream_new(supply_member, leave_member, reading);
	return NULL;
}

/* The oldest tar headers, and GNU tar's volume labels, have no magic number; all have a checksum.
 */
static bool is_tar_header(struct reader head)
{
	const size_t checksum_at = 148, checksum_size = 8;
	unsigned stated = 0, sum = 0;
	size_t at = checksum_at;

	while (reader_u8(head, at) == ' ' && at < checksum_at + checksum_size)
		at++;
	for (; at < checksum_at + checksum_size && reader_u8(head, at) >= '0' &&
	       reader_u8(head, at) <= '7';
	     at++)
		stated = stated * 8 + (reader_u8(head, at) - '0');
	if (!stated || head.size < TAR_BLOCK || reader_string(head, 0).size >= TAR_BLOCK)
		return false;
	for (size_t i = 0; i < TAR_BLOCK; i++)
		sum += i - checksum_at < checksum_size ? ' ' : reader_u8(head, i);
	return sum == stated;
}

static bool matches_without_magic(struct reader head)
{
	return is_tar_header(head) || packing_of(head) || filter_is_needed(head);
}

static const struct magic magics[] = {
	MAGIC(257, "ustar\0"),
	MAGIC(257, "ustar  \0"),
	MAGIC(0, GZIP_MAGIC),
	MAGIC(0, "\x1f\x9d\x90"), /* compress */
	MAGIC(4, "1AY&SY"), /* bzip2 */
	MAGIC(4, "\x17\x72\x45\x38\x50\x90"), /* bzip2 of nothing */
	MAGIC(0, XZ_MAGIC),
	MAGIC(0, ZSTD_MAGIC),
	MAGIC(0, SKIPPABLE_ZSTD_MAGIC),
	MAGIC(0, "\x04\x22\x4d\x18"), /* lz4 */
	MAGIC(0, "\x02\x21\x4c\x18"), /* lz4 -l */
	MAGIC(0, LZIP_MAGIC),
	MAGIC(0, "\xed\xab\xee\xdb"), /* rpm */
	MAGIC(0, "0707010"), /* cpio: its new format, that with checksums, and its old one */
	MAGIC(0, "0707020"),
	MAGIC(0, "070707"),
	{ 0 },
};

const struct format format_tar = {
	.magics = magics,
	.matches = matches_without_magic,
	.role = MAY_HOLD_LAYERS,
	.open = open_reading,
	.next = next_member,
	.read = read_member,
	.close = close_reading,
};

const struct format format_cut_zip = {
	.open = open_reading,
	.next = next_member,
	.read = read_member,
	.close = close_reading,
};
