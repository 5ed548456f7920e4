#include "base/path.h"

#include <fnmatch.h>

static bool is_separator(char c)
{
	return c == '/' || c == '!';
}

size_t path_folder_size(const char *path)
{
	size_t size = (size_t)(base_name(path) - path);

	return size - (size > 0);
}

char *path_folder(const char *path)
{
	return memory_printf("%.*s", (int)(base_name(path) - path), path);
}

/* @path is empty or ends in a separator. Tells whether there was a folder to leave. */
static bool leave_folder(struct text *path)
{
	if (!path->size || path->data[path->size - 1] == '!')
		return false;

	const char *last = base_name(path->data);
	if (same_text(last, "../") || same_text(last, "./") || same_text(last, "/"))
		return false;
	path->size = (size_t)(last - path->data);
	path->data[path->size] = '\0';
	return true;
}

char *path_join(const char *folder, const char *name)
{
	struct text path = { 0 };

	text_add(&path, folder, strlen(folder));
	for (const char *part = name; *part; part += *part == '/') {
		size_t size = strcspn(part, "/");
		bool is_here = !size || (size == 1 && *part == '.');
		bool is_parent = size == 2 && starts_with(part, "..");

		if (!is_here && !(is_parent && leave_folder(&path))) {
			text_add(&path, part, size);
			text_add(&path, "/", 1);
		}
		part += size;
	}
	if (path.size > 1 && path.data[path.size - 1] == '/')
		path.data[path.size - 1] = '\0';
	return path.data;
}

char *path_as_folder(const char *spelling)
{
	const char *archive_end = strrchr(spelling, '!');
	size_t kept = archive_end ? (size_t)(archive_end + 1 - spelling) : *spelling == '/';
	AUTO(free) char *start = memory_printf("%.*s", (int)kept, spelling);
	AUTO(free) char *path = path_join(start, spelling + kept);

	return memory_printf("%s%s", path,
			     *path && !is_separator(path[strlen(path) - 1]) ? "/" : "");
}

bool path_is_within(const char *path, const char *outer)
{
	size_t size = strlen(outer);

	return !strncmp(path, outer, size) &&
	       (!size || is_separator(outer[size - 1]) || is_separator(path[size]));
}

bool path_has_folder(const char *path, const char *name)
{
	for (const char *at = path; (at = strstr(at, name)); at++)
		if ((at == path || is_separator(at[-1])) && at[strlen(name)] == '/')
			return true;
	return false;
}

bool path_matches(const char *glob, const char *path)
{
	skip_prefix(&glob, "./");
	bool is_literal = !strpbrk(glob, GLOB_LETTERS);

	for (const char *at = path; *glob; at++) {
		if ((at == path || is_separator(at[-1])) &&
		    !(is_literal ? strcmp(glob, at) : fnmatch(glob, at, 0)))
			return true;
		if (!*at)
			return false;
	}
	return true;
}
