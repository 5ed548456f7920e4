#include "input/walk.h"

#include <dirent.h>
#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/text.h"

DEFINE_AUTO(closedir)

void walk_start(struct walk *walk, const char *directory)
{
	*vec_push(&walk->pending) = (struct walk_entry){ memory_string(directory), DT_DIR };
}

bool walk_first_visit(struct walk *walk, const struct stat *status)
{
	const uint64_t key[] = { status->st_dev, status->st_ino };

	return index_add(&walk->seen, key, sizeof(key), NULL);
}

static int compare_backwards(const void *a, const void *b)
{
	return strcmp(((const struct walk_entry *)b)->path, ((const struct walk_entry *)a)->path);
}

/* A link can lead into /proc or /sys, whose files are not files. */
static bool is_kernel_view(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) &&
	       (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

static struct error *list_directory(struct walk *walk, const char *path)
{
	AUTO(closedir) DIR *directory = opendir(path);
	size_t first = walk->pending.count;
	struct stat status;

	if (!directory || fstat(dirfd(directory), &status))
		return error_from_errno("open the directory");
	if (!walk_first_visit(walk, &status) || is_kernel_view(dirfd(directory)))
		return NULL;
	for (const struct dirent *entry; errno = 0, (entry = readdir(directory));)
		if (!same_text(entry->d_name, ".") && !same_text(entry->d_name, ".."))
			*vec_push(&walk->pending) = (struct walk_entry){
				memory_printf("%s%s%s", path, ends_with(path, "/") ? "" : "/",
					      entry->d_name),
				entry->d_type,
			};

	struct error *error = errno ? error_from_errno("read the directory") : NULL;
	qsort(walk->pending.at + first, walk->pending.count - first, sizeof(*walk->pending.at),
	      compare_backwards);
	return error;
}

/* Gives the type of what a link leads to. One that leads nowhere is nothing to read. */
static struct error *resolve(struct walk_entry *entry, int (*ask)(const char *, struct stat *))
{
	struct stat status;

	if (!ask(entry->path, &status))
		entry->type = IFTODT(status.st_mode);
	else if (errno == ENOENT || errno == ELOOP || errno == ENOTDIR)
		entry->type = DT_UNKNOWN;
	else
		return error_from_errno("reach it");
	return NULL;
}

char *walk_next(struct walk *walk, struct error **ret_error)
{
	while (walk->pending.count || walk->links_taken < walk->links.count) {
		struct walk_entry entry = { 0 };

		if (walk->pending.count) {
			entry = walk->pending.at[--walk->pending.count];
			*ret_error = entry.type == DT_UNKNOWN ? resolve(&entry, lstat) : NULL;
		} else {
			entry.path = walk->links.at[walk->links_taken++];
			*ret_error = resolve(&entry, stat);
		}
		if (entry.type == DT_DIR)
			*ret_error = list_directory(walk, entry.path);
		if (*ret_error || entry.type == DT_REG)
			return entry.path;
		if (entry.type == DT_LNK)
			*vec_push(&walk->links) = entry.path;
		else
			free(entry.path);
	}
	return NULL;
}

void walk_deinit(struct walk *walk)
{
	vec_each(entry, &walk->pending)
		free(entry->path);
	while (walk->links_taken < walk->links.count)
		free(walk->links.at[walk->links_taken++]);
	vec_deinit(&walk->pending);
	vec_deinit(&walk->links);
	index_deinit(&walk->seen);
}
