#include "input/sort.h"

#include "input/installed.h"
#include "input/layout.h"
#include "input/spool.h"

struct error *item_spool(struct item *item, struct workers *workers)
{
	AUTO(stream_free) struct stream *stream = TAKE(item->bytes.stream);

	if (stream)
		TRY(spool(stream, workers, &item->bytes.source));
	if (item->bytes.source && item->outermost.size)
		item->bytes.source->stored_size = item->outermost.size;
	return NULL;
}

/* A report that lies in a folder is only counted, so that it can be said that it was passed over.
 */
static bool is_wanted(const struct item *item, struct reader head)
{
	if (item->content == CONTENT_REPORT && item->place.reach == REACH_DIRECTORY)
		return reader_find_literal(head, 0, "\"fatscan\":") != NOT_FOUND &&
		       reader_find_literal(head, 0, "\"machine\":") != NOT_FOUND;
	return item->place.reach == REACH_NAMED || content_may_hold_code(item->content);
}

/* Some files are known by their place in an environment, unless the user has named them. */
static enum content content_at(const struct item *item, struct reader head, uint64_t size)
{
	if (item->place.reach != REACH_NAMED && installed_is_record(item->path))
		return CONTENT_RECORD;

	enum content content = content_of(head);
	bool is_text = content == CONTENT_OTHER || content == CONTENT_COMMENTS;
	return item->place.reach != REACH_NAMED && is_text &&
			       layout_is_file(item->path, head, size) ?
		       CONTENT_LAYOUT :
		       content;
}

/* A zip file is known by its end, so anything may stand before it. */
static struct error *find_archive_at_end(struct item *item, struct reader head, uint64_t size,
					 struct workers *workers, const struct format **ret)
{
	bool is_likely =
		content_may_have_payload(item->path, head, size) && item->content == CONTENT_OTHER;
	bool is_program = item->content == CONTENT_ELF || item->content == CONTENT_PE;
	bool is_binary = item->content == CONTENT_OTHER && reader_string(head, 0).size < head.size;

	if (is_likely || (item->place.reach == REACH_NAMED && item->content == CONTENT_OTHER))
		TRY(item_spool(item, workers));
	else if (!is_program && !is_binary)
		return NULL;
	return item->bytes.source ?
		       format_by_end(item->bytes.source,
				     is_likely || item->place.reach == REACH_NAMED, ret) :
		       NULL;
}

struct error *item_sort(struct item *item, struct reader given_head, uint64_t size,
			struct workers *workers, const struct format **ret_format,
			struct bytes *ret_archive)
{
	uint8_t copy[HEAD_SIZE]; /* a stream's own goes when it is spooled */
	struct reader head =
		reader_of(memcpy(copy, given_head.data, given_head.size), given_head.size);
	struct bytes *bytes = &item->bytes;

	item->content = content_at(item, head, size);
	*ret_format = item->content == CONTENT_ARCHIVE ? format_of(head) : NULL;
	if (!*ret_format)
		TRY(find_archive_at_end(item, head, size, workers, ret_format));
	if (*ret_format && (*ret_format)->needs_source)
		TRY(item_spool(item, workers));
	item->ends_in_archive =
		*ret_format && (item->content == CONTENT_ELF || item->content == CONTENT_PE);
	if (item->ends_in_archive) {
		ret_archive->source = source_new_range(bytes->source, 0, bytes->source->size);
		return NULL;
	}
	if (*ret_format) {
		*ret_archive = (struct bytes){ TAKE(bytes->source), TAKE(bytes->stream) };
		return NULL;
	}
	if (bytes->source && item->content == CONTENT_OTHER)
		TRY(content_check_installer(bytes->source, head));
	if (is_wanted(item, head))
		return bytes->stream && !bytes->stream->is_independent ? item_spool(item, workers) :
									 NULL;
	/* Damage to a library's first bytes would hide it; a zip file's checksum shows that. */
	if (bytes->stream && bytes->stream->is_independent && content_name_is_binary(item->path))
		TRY(stream_drain(bytes->stream));
	TRY(content_check_other(item->path, head, false));
	/* A linker script under a library's name shows that the file is not gone. */
	if (content_name_is_library(item->path) && head.size)
		return item_spool(item, workers);
	bytes_deinit(bytes);
	return NULL;
}

struct error *item_sort_source(struct item *item, struct workers *workers,
			       const struct format **ret_format, struct bytes *ret_archive)
{
	uint8_t head[HEAD_SIZE];
	size_t size = MIN(item->bytes.source->size, sizeof(head));

	TRY(source_read(item->bytes.source, 0, size, head));
	return item_sort(item, reader_of(head, size), item->bytes.source->size, workers, ret_format,
			 ret_archive);
}
