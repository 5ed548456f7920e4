#include "input/nest.h"

#include <inttypes.h>

#include "base/path.h"
#include "input/metadata.h"
#include "input/sort.h"

static struct level *top(struct nest *nest)
{
	return &nest->levels[nest->depth - 1];
}

static char separator_of(const struct level *level)
{
	if (!level->archive.format->is_folder)
		return '!';
	return ends_with(level->path, "/") ? '\0' : '/';
}

/* Of a pipe, what has come so far stands for its size. */
static struct outermost outermost_of(const struct nest *nest)
{
	for (const struct level *level = nest->levels; level < nest->levels + nest->depth;
	     level++) {
		const struct stream *stream = level->archive.bytes.stream;

		if (level->stored_size || stream)
			return (struct outermost){ level->first_serial,
						   level->stored_size ? level->stored_size :
									stream->position + 1 };
	}
	return (struct outermost){ 0 };
}

static void leave(struct nest *nest)
{
	struct level *level = top(nest);

	archive_in_deinit(&level->archive);
	package_free(level->package);
	oci_archive_free(level->image);
	free(level->path);
	free(level->last_name);
	free(level->part);
	*level = (struct level){ 0 };
	nest->depth--;
}

static void list_as_layer(struct nest *nest, struct level *level, struct oci_archive *image,
			  struct blob *blob)
{
	level->layer_of = image;
	level->layer = blob;
	image->has_layers = blob->is_layer = true;
	blob->path_size = strlen(level->path) + (separator_of(level) != '\0');
	blob->items.first = nest->next_serial;
}

static void start_root(struct nest *nest, struct level *level)
{
	struct oci_archive *image =
		oci_archive_new(level->path, separator_of(level), nest->next_serial);
	struct oci_spec *spec = vec_push(&image->images);

	image->is_root = true;
	level->image = image;
	list_as_layer(nest, level, image, oci_add_blob(image, ""));
	vec_each(variable, &level->archive.variables)
		*vec_push(&spec->variables) = arena_string(&image->arena, *variable);
}

/* @part: the archive's name, if it is a mere part of the one that is being read; @blob: if it may
 * be a layer. */
static struct error *enter(struct nest *nest, const struct item *item, const struct format *format,
			   struct bytes *bytes, const char *part, struct blob *blob)
{
	if (nest->depth == MAX_NESTING)
		return error_new(ERROR_LIMIT, "archives are nested more than %d deep", MAX_NESTING);

	struct level *level = &nest->levels[nest->depth++];
	level->path = memory_string(part ? level[-1].path : item->path);
	level->part = part ? memory_string(part) : NULL;
	level->package = part || format->is_folder ? NULL : package_new(item->path);
	level->outer_size = part ? level[-1].outer_size : item->place.archive_size;
	level->keeps_reach = item->place.reach != REACH_PACKAGE;
	level->first_serial = nest->next_serial;
	level->stored_size = bytes->source ? bytes->source->size : 0;
	if (level->package && bytes->source)
		level->package->size = bytes->source->size;
	if (blob && oci_names_layer(blob->name)) {
		if (bytes->source)
			bytes->stream = stream_new_source(TAKE(bytes->source));
		if (!bytes->stream->head.data)
			error_free(stream_start(bytes->stream, UINT64_MAX));
		sha256_init(&level->digest);
		bytes->stream->digest = &level->digest;
	}
	level->archive = (struct archive_in){ format,
					      level->path,
					      { TAKE(bytes->source), TAKE(bytes->stream) },
					      .windows = &nest->windows,
					      .part = level->part,
					      .is_layer = blob != NULL };

	struct error *error = archive_in_open(&level->archive);
	level->has_ended = !level->archive.state;
	if (blob)
		list_as_layer(nest, level, level[-1].image, blob);
	if (format->role == MAY_HOLD_LAYERS && !level->has_ended)
		level->image = oci_archive_new(level->path, separator_of(level), nest->next_serial);
	if (format->role == IS_ROOT && !level->has_ended)
		start_root(nest, level);
	if (blob && error)
		blob->damage = error_new(error->kind, "%s", error->message);
	return error;
}

struct error *nest_enter(struct nest *nest, const struct item *item, const struct format *format,
			 struct bytes *bytes)
{
	nest->place = item->place;
	nest->member_count = nest->unpacked_size = nest->listed_size = 0;
	return enter(nest, item, format, bytes, NULL, NULL);
}

/* Leaves the bytes as a source, which the window is then on. */
static struct error *view_whole(struct nest *nest, struct item *item, uint64_t limit,
				struct window *window, struct reader *ret)
{
	if (item->bytes.stream)
		item->bytes.stream->limit = MIN(item->bytes.stream->limit, limit);
	TRY(item_spool(item, nest->workers));
	window_deinit(window);
	window->source = item->bytes.source;
	if (window->source->size > limit)
		return error_new(ERROR_LIMIT, "it is larger than the limit of %" PRIu64 " MiB",
				 limit / MIB);
	return window_view(window, 0, window->source->size, ret);
}

static struct level *package_level(struct nest *nest)
{
	struct level *level = top(nest);

	while (level->part)
		level--;
	return level;
}

/* Reads a member that describes its archive, and drops its bytes. Leaves any other member alone. */
static struct error *read_description(struct nest *nest, const struct member *member,
				      struct reader head, struct item *item)
{
	SCOPED(window_deinit) struct window window = { 0 };
	struct level *level = top(nest);
	struct package *package = package_level(nest)->package;
	struct reader bytes = { 0 };

	if (level->layer && oci_wants_text(member->name, member->size)) {
		TRY(view_whole(nest, item, MAX_METADATA_SIZE, &window, &bytes));
		nest->listed_size += bytes.size;
		level->layer->entries.at[level->layer->entries.count - 1].link =
			reader_copy(bytes, &level->layer_of->arena);
	} else if (package && level->archive.format->role != IS_ROOT &&
		   metadata_is_member(member->name, level->part)) {
		TRY(view_whole(nest, item, MAX_METADATA_SIZE, &window, &bytes));
		TRY(metadata_read(package, member->name, bytes));
	} else if (level->image && !level->image->is_root && !member->is_whole_archive &&
		   oci_wants_json(level->image, member->name, head, member->size)) {
		TRY(view_whole(nest, item, MAX_MANIFEST_SIZE, &window, &bytes));
		oci_keep_json(level->image, oci_add_blob(level->image, member->name), bytes);
	} else {
		return NULL;
	}
	bytes_deinit(&item->bytes);
	return NULL;
}

/* NULL unless a manifest could name the member as a layer. */
static struct blob *note_blob(struct nest *nest, const struct member *member, struct reader head,
			      const struct format *format)
{
	struct level *level = top(nest);
	bool is_tar = format && format->role == MAY_HOLD_LAYERS;
	/* A tar archive of nothing is only its end mark. */
	bool is_empty_tar = head.size >= 512 && !memcmp(head.data, head.data + 1, head.size - 1) &&
			    !head.data[0];

	if (!level->image || level->image->is_root || member->is_whole_archive ||
	    !(oci_names_layer(member->name) ||
	      (nest->options.lists_every_inner_tar && (is_tar || is_empty_tar))))
		return NULL;

	struct blob *blob = oci_add_blob(level->image, member->name);
	blob->size = member->size;
	blob->size_known = member->size_known;
	blob->is_layer = is_empty_tar && member->size <= 64 * KIB;
	return is_tar ? blob : NULL;
}

/* Leaves @item without bytes if the member is of no interest, or has been entered. */
static struct error *open_member(struct nest *nest, const struct member *member, struct item *item)
{
	struct level *level = top(nest);
	struct archive_in *archive = &level->archive;
	SCOPED(bytes_deinit) struct bytes inner = { 0 };
	const struct format *format = NULL;
	uint8_t head_buffer[HEAD_SIZE];
	struct reader head = reader_of(head_buffer, 0);
	struct member known = *member;

	TRY(archive->format->read(archive, &item->bytes));
	if (item->bytes.stream) {
		TRY(stream_start(item->bytes.stream,
				 member->size_known ? member->size :
						      MAX_UNPACKED_SIZE - nest->unpacked_size));
		head.size = item->bytes.stream->head.size;
		memcpy(head_buffer, item->bytes.stream->head.data, head.size);
	} else {
		known.size = item->bytes.source->size;
		known.size_known = true;
		head.size = MIN(known.size, HEAD_SIZE);
		TRY(source_read(item->bytes.source, 0, head.size, head_buffer));
	}
	TRY(read_description(nest, &known, head, item));
	if (item_is_empty(item))
		return NULL;

	bool is_part = member->is_whole_archive ||
		       (archive->format->is_part && archive->format->is_part(member->name));
	TRY(item_sort(item, head, known.size_known ? known.size : UINT64_MAX, nest->workers,
		      &format, &inner));

	struct blob *blob = note_blob(nest, &known, head, format);
	if (!member->size_known && item->bytes.source)
		nest->unpacked_size +=
			MIN(item->bytes.source->size, MAX_UNPACKED_SIZE - nest->unpacked_size);
	if (format)
		return enter(nest, item, format, &inner,
			     is_part && !item->ends_in_archive ? member->name : NULL, blob);
	/* One compressed file is no layer, which is a fault only if a manifest names it as one. */
	if (member->is_whole_archive && level->layer)
		level->layer->is_layer = false;
	if (is_part && (!member->is_whole_archive || strstr(base_name(item->path), ".tar.")))
		return error_new(ERROR_DAMAGED, "not what its name says: it holds no tar archive");
	return NULL;
}

static void note_lost_rest(struct level *level, struct error *error)
{
	AUTO(free) char *cause = error->message;

	level->has_ended = true;
	error->message = memory_printf("%s; nothing after it can be read", cause);
}

static struct error *charge(struct nest *nest, const struct member *member)
{
	if (++nest->member_count > MAX_MEMBERS)
		return error_new(ERROR_LIMIT, "the archive has more than %d members", MAX_MEMBERS);
	if (member->size > MAX_UNPACKED_SIZE - nest->unpacked_size)
		return error_new(ERROR_LIMIT,
				 "with these %" PRIu64
				 " bytes the archive unpacks to more than %" PRIu64 " GiB",
				 member->size, MAX_UNPACKED_SIZE / GIB);
	nest->unpacked_size += member->size;
	/* A layer's names are all kept, and so are those of what may be layers. */
	if (top(nest)->layer || (top(nest)->image && oci_names_layer(member->name)))
		nest->listed_size +=
			(top(nest)->layer ? sizeof(struct layer_entry) : sizeof(struct blob)) +
			strlen(member->name) + (member->link ? strlen(member->link) : 0);
	return check_kept_size(outermost_of(nest), nest->listed_size);
}

static void list_entry(struct nest *nest, struct level *level, const struct member *member)
{
	struct arena *arena = &level->layer_of->arena;

	*vec_push(&level->layer->entries) = (struct layer_entry){
		arena_string(arena, member->name),
		arena_string(arena, member->link),
		member->kind,
		{ nest->next_serial, UINT64_MAX },
	};
}

/* A hard link names its target from the archive's top, and a symbolic link from its own folder. */
static void take_link(struct level *level, const struct member *member, struct item *item)
{
	AUTO(free) char *folder =
		member->kind == MEMBER_SYMLINK ? path_folder(member->name) : memory_string("");
	AUTO(free) char *target = path_join(*member->link == '/' ? "" : folder, member->link);

	if (level->image && !level->image->is_root && oci_names_layer(member->name))
		oci_add_blob(level->image, member->name)->link =
			arena_string(&level->image->arena, target);
	if (content_name_is_library(member->name))
		item->same_as = memory_printf("%s%.1s%s", level->path,
					      (char[]){ separator_of(level) }, target);
}

static void read_member(struct nest *nest, const struct member *member, struct item *item)
{
	struct level *level = top(nest);
	bool is_folder = level->archive.format->is_folder;

	if (member->is_whole_archive)
		item->path = memory_string(level->path);
	else
		item->path = memory_printf("%s%.1s%s", level->path, (char[]){ separator_of(level) },
					   member->name);
	item->place.reach = is_folder ? REACH_DIRECTORY : REACH_PACKAGE;
	item->place.archive_size =
		is_folder || member->is_whole_archive ? level->outer_size : strlen(level->path) + 1;
	if (member->is_whole_archive && level->keeps_reach)
		item->place.reach = nest->place.reach;
	item->error = charge(nest, member);
	if (item->error) {
		/* The archives around a member that is too large may still fit what is left. */
		note_lost_rest(level, item->error);
		for (size_t i = 0; nest->member_count > MAX_MEMBERS && i < nest->depth; i++)
			nest->levels[i].has_ended = true;
		return;
	}
	if (level->layer)
		list_entry(nest, level, member);
	if (member->link)
		take_link(level, member, item);
	/* A layer's whiteouts are empty files that only look like libraries. */
	if (member->kind != MEMBER_FILE ||
	    (!member->size && !is_folder && starts_with(base_name(member->name), ".wh.")))
		return;
	nest->examined++;
	item->error = open_member(nest, member, item);
	if (!item->error)
		return;
	bytes_deinit(&item->bytes);
	if (level->archive.is_broken && !member->is_whole_archive)
		note_lost_rest(level, item->error);
	level->has_ended |= member->is_whole_archive;
}

static void advance(struct nest *nest, struct item *item)
{
	struct level *level = top(nest);
	struct member member = { 0 };

	item->error = level->archive.format->next(&level->archive, &member);
	if (member.name && !item->error) {
		free(level->last_name);
		level->last_name = memory_string(member.name);
		read_member(nest, &member, item);
	} else {
		if (item->error && level->last_name) {
			item->error =
				error_at(item->error, "in or after member %s", level->last_name);
			note_lost_rest(level, item->error);
		}
		item->path = memory_string(level->path);
		item->place.archive_size = level->outer_size;
		item->place.reach = level->keeps_reach ? nest->place.reach : REACH_PACKAGE;
		level->has_ended = true;
	}
	/* Whichever member it struck, the layer is no longer known whole. */
	if (item->error && level->has_ended && level->layer && !level->layer->damage)
		level->layer->damage = error_new(item->error->kind, "%s", item->error->message);
}

static void finish_layer(struct nest *nest, struct level *level)
{
	struct stream *stream = level->archive.bytes.stream;

	level->layer->items.end = nest->next_serial;
	if (!stream || !stream->digest || level->layer->damage)
		return;
	level->layer->damage = stream_drain(stream);
	blob_set_digest(level->layer, &level->digest);
}

/* Gives the archive's records, one at a time: its image's, and then its package's if it has claims.
 */
static void finish_level(struct nest *nest, struct item *item)
{
	struct level *level = top(nest);

	item->path = memory_string(level->path);
	item->place.archive_size = level->outer_size;
	item->place.reach = level->keeps_reach ? nest->place.reach : REACH_PACKAGE;
	if (level->image && level->image->blobs.count) {
		if (level->image->is_root && level->layer) {
			finish_layer(nest, level);
			level->layer = NULL;
		}
		item->image = TAKE(level->image);
		item->image->items.end = nest->next_serial;
		oci_finish(item->image, nest->options.platform, nest->options.prefers_arm);
		return;
	}
	if (level->package && level->package->format != PACKAGE_ARCHIVE)
		item->package = TAKE(level->package);
	if (level->layer)
		finish_layer(nest, level);
	leave(nest);
	/* The inner archive has reported what broke the outer. */
	if (nest->depth && top(nest)->archive.is_broken)
		top(nest)->has_ended = true;
}

/* Once an archive has shown a layer, all that follows in it waits for its record, to keep the
 * order. */
static bool is_in_layer(const struct nest *nest)
{
	for (size_t i = 0; i < nest->depth; i++) {
		const struct oci_archive *image = nest->levels[i].image;

		if (nest->levels[i].layer || (image && image->has_layers))
			return true;
	}
	return false;
}

bool nest_next(struct nest *nest, struct item *ret)
{
	while (nest->depth) {
		struct blob *layer = top(nest)->layer;

		if (layer && layer->entries.count) {
			struct serials *last = &layer->entries.at[layer->entries.count - 1].items;

			last->end = MIN(last->end, nest->next_serial);
		}
		*ret = (struct item){ .place = nest->place, .outermost = outermost_of(nest) };
		if (ret->outermost.size && nest->abandoned == ret->outermost.first_serial + 1)
			top(nest)->has_ended = true;
		if (top(nest)->has_ended)
			finish_level(nest, ret);
		else
			advance(nest, ret);
		ret->is_in_layer = is_in_layer(nest);
		if (!item_is_empty(ret))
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
