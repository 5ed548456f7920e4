/* A .conda package: a zip file of two tarballs, "info-" with the metadata and "pkg-" with the
 * files. */
#include <fnmatch.h>

#include "input/format.h"

struct conda {
	struct archive_in zip;
	bool has_info, has_files;
};

static bool is_tarball(const char *name)
{
	return !fnmatch("pkg-*.tar.zst", name, FNM_PATHNAME) ||
	       !fnmatch("info-*.tar.zst", name, FNM_PATHNAME);
}

static bool matches(struct reader head)
{
	struct reader first = reader_slice(head, 30, reader_u16(head, 26));

	return reader_has_literal(head, 0, "PK\3\4") &&
	       (reader_equals(first, "metadata.json") || reader_has_literal(first, 0, "pkg-") ||
		reader_has_literal(first, 0, "info-"));
}

static void close_conda(struct archive_in *archive)
{
	struct conda *conda = TAKE(archive->state);

	archive_in_deinit(&conda->zip);
	free(conda);
}

static struct error *open_conda(struct archive_in *archive)
{
	struct conda *conda = memory_zeroed(1, sizeof(*conda));

	archive->state = conda;
	conda->zip = (struct archive_in){ &format_zip,
					  archive->path,
					  { TAKE(archive->bytes.source) },
					  .windows = archive->windows };

	struct error *error = archive_in_open(&conda->zip);
	if (!conda->zip.state)
		close_conda(archive);
	return error;
}

static struct error *next_member(struct archive_in *archive, struct member *ret)
{
	struct conda *conda = archive->state;

	TRY(conda->zip.format->next(&conda->zip, ret));
	if (ret->name) {
		conda->has_info |= is_tarball(ret->name) && starts_with(ret->name, "info-");
		conda->has_files |= is_tarball(ret->name) && starts_with(ret->name, "pkg-");
	} else if (!conda->has_files && (conda->has_info || ends_with(archive->path, ".conda"))) {
		return error_new(ERROR_DAMAGED,
				 "the conda package lacks the pkg-*.tar.zst that holds its files");
	}
	return NULL;
}

static struct error *read_member(struct archive_in *archive, struct bytes *ret)
{
	struct conda *conda = archive->state;

	return conda->zip.format->read(&conda->zip, ret);
}

const struct format format_conda = {
	.matches = matches,
	.needs_source = true,
	.open = open_conda,
	.next = next_member,
	.read = read_member,
	.close = close_conda,
	.is_part = is_tarball,
};
