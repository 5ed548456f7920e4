#include "input/static_archive.h"

#include <inttypes.h>

#include "base/text.h"
#include "input/archive.h"
#include "input/spool.h"

/* The symbol index lists members by offset, and so shows an archive that was cut between two. */
static struct error *check_index(const struct source *archive, const struct member *index)
{
	SCOPED(window_deinit) struct window window = { .source = archive };
	struct reader bytes;

	TRY(window_peek(&window, index->offset, MIN(index->size, 4), &bytes));

	uint64_t count = be32toh(reader_u32(bytes, 0));
	if (!count || 4 + 4 * count > index->size)
		return NULL;
	TRY(window_view(&window, index->offset + 4 * count, 4, &bytes));

	uint32_t last = be32toh(reader_u32(bytes, 0));
	if (last >= archive->size)
		return error_new(
			ERROR_TRUNCATED,
			"cut short: the index names a member at offset 0x%x, but the file has %" PRIu64
			" bytes",
			last, archive->size);
	return NULL;
}

static struct error *spool_member(struct archive_reader *reader, const struct member *member,
				  struct source **ret)
{
	AUTO(stream_free) struct stream *stream = NULL;

	TRY(stream_open_member(reader->archive, member->size, &stream));
	return spool(stream, NULL, ret);
}

struct error *static_archive_visit(const struct source *source, member_visitor *visit,
				   void *context)
{
	AUTO(archive_reader_free) struct archive_reader *reader = NULL;
	AUTO(error_free) struct error *cut = NULL;

	TRY(archive_reader_open(FORM_STATIC, source, NULL, &reader));
	for (struct member member;;) {
		struct source *bytes = NULL;

		TRY(archive_reader_next(reader, &member));
		if (!member.name)
			return TAKE(cut);
		if (same_text(member.name, "/") && reader->members_read == 1)
			cut = check_index(source, &member);
		if (same_text(member.name, "/") || same_text(member.name, "//") ||
		    same_text(member.name, "/SYM64/"))
			continue;
		TRY(error_at(spool_member(reader, &member, &bytes), "%s", member.name));
		if (!visit(context, member.name, member.offset, bytes))
			return NULL;
	}
}
