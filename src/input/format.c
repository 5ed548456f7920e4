#include "input/format.h"

/* The first that matches stands. */
static const struct format *const formats[] = {
	&format_conda, &format_zip, &format_deb, &format_squashfs, &format_sif, &format_tar,
};

static bool starts_as(const struct format *format, struct reader head)
{
	for (const struct magic *magic = format->magics; magic && magic->bytes; magic++)
		if (magic_matches(magic, head))
			return true;
	return format->matches && format->matches(head);
}

const struct format *format_of(struct reader head)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (starts_as(formats[i], head))
			return formats[i];
	return NULL;
}

bool format_magic_is_cut(struct reader head)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		for (const struct magic *magic = formats[i]->magics; magic && magic->bytes; magic++)
			if (magic_is_cut(magic, head))
				return true;
	return false;
}

struct error *format_by_end(const struct source *source, bool thoroughly, const struct format **ret)
{
	bool is_zip = false;

	TRY(zip_is_at_end(source, thoroughly, &is_zip));
	*ret = is_zip ? &format_zip : NULL;
	return NULL;
}

const struct format *format_of_folder(const char *path)
{
	if (folder_is_image(path))
		return &format_image_folder;
	return folder_is_root(path) ? &format_root_folder : NULL;
}

bool format_marks_folder(const char *entry_name)
{
	static const char *const marks[] = { "oci-layout", "manifest.json", "usr", "etc" };

	return name_index(marks, COUNT_OF(marks), entry_name) >= 0;
}

void bytes_deinit(struct bytes *bytes)
{
	source_free(TAKE(bytes->source));
	stream_free(TAKE(bytes->stream));
}

struct error *archive_in_open(struct archive_in *archive)
{
	return archive->format->open(archive);
}

void archive_in_deinit(struct archive_in *archive)
{
	if (archive->state)
		archive->format->close(archive);
	bytes_deinit(&archive->bytes);
	vec_deinit(&archive->variables);
	arena_deinit(&archive->arena);
	archive->state = NULL;
}
