/*
 * Folders that are read as an archive is, with no link followed: an image's layout, and an unpacked
 * root file system, whose absolute links do not mean this machine's files.
 */
#include <limits.h>
#include <unistd.h>

#include "base/path.h"
#include "input/format.h"
#include "input/walk.h"

struct folder {
	struct walk walk;
	char *path; /* of the member that came last */
	struct error *unreadable; /* that member's */
	char link[PATH_MAX];
	struct index inodes; /* of files with several names */
	VEC(const char *) first_names;
};

static bool has_entry(const char *folder, const char *name)
{
	AUTO(free) char *path = memory_printf("%s/%s", folder, name);
	struct stat status;

	return !lstat(path, &status);
}

/* Other programs have a manifest.json too. With docker's comes "repositories", and with skopeo's
 * "version". */
bool folder_is_image(const char *path)
{
	return has_entry(path, "oci-layout") ||
	       (has_entry(path, "manifest.json") &&
		(has_entry(path, "repositories") || has_entry(path, "version")));
}

bool folder_is_root(const char *path)
{
	struct stat own, system;

	/* This machine's own root is an ordinary folder. */
	if (stat(path, &own) ||
	    (!stat("/", &system) && own.st_dev == system.st_dev && own.st_ino == system.st_ino))
		return false;
	return (has_entry(path, "usr") && has_entry(path, "etc")) ||
	       has_entry(path, "etc/os-release") || has_entry(path, "etc/ld.so.conf.d") ||
	       has_entry(path, "usr/local/cuda");
}

static struct error *open_folder(struct archive_in *archive)
{
	struct folder *folder = memory_zeroed(1, sizeof(*folder));

	archive->state = folder;
	folder->walk.lists_links = true;
	walk_start(&folder->walk, archive->path);
	return NULL;
}

static void describe(struct folder *folder, const struct stat *status, struct member *ret)
{
	const uint64_t inode[] = { status->st_dev, status->st_ino };

	if (S_ISLNK(status->st_mode)) {
		ssize_t size = readlink(folder->path, folder->link, sizeof(folder->link) - 1);

		if (size < 0) {
			folder->unreadable = error_from_errno("read the link");
			return;
		}
		folder->link[size] = '\0';
		ret->kind = MEMBER_SYMLINK;
		ret->link = folder->link;
	} else if (status->st_nlink > 1) {
		const char **first =
			index_item(&folder->inodes, &folder->first_names, inode, sizeof(inode));

		ret->link = *first;
		ret->kind = *first ? MEMBER_HARD_LINK : MEMBER_FILE;
		if (!*first)
			*first = arena_string(&folder->inodes.arena, ret->name);
	}
}

static struct error *next_member(struct archive_in *archive, struct member *ret)
{
	struct folder *folder = archive->state;
	struct stat status;

	free(folder->path);
	error_free(TAKE(folder->unreadable));
	folder->path = walk_next(&folder->walk, &folder->unreadable).path;
	if (!folder->path)
		return NULL;
	ret->name = folder->path + MIN(strlen(archive->path), strlen(folder->path));
	ret->name += *ret->name == '/';
	if (!folder->unreadable && lstat(folder->path, &status))
		folder->unreadable = error_from_errno("reach it");
	if (!folder->unreadable)
		describe(folder, &status, ret);
	return NULL;
}

static struct error *read_member(struct archive_in *archive, struct bytes *ret)
{
	struct folder *folder = archive->state;

	return folder->unreadable ? TAKE(folder->unreadable) :
				    source_open(folder->path, &ret->source);
}

static void close_folder(struct archive_in *archive)
{
	struct folder *folder = TAKE(archive->state);

	walk_deinit(&folder->walk);
	free(folder->path);
	error_free(folder->unreadable);
	index_deinit(&folder->inodes);
	vec_deinit(&folder->first_names);
	free(folder);
}

const struct format format_root_folder = {
	.is_folder = true,
	.role = IS_ROOT,
	.open = open_folder,
	.next = next_member,
	.read = read_member,
	.close = close_folder,
};

const struct format format_image_folder = {
	.is_folder = true,
	.role = MAY_HOLD_LAYERS,
	.open = open_folder,
	.next = next_member,
	.read = read_member,
	.close = close_folder,
};
