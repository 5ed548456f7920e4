#include "loader/sites.h"

#include <glob.h>

#include "base/path.h"

char *path_file_folder(const struct layout_file *file, const char *line)
{
	return memory_printf("%.*s%s", *line == '/' ? 0 : (int)(base_name(file->path) - file->path),
			     file->path, line);
}

char *venv_base_prefix(const struct layout_file *venv)
{
	AUTO(free) char *home = path_as_folder(venv->python_home);

	return same_text(base_name(home), "bin/") ? path_folder(home) : TAKE(home);
}

static bool is_scanned(const struct site_search *search, const char *real)
{
	for (size_t size = strlen(real); size; size--)
		if ((!real[size] || real[size] == '/' || size == 1) &&
		    index_find(&search->real_paths, real, size, NULL))
			return true;
	return false;
}

static bool claim(struct site_search *search, const char *path)
{
	AUTO(free) char *real = realpath(path, NULL);

	return real && !is_scanned(search, real) && index_add_text(&search->real_paths, real, NULL);
}

void site_search_init(struct site_search *search, const struct root_list *given)
{
	*search = (struct site_search){ 0 };
	vec_each(root, &given->roots)
		claim(search, root->path);
}

struct finder {
	struct site_search *search;
	unsigned argument;
	struct root_list *ret;
};

/* No folder on the way has a name that Python cannot import, or is where a build leaves its files.
 */
static bool is_importable(const char *path)
{
	return path + strcspn(path, ".- ") >= base_name(path) && !path_has_folder(path, "build") &&
	       !starts_with(path + (*path == '/'), "build/");
}

/* Adds what matches @pattern below @folder, or with @parents the folders that hold it. Gives how
 * many match. */
static size_t add_matches(const struct finder *finder, const char *folder, const char *pattern,
			  bool parents)
{
	SCOPED(text_deinit) struct text whole = { 0 };
	glob_t found;

	for (const char *at = folder; *at; at++)
		text_printf(&whole, strchr(GLOB_LETTERS, *at) ? "\\%c" : "%c", *at);
	text_printf(&whole, "%s%s", ends_with(folder, "/") ? "" : "/", pattern);
	if (glob(whole.data, 0, NULL, &found))
		return 0;

	size_t count = found.gl_pathc;
	for (size_t i = 0; i < count; i++) {
		if (!is_importable(found.gl_pathv[i] +
				   MIN(strlen(folder), strlen(found.gl_pathv[i]))) &&
		    strstr(pattern, "*/*"))
			continue;
		if (parents)
			found.gl_pathv[i][path_folder_size(found.gl_pathv[i])] = '\0';
		if (!claim(finder->search, found.gl_pathv[i]))
			continue;

		struct root *root = root_list_add(finder->ret, found.gl_pathv[i], REACH_DIRECTORY);
		root->is_for_argument = true;
		root->argument = finder->argument;
	}
	globfree(&found);
	return count;
}

static void add_namespaces(const struct finder *finder, const char *folder)
{
	static const char *const patterns[] = { "*/*/__init__.py", "*/*/*/__init__.py", "*/*.so" };

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		add_matches(finder, folder, patterns[i], ends_with(patterns[i], ".py"));
}

/* A project's folder also holds data, old builds and other environments, which Python never
 * imports. */
static void add_importable(const struct finder *finder, const char *folder)
{
	if (add_matches(finder, folder, "*.dist-info", true))
		return;
	add_matches(finder, folder, "*/__init__.py", true);
	add_matches(finder, folder, "*.so", false);
	/* A namespace package has no __init__.py. */
	add_namespaces(finder, folder);
}

static void add_base_sites(const struct finder *finder, const struct layout_file *venv)
{
	static const char *const patterns[] = { "lib/python%s/site-packages",
						"lib64/python%s/site-packages",
						"local/lib/python%s/dist-packages",
						"lib/python%.1s/dist-packages" };
	AUTO(free) char *prefix = venv_base_prefix(venv);

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		add_matches(finder, prefix,
			    label_printf(patterns[i],
					 venv->python_version ? venv->python_version : "3*")
				    .text,
			    false);
}

/* The paths in an archive, an image or a saved report are not this machine's. */
static bool is_on_disk(const struct inventory *inventory, const char *path)
{
	struct stat status;

	vec_each(rootfs, &inventory->roots)
		if (starts_with(path, (*rootfs)->path))
			return false;
	return !stat(path, &status);
}

void site_search_continue(struct site_search *search, const struct inventory *inventory,
			  struct root_list *ret)
{
	while (search->layout_files_seen < inventory->layout_files.count) {
		const struct layout_file *file =
			inventory->layout_files.at[search->layout_files_seen++];
		const struct finder finder = { search, file->argument, ret };

		if (file->kind == LAYOUT_SOURCE || file->is_from_report ||
		    !is_on_disk(inventory, file->path))
			continue;
		if (file->includes_base && file->python_home)
			add_base_sites(&finder, file);
		if (!strstr(file->path, "-packages/") ||
		    strchr(strstr(file->path, "-packages/") + strlen("-packages/"), '/'))
			continue;
		vec_each(line, &file->values) {
			AUTO(free) char *folder = path_file_folder(file, *line);

			add_importable(&finder, folder);
		}
	}
	while (search->packages_seen < inventory->packages.count) {
		const struct package *package = inventory->packages.at[search->packages_seen++];
		const struct finder finder = { search, package->argument, ret };

		if (!package->source_folder || package->is_from_report ||
		    !is_on_disk(inventory, package->path))
			continue;
		add_matches(&finder, package->source_folder, "*/__init__.py", true);
		add_matches(&finder, package->source_folder, "*/*/__init__.py", true);
		add_matches(&finder, package->source_folder, "*.so", false);
	}
}

void site_search_deinit(struct site_search *search)
{
	index_deinit(&search->real_paths);
}
