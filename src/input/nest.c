#include "input/nest.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "input/metadata.h"
#include "input/spool.h"

/* Below this, handing a member to another thread costs more than unpacking it. */
#define PARALLEL_MEMBER MIB
/* Each costs a pass over the members before it. */
#define MAX_REOPENINGS 32
#define EMPTY_ZIP_SIZE 22

static struct level *top(struct nest *nest)
{
	return &nest->levels[nest->depth - 1];
}

static void leave(struct nest *nest)
{
	struct level *level = top(nest);

	archive_reader_free(level->reader);
	zip_release(level->zip);
	source_free(level->source);
	stream_free(level->stream);
	package_free(level->package);
	free(level->path);
	*level = (struct level){ 0 };
	nest->depth--;
}

/* An error in one member's data ends libarchive's reading, but a zip file can be taken up after it.
 */
static struct error *recover(struct level *level)
{
	size_t count = level->reader->members_read;

	archive_reader_free(TAKE(level->reader));
	if (level->form != FORM_ZIP || ++level->reopenings > MAX_REOPENINGS)
		return error_new(ERROR_DAMAGED, "nothing after it can be read");
	return zip_reader_after(level->zip, count, &level->reader);
}

static void note_lost_rest(struct error *error)
{
	AUTO(free) char *cause = error->message;

	error->message = memory_printf("%s; nothing after it can be read", cause);
}

static struct error *open_level(struct level *level, struct reader head)
{
	if (!level->zip) {
		level->form = reader_has_literal(head, 0, "!<arch>") ? FORM_STATIC : FORM_SERIAL;
		return archive_reader_open(level->form, level->source, level->stream,
					   &level->reader);
	}
	level->form = FORM_ZIP;
	if (succeeded(zip_reader_after(level->zip, 0, &level->reader)))
		return NULL;
	level->form = FORM_CUT_ZIP;
	error_free(archive_reader_open(level->form, zip_source(level->zip), NULL, &level->reader));
	/* With no members, the directory's end is all there is, and libarchive does not find it. */
	if (reader_has_literal(head, 0, "PK\5\6") && zip_source(level->zip)->size == EMPTY_ZIP_SIZE)
		return NULL;
	return error_new(ERROR_TRUNCATED, "cut short: the zip file lacks the directory at its end");
}

/* @part_of: the path of the package that this archive is a mere layer of, or NULL. */
static struct error *enter(struct nest *nest, struct item *item, struct stream *from,
			   const char *part_of)
{
	AUTO(stream_free) struct stream *stream = from;
	SCOPED(window_deinit) struct window window = { .source = item->source };
	struct reader head = stream ? stream->head : reader_of("", 0);

	if (nest->depth == MAX_NESTING)
		return error_new(ERROR_LIMIT, "archives are nested more than %d deep", MAX_NESTING);
	if (item->source)
		TRY(window_peek(&window, 0, 8, &head));

	struct level *level = &nest->levels[nest->depth++];
	level->path = memory_string(part_of ? part_of : item->path);
	level->package = part_of ? NULL : package_new(item->path);
	level->keeps_reach = item->reach != REACH_PACKAGE;
	level->stream = TAKE(stream);
	if (item->content == CONTENT_ZIP)
		level->zip = zip_new(TAKE(item->source));
	else
		level->source = TAKE(item->source);
	return open_level(level, head);
}

void nest_enter(struct nest *nest, struct item *item, struct stream *stream)
{
	nest->root_size = item->root_size;
	nest->reach = item->reach;
	nest->member_count = nest->unpacked_size = 0;
	item->error = enter(nest, item, stream, NULL);
	source_free(TAKE(item->source));
}

/* The tarballs within a .conda or a .deb, which users do not think of as packages of their own. */
static bool is_layer(const struct level *level, const char *name)
{
	if (level->form == FORM_STATIC)
		return starts_with(name, "data.tar") || starts_with(name, "control.tar");
	return level->zip && (!fnmatch("pkg-*.tar.zst", name, FNM_PATHNAME) ||
			      !fnmatch("info-*.tar.zst", name, FNM_PATHNAME));
}

static struct error *read_metadata(struct nest *nest, const char *name, struct stream *stream)
{
	AUTO(source_free) struct source *source = NULL;
	struct level *owner = top(nest);
	struct reader bytes;

	while (!owner->package)
		owner--;
	stream->limit = MIN(stream->limit, MAX_METADATA_SIZE);
	TRY(spool(stream, nest->workers, &source));

	SCOPED(window_deinit) struct window window = { .source = source };
	TRY(window_view(&window, 0, source->size, &bytes));
	return metadata_read(owner->package, name, bytes);
}

static struct error *enter_member(struct nest *nest, const struct member *member,
				  struct stream **stream, struct item *item)
{
	struct level *level = top(nest);
	const char *part_of =
		member->is_whole_archive || is_layer(level, member->name) ? level->path : NULL;
	bool is_control = level->form == FORM_STATIC && starts_with(member->name, "control.tar");

	level->has_data |= starts_with(member->name, "data.tar");
	/* A zip file's directory is at its end, so it cannot be streamed. */
	if (item->content == CONTENT_ZIP)
		TRY(spool(*stream, nest->workers, &item->source));
	TRY(enter(nest, item, item->source ? NULL : TAKE(*stream), part_of));
	top(nest)->is_control = is_control;
	return NULL;
}

/* Leaves @item without bytes if the member is of no interest, or has been entered. */
static struct error *open_member(struct nest *nest, const struct member *member,
				 struct stream **stream, struct item *item)
{
	struct level *level = top(nest);
	bool named = item->reach == REACH_NAMED;

	if (member->is_encrypted)
		return error_new(ERROR_UNSUPPORTED, "it is encrypted");
	TRY(stream_open_member(level->reader->archive,
			       member->size_known ? member->size :
						    MAX_UNPACKED_SIZE - nest->unpacked_size,
			       stream));
	if (metadata_is_member(member->name, level->is_control))
		return read_metadata(nest, member->name, *stream);
	item->content = content_of((*stream)->head);
	if (item->content == CONTENT_ZIP || item->content == CONTENT_SERIAL_ARCHIVE)
		return enter_member(nest, member, stream, item);
	if (is_layer(level, member->name) ||
	    (member->is_whole_archive && strstr(base_name(item->path), ".tar.")))
		return error_new(ERROR_DAMAGED, "not what its name says: it holds no tar archive");
	if (!content_may_hold_code(item->content) && !named) {
		/* Damage to a library's first bytes would hide it; its checksum shows that. */
		if (level->zip && content_name_is_binary(member->name))
			TRY(stream_drain(*stream));
		return content_check_other(item->path, (*stream)->head, false);
	}
	if (level->form != FORM_ZIP || member->size < PARALLEL_MEMBER)
		return spool(*stream, nest->workers, &item->source);
	item->zip = zip_hold(level->zip);
	item->zip_index = level->reader->members_read - 1;
	return NULL;
}

static struct error *charge(struct nest *nest, const struct member *member)
{
	if (++nest->member_count > MAX_MEMBERS)
		return error_new(ERROR_LIMIT, "the package has more than %d members", MAX_MEMBERS);
	if (member->size > MAX_UNPACKED_SIZE - nest->unpacked_size)
		return error_new(ERROR_LIMIT,
				 "with these %" PRIu64
				 " bytes the package unpacks to more than %" PRIu64 " GiB",
				 member->size, MAX_UNPACKED_SIZE / GIB);
	nest->unpacked_size += member->size;
	return NULL;
}

static void read_member(struct nest *nest, const struct member *member, struct item *item)
{
	AUTO(stream_free) struct stream *stream = NULL;
	struct level *level = top(nest);

	item->path = member->is_whole_archive ? memory_string(level->path) :
						memory_printf("%s!%s", level->path, member->name);
	item->reach = member->is_whole_archive && level->keeps_reach ? nest->reach : REACH_PACKAGE;
	item->error = charge(nest, member);
	if (item->error) {
		note_lost_rest(item->error);
		for (size_t i = 0; i < nest->depth; i++)
			archive_reader_free(TAKE(nest->levels[i].reader));
		return;
	}
	if (!member->is_file)
		return;
	++*nest->examined;
	item->error = open_member(nest, member, &stream, item);
	if (item->error)
		source_free(TAKE(item->source));
	if (stream && !member->size_known)
		nest->unpacked_size +=
			MIN(stream->position, MAX_UNPACKED_SIZE - nest->unpacked_size);
	if (stream && stream->broke_archive && !succeeded(recover(level)) && item->error &&
	    !member->is_whole_archive)
		note_lost_rest(item->error);
}

/* Gives the package's record, if it has claims or the user named it. */
static void finish_level(struct nest *nest, struct item *item)
{
	struct level *level = top(nest);
	bool broke_outer = level->stream && level->stream->broke_archive;

	if (level->package && level->package->format != PACKAGE_ARCHIVE)
		item->package = TAKE(level->package);
	leave(nest);
	if (broke_outer && nest->depth && top(nest)->reader)
		error_free(recover(top(nest)));
}

static void advance(struct nest *nest, struct item *item)
{
	struct level *level = top(nest);
	AUTO(free) char *last = level->reader->name ? memory_string(level->reader->name) : NULL;
	struct member member;

	item->error = archive_reader_next(level->reader, &member);
	if (member.name) {
		read_member(nest, &member, item);
		return;
	}
	if (!item->error && level->form == FORM_STATIC && !level->has_data)
		item->error = error_new(ERROR_TRUNCATED,
					"cut short: the Debian package has no data archive");
	if (item->error && last) {
		item->error = error_at(item->error, "in or after member %s", last);
		note_lost_rest(item->error);
	}
	item->path = memory_string(level->path);
	item->reach = level->keeps_reach ? nest->reach : REACH_PACKAGE;
	archive_reader_free(TAKE(level->reader));
}

bool nest_next(struct nest *nest, struct item *ret)
{
	while (nest->depth) {
		*ret = (struct item){ .root_size = nest->root_size };
		if (top(nest)->reader)
			advance(nest, ret);
		else
			finish_level(nest, ret);
		if (ret->source || ret->zip || ret->error || ret->package)
			return true;
		item_deinit(ret);
	}
	return false;
}

void nest_deinit(struct nest *nest)
{
	while (nest->depth)
		leave(nest);
}
