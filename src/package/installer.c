#include "package/installer.h"

#include <unistd.h>

#include "base/path.h"
#include "base/source.h"

#define LOCK_HEAD 1024

enum { INSTALLER_PIP, INSTALLER_CONDA };

/* clang-format off */
static const struct installer installers[] = {
	{ "pip",    "pip install",    "pip uninstall -y",     "--force-reinstall --no-deps", "--python",        NULL,     "--extra-index-url " },
	{ "conda",  "conda install",  "conda remove --force", "--force-reinstall",           "-p" },
	{ "uv",     "uv pip install", "uv pip uninstall",     "--force-reinstall --no-deps", "-p",              NULL,     "--extra-index-url " },
	{ "uv",     "uv add",         "uv remove",            NULL,                          "--project",       NULL,     "--index pytorch=", true },
	{ "poetry", "poetry add",     "poetry remove",        NULL,                          "--directory",     NULL,     NULL,               true },
	{ "pixi",   "pixi add",       "pixi remove",          NULL,                          "--manifest-path", "--pypi", "--index ",         true },
};
/* clang-format on */

const struct installer *installer_of(const struct package *like, bool for_project)
{
	for_project &= like && like->project.tool;
	for (size_t i = 0; like && i < COUNT_OF(installers); i++)
		if (installers[i].has_project == for_project && i != INSTALLER_CONDA &&
		    same_text(installers[i].name,
			      for_project ? like->project.tool : like->installer))
			return &installers[i];
	if (like && like->format == PACKAGE_CONDA)
		return &installers[INSTALLER_CONDA];
	return !like || like->format == PACKAGE_WHEEL ? &installers[INSTALLER_PIP] : NULL;
}

static bool has_file(const char *folder, const char *name)
{
	AUTO(free) char *path = memory_printf("%s/%s", folder, name);

	return !access(path, F_OK);
}

/* uv locks for every Python from this one on. */
static const char *oldest_python_of(const char *folder, struct arena *arena)
{
	AUTO(free) char *path = memory_printf("%s/uv.lock", folder);
	AUTO(source_free) struct source *source = NULL;
	char head[LOCK_HEAD + 1] = { 0 };
	unsigned minor;

	if (!succeeded(source_open(path, &source)) ||
	    !succeeded(source_read(source, 0, MIN(source->size, LOCK_HEAD), head)))
		return NULL;
	const char *at = strstr(head, "requires-python = \"");
	at = at ? at + strlen("requires-python = \"") : "";
	at += strspn(at, ">=~ ");
	return skip_prefix(&at, "3.") && skip_number(&at, &minor) ?
		       arena_printf(arena, "3.%u", minor) :
		       NULL;
}

/* Each tool keeps its project's environment in a place of its own, beside the lock. */
static struct project project_of(const char *prefix, struct arena *arena)
{
	AUTO(free) char *real = realpath(*prefix ? prefix : ".", NULL);
	const char *pixis = real ? strstr(real, "/.pixi/envs/") : NULL;

	if (pixis)
		return (struct project){ "pixi", arena_text(arena, real, (size_t)(pixis - real)) };
	if (!real || !same_text(base_name(real), ".venv"))
		return (struct project){ 0 };
	const char *folder = arena_text(arena, real, path_folder_size(real));
	if (has_file(folder, "uv.lock"))
		return (struct project){ "uv", folder, oldest_python_of(folder, arena) };
	return (struct project){ has_file(folder, "poetry.lock") ? "poetry" : NULL, folder };
}

void projects_find(const struct inventory *inventory)
{
	SCOPED(vec_deinit) VEC(struct project) projects = { 0 };
	SCOPED(index_deinit) struct index prefixes = { 0 };
	SCOPED(arena_deinit) struct arena arena = { 0 };

	vec_each(item, &inventory->packages) {
		struct package *package = *item;
		const char *end =
			strstr(package->path,
			       package->format == PACKAGE_CONDA ? "conda-meta/" : "lib/python");
		size_t number;

		if (!end || !package->is_installed || package->is_from_report)
			continue;
		if (index_add(&prefixes, package->path, (size_t)(end - package->path), &number))
			*vec_push(&projects) = project_of(prefixes.keys.at[number].bytes, &arena);
		if (projects.at && projects.at[number].tool)
			package_set_project(package, projects.at[number]);
	}
}
