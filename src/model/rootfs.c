#include "model/rootfs.h"

#include "base/path.h"

struct rootfs *rootfs_new(const char *path)
{
	struct rootfs *rootfs = memory_zeroed(1, sizeof(*rootfs));

	rootfs->path = arena_string(&rootfs->arena, path);
	return rootfs;
}

void rootfs_free(struct rootfs *rootfs)
{
	if (!rootfs)
		return;
	vec_deinit(&rootfs->variables);
	vec_deinit(&rootfs->loader_folders);
	vec_deinit(&rootfs->layers);
	vec_deinit(&rootfs->folder_links);
	arena_deinit(&rootfs->arena);
	free(rootfs);
}

const char *rootfs_variable(const struct rootfs *rootfs, const char *name)
{
	const char *value = NULL;

	/* The last assignment stands. */
	vec_each(variable, &rootfs->variables)
		if (starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
			value = *variable + strlen(name) + 1;
	return value;
}

static const char *follow(const struct rootfs *rootfs, const char *path)
{
	vec_each(link, &rootfs->folder_links)
		if (same_text(link->path, path))
			return link->target;
	return path;
}

char *rootfs_folder(const struct rootfs *rootfs, const char *folder)
{
	AUTO(free) char *parts = memory_string(folder);
	AUTO(free) char *inner = memory_string("");

	for (char *rest = parts, *part; (part = strsep(&rest, "/"));) {
		AUTO(free) char *before = TAKE(inner);
		AUTO(free) char *joined = path_join(before, part);
		const char *real = same_text(joined, "..") ? "" : follow(rootfs, joined);

		inner = memory_printf("%s%s", real, *real ? "/" : "");
	}
	return memory_printf("%s%s", rootfs->path, inner);
}
