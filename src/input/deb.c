/* A Debian package: an ar archive of two tarballs, "control" with the metadata and "data" with the
 * files. */
#include "input/format.h"

static bool is_tarball(const char *name)
{
	return starts_with(name, "data.tar") || starts_with(name, "control.tar");
}

struct deb {
	struct archive_in ar;
	bool has_data;
};

static struct error *open_deb(struct archive_in *archive)
{
	struct deb *deb = memory_zeroed(1, sizeof(*deb));

	archive->state = deb;
	deb->ar = (struct archive_in){ &format_ar, archive->path, { TAKE(archive->bytes.source) } };
	return archive_in_open(&deb->ar);
}

static struct error *next_member(struct archive_in *archive, struct member *ret)
{
	struct deb *deb = archive->state;

	TRY(format_ar.next(&deb->ar, ret));
	if (!ret->name && !deb->has_data)
		return error_new(ERROR_TRUNCATED,
				 "cut short: the Debian package has no data archive");
	deb->has_data |= ret->name && starts_with(ret->name, "data.tar");
	return NULL;
}

static struct error *read_member(struct archive_in *archive, struct bytes *ret)
{
	return format_ar.read(&((struct deb *)archive->state)->ar, ret);
}

static void close_deb(struct archive_in *archive)
{
	struct deb *deb = TAKE(archive->state);

	archive_in_deinit(&deb->ar);
	free(deb);
}

static const struct magic magics[] = { MAGIC(0, "!<arch>\ndebian-binary"), { 0 } };

const struct format format_deb = {
	.magics = magics,
	.needs_source = true,
	.open = open_deb,
	.next = next_member,
	.read = read_member,
	.close = close_deb,
	.is_part = is_tarball,
};
