#include "input/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>

#include "base/text.h"
#include "input/gzip.h"

/* A jump is often followed by just one header, so reads start small after it. */
#define FIRST_READ (4 * KIB)
#define LARGEST_READ (128 * KIB)
#define MAX_PADDING (64 * MIB)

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

static struct error *read_stored(void *context, struct reader *ret)
{
	struct archive_reader *reader = context;

	TRY(reader->stream ?
		    stream_next(reader->stream, ret) :
		    window_peek(&reader->window, reader->position, reader->read_size, ret));
	reader->position += ret->size;
	reader->read_size = MIN(reader->read_size * 4, LARGEST_READ);
	return NULL;
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **ret)
{
	struct archive_reader *reader = context;
	struct reader piece;
	AUTO(error_free) struct error *error =
		reader->gzip ? gzip_next(reader->gzip, &piece) : read_stored(reader, &piece);

	if (error) {
		archive_set_error(archive, EIO, "%s", error->message);
		return -1;
	}
	*ret = piece.data;
	return (la_ssize_t)piece.size;
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
	struct archive_reader *reader = context;
	uint64_t base = whence == SEEK_SET ? 0 :
			whence == SEEK_CUR ? reader->position :
					     reader->window.source->size;

	(void)archive;
	if ((la_int64_t)(base + (uint64_t)offset) < 0)
		return ARCHIVE_FATAL;
	reader->position = base + (uint64_t)offset;
	reader->read_size = FIRST_READ;
	return (la_int64_t)reader->position;
}

/* Stops at the end, so that libarchive sees a cut member as cut. */
static la_int64_t on_skip(struct archive *archive, void *context, la_int64_t request)
{
	struct archive_reader *reader = context;
	uint64_t size = reader->window.source->size,
		 step = MIN((uint64_t)request, size - MIN(reader->position, size));

	on_seek(archive, context, (la_int64_t)step, SEEK_CUR);
	return (la_int64_t)step;
}

static bool enable_formats(struct archive *archive, enum archive_form form)
{
	static int (*const serial[])(struct archive *) = {
		archive_read_support_filter_gzip,     archive_read_support_filter_bzip2,
		archive_read_support_filter_xz,	      archive_read_support_filter_lzip,
		archive_read_support_filter_zstd,     archive_read_support_filter_lz4,
		archive_read_support_filter_rpm,      archive_read_support_format_tar,
		archive_read_support_format_cpio,     archive_read_support_format_empty,
		archive_read_support_format_raw,      archive_read_support_filter_lzma,
		archive_read_support_filter_compress,
	};

	if (form == FORM_ZIP)
		return archive_read_support_format_zip_seekable(archive) == ARCHIVE_OK;
	if (form == FORM_CUT_ZIP)
		return archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK;
	if (form != FORM_SERIAL)
		return archive_read_support_format_ar(archive) == ARCHIVE_OK;
	/* Anything but ARCHIVE_OK means that libarchive would start an external program. */
	for (size_t i = 0; i < COUNT_OF(serial); i++)
		if (serial[i](archive) != ARCHIVE_OK)
			return false;
	return true;
}

struct error *archive_reader_open(enum archive_form form, const struct source *source,
				  struct stream *stream, struct archive_reader **ret)
{
	SCOPED(leave_utf8) locale_t before = enter_utf8();
	AUTO(archive_reader_free) struct archive_reader *reader = memory_zeroed(1, sizeof(*reader));

	(void)before;
	*reader = (struct archive_reader){
		.archive = archive_read_new(),
		.window = { .source = source },
		.read_size = FIRST_READ,
		.stream = source ? NULL : stream,
	};
	if (!reader->archive)
		memory_exhausted();
	if (!enable_formats(reader->archive, form))
		return error_new(
			ERROR_UNSUPPORTED,
			"this libarchive was built without a decompressor that fatscan needs");

	struct reader head = source ? reader_of("", 0) : stream->head;
	if (source)
		TRY(window_peek(&reader->window, 0, FIRST_READ, &head));
	if (form == FORM_SERIAL && reader_has_literal(head, 0, GZIP_MAGIC))
		reader->gzip = gzip_new(read_stored, reader);

	bool can_seek = source && !reader->gzip;
	if (can_seek)
		archive_read_set_seek_callback(reader->archive, on_seek);
	if (archive_read_open2(reader->archive, reader, NULL, on_read, can_seek ? on_skip : NULL,
			       NULL) != ARCHIVE_OK)
		return archive_failure(reader->archive);
	*ret = TAKE(reader);
	return NULL;
}

/* libarchive takes the end of the input between two members for the end of the archive. */
static struct error *check_end(const struct archive_reader *reader)
{
	struct archive *archive = reader->archive;
	int format = archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK;
	uint64_t consumed = (uint64_t)archive_filter_bytes(archive, 0);

	if (format == ARCHIVE_FORMAT_TAR &&
	    consumed == (uint64_t)archive_read_header_position(archive))
		return error_new(ERROR_TRUNCATED, "cut short: the tar archive lacks its end mark");
	if (format == ARCHIVE_FORMAT_AR && reader->window.source &&
	    consumed < reader->window.source->size)
		return error_new(ERROR_TRUNCATED,
				 "cut short: the archive ends within a member's header");
	/* The checksum comes after the padding that follows the end mark. */
	struct reader piece = { .size = 1 };
	for (uint64_t padding = 0; reader->gzip && piece.size && padding < MAX_PADDING;
	     padding += piece.size)
		TRY(gzip_next(reader->gzip, &piece));
	return NULL;
}

struct error *archive_reader_next(struct archive_reader *reader, struct member *ret)
{
	SCOPED(leave_utf8) locale_t before = enter_utf8();
	struct archive_entry *entry;
	int status = archive_read_next_header(reader->archive, &entry);

	(void)before;
	*ret = (struct member){ 0 };
	if (status == ARCHIVE_EOF)
		return check_end(reader);
	/* Here a warning is about a name's encoding. */
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return archive_failure(reader->archive);
	ret->is_whole_archive = archive_format(reader->archive) == ARCHIVE_FORMAT_RAW;
	if (ret->is_whole_archive && !reader->gzip && archive_filter_count(reader->archive) < 2)
		return error_new(ERROR_DAMAGED, "its first header is cut or damaged");

	const char *name = archive_entry_pathname(entry);
	while (name && skip_prefix(&name, "./"))
		;
	reader->members_read++;
	free(reader->name);
	ret->name = reader->name = name && *name ?
					   memory_printf("%.4096s", name) :
					   memory_printf("(member %zu)", reader->members_read);
	ret->size_known = archive_entry_size_is_set(entry) && archive_entry_size(entry) >= 0;
	ret->size = ret->size_known ? (uint64_t)archive_entry_size(entry) : 0;
	/* In a cpio archive, the last of several hard links carries the bytes. */
	ret->is_file =
		(archive_entry_filetype(entry) == AE_IFREG || !archive_entry_filetype(entry)) &&
		(ret->size || !archive_entry_hardlink(entry));
	ret->is_encrypted = archive_entry_is_data_encrypted(entry);
	ret->offset = (uint64_t)archive_filter_bytes(reader->archive, 0);
	return NULL;
}

void archive_reader_free(struct archive_reader *reader)
{
	if (!reader)
		return;
	archive_read_free(reader->archive);
	gzip_free(reader->gzip);
	window_deinit(&reader->window);
	free(reader->name);
	free(reader);
}
