#include "input/filter.h"

#include <archive.h>

/* It applies a filter as often as the data asks, and each time takes memory. */
#define MOST_REPEATS 2

static const struct filter {
	struct magic magic;
	int (*enable)(struct archive *archive);
} filters[] = {
	{ MAGIC(0, "\x1f\x9d\x90"), archive_read_support_filter_compress },
	{ MAGIC(4, "1AY&SY"), archive_read_support_filter_bzip2 },
	{ MAGIC(4, "\x17\x72\x45\x38\x50\x90"),
	  archive_read_support_filter_bzip2 }, /* of nothing */
	{ MAGIC(0, "\x04\x22\x4d\x18"), archive_read_support_filter_lz4 },
	{ MAGIC(0, "\x02\x21\x4c\x18"), archive_read_support_filter_lz4 }, /* lz4 -l */
	{ MAGIC(0, "\xed\xab\xee\xdb"), archive_read_support_filter_rpm },
};

struct filtering {
	const struct filter *filter;
	struct stream *packed;
	struct archive *archive;
	struct error *failure; /* of @packed, which libarchive would put into its own words */
};

static const struct filter *filter_of(struct reader head)
{
	for (const struct filter *at = filters; at < filters + COUNT_OF(filters); at++)
		if (magic_matches(&at->magic, head))
			return at;
	return NULL;
}

bool filter_is_needed(struct reader head)
{
	return filter_of(head);
}

struct error *error_of_libarchive(struct archive *archive)
{
	const char *text = archive_error_string(archive);
	AUTO(free) char *message =
		memory_string(text ? text : "the archive ends too soon or is damaged");
	bool cut = strcasestr(message, "truncated") || strcasestr(message, "premature");

	return error_new(cut ? ERROR_TRUNCATED : ERROR_DAMAGED, "%s%s", cut ? "cut short: " : "",
			 trim(message));
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **ret)
{
	struct filtering *filtering = context;
	struct reader piece = reader_of("", 0);

	(void)archive;
	if (!filtering->failure)
		filtering->failure = stream_next(filtering->packed, &piece);
	*ret = piece.data;
	return filtering->failure ? 0 : (la_ssize_t)piece.size;
}

static struct error *start_filter(struct filtering *filtering, int *ret_status)
{
	struct archive *archive = filtering->archive = archive_read_new();
	struct archive_entry *entry;

	if (!archive)
		memory_exhausted();
	/* Anything but ARCHIVE_OK means that libarchive would start an external program. */
	if (filtering->filter->enable(archive) != ARCHIVE_OK)
		return error_new(
			ERROR_UNSUPPORTED,
			"this libarchive was built without a decompressor that fatscan needs");
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	*ret_status = archive_read_open2(archive, filtering, NULL, on_read, NULL, NULL);
	if (*ret_status != ARCHIVE_OK)
		return NULL;
	if (archive_filter_count(archive) < 2)
		return error_new(ERROR_DAMAGED, "its first header is cut or damaged");
	if (archive_filter_count(archive) > 1 + MOST_REPEATS)
		return error_new(ERROR_LIMIT, "it is compressed over and over");
	*ret_status = archive_read_next_header(archive, &entry);
	return NULL;
}

static struct error *filter_next(void *state, struct reader *ret)
{
	struct filtering *filtering = state;
	const void *data = "";
	size_t size = 0;
	int status = ARCHIVE_OK;

	if (!filtering->archive)
		TRY(start_filter(filtering, &status));
	if (status == ARCHIVE_OK)
		status = archive_read_data_block(filtering->archive, &data, &size,
						 &(la_int64_t){ 0 });
	if (status != ARCHIVE_OK && filtering->failure)
		return error_new(filtering->failure->kind, "%s", filtering->failure->message);
	*ret = status == ARCHIVE_OK ? reader_of(data, size) : reader_of("", 0);
	return status == ARCHIVE_OK || status == ARCHIVE_EOF ?
		       NULL :
		       error_of_libarchive(filtering->archive);
}

static void filtering_free(void *state)
{
	struct filtering *filtering = state;

	archive_read_free(filtering->archive);
	error_free(filtering->failure);
	free(filtering);
}

struct stream *stream_new_filtered(struct reader head, struct stream *packed)
{
	struct filtering *filtering = memory_zeroed(1, sizeof(*filtering));

	*filtering = (struct filtering){ filter_of(head), packed };
	return stream_new(filter_next, filtering_free, filtering);
}
