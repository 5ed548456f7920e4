#include "input/walk.h"

#include <dirent.h>
#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "input/format.h"

#define ANY_ENVIRONMENT SIZE_MAX

DEFINE_AUTO(closedir)

void walk_start(struct walk *walk, const char *directory)
{
	*vec_push(&walk->pending) = (struct walk_entry){ memory_string(directory), DT_DIR };
}

/* Environments may share a folder through a link, and then it is part of each. */
static bool is_first_visit(struct walk *walk, const struct stat *status, size_t environment)
{
	const uint64_t key[] = { status->st_dev, status->st_ino, environment };
	const uint64_t anywhere[] = { status->st_dev, status->st_ino, ANY_ENVIRONMENT };

	return !index_find(&walk->folders_seen, anywhere, sizeof(anywhere), NULL) &&
	       index_add(&walk->folders_seen, key, sizeof(key), NULL);
}

void walk_leave_out(struct walk *walk, const struct stat *status)
{
	is_first_visit(walk, status, ANY_ENVIRONMENT);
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

/* Leaves the folder unlisted if it turns out to have a format. */
static struct error *list_directory(struct walk *walk, struct walk_entry *folder)
{
	AUTO(closedir) DIR *directory = opendir(folder->path);
	const char *separator = ends_with(folder->path, "/") ? "" : "/";
	size_t first = walk->pending.count;
	bool is_marked = false, is_prefix = false;
	struct stat status;

	if (!directory || fstat(dirfd(directory), &status))
		return error_from_errno("open the directory");
	if (!is_first_visit(walk, &status, folder->environment) || is_kernel_view(dirfd(directory)))
		return NULL;
	for (const struct dirent *entry; errno = 0, (entry = readdir(directory));) {
		if (same_text(entry->d_name, ".") || same_text(entry->d_name, ".."))
			continue;
		is_marked |= format_marks_folder(entry->d_name);
		is_prefix |= same_text(entry->d_name, "pyvenv.cfg") ||
			     same_text(entry->d_name, "conda-meta");
		*vec_push(&walk->pending) = (struct walk_entry){
			memory_printf("%s%s%s", folder->path, separator, entry->d_name),
			entry->d_type,
			folder->is_behind_link,
		};
	}

	struct error *error = errno ? error_from_errno("read the directory") : NULL;
	if (is_prefix) {
		walk_leave_out(walk, &status);
		folder->environment = ++walk->environment_count;
	}
	for (size_t i = first; i < walk->pending.count; i++) {
		walk->pending.at[i].environment = folder->environment;
		if (walk->skips_sources && ends_with(walk->pending.at[i].path, ".dist-info"))
			listed_sources_add(&walk->sources, walk->pending.at[i].path);
	}
	if (is_marked && !is_prefix && !walk->lists_links)
		folder->format = format_of_folder(folder->path);
	while (folder->format && walk->pending.count > first)
		free(walk->pending.at[--walk->pending.count].path);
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

struct walk_entry walk_next(struct walk *walk, struct error **ret_error)
{
	while (walk->pending.count || walk->links_taken < walk->links.count) {
		struct walk_entry entry = { 0 };

		if (walk->pending.count) {
			entry = walk->pending.at[--walk->pending.count];
			*ret_error = entry.type == DT_UNKNOWN ? resolve(&entry, lstat) : NULL;
		} else {
			entry = walk->links.at[walk->links_taken++];
			entry.is_behind_link = true;
			*ret_error = resolve(&entry, stat);
		}
		if (entry.type == DT_DIR)
			*ret_error = list_directory(walk, &entry);
		if (entry.type == DT_REG && listed_sources_have(&walk->sources, entry.path)) {
			walk->skipped++;
			free(entry.path);
			continue;
		}
		if (*ret_error || entry.format || entry.type == DT_REG ||
		    (entry.type == DT_LNK && walk->lists_links))
			return entry;
		if (entry.type == DT_LNK)
			*vec_push(&walk->links) = entry;
		else
			free(entry.path);
	}
	return (struct walk_entry){ 0 };
}

void walk_deinit(struct walk *walk)
{
	vec_each(entry, &walk->pending)
		free(entry->path);
	while (walk->links_taken < walk->links.count)
		free(walk->links.at[walk->links_taken++].path);
	vec_deinit(&walk->pending);
	vec_deinit(&walk->links);
	index_deinit(&walk->folders_seen);
	listed_sources_deinit(&walk->sources);
}
