#include "scan/home.h"

#include "base/path.h"

static void set_key(struct homes *homes, unsigned number, const char *path, size_t size)
{
	homes->key.size = 0;
	text_add(&homes->key, &number, sizeof(number));
	text_add(&homes->key, path, size);
}

static void mark(struct homes *homes, unsigned space, const char *path, size_t size,
		 enum home_kind kind)
{
	set_key(homes, space, path, size);

	enum home_kind *marked =
		index_item(&homes->marked, &homes->kinds, homes->key.data, homes->key.size);
	*marked = MAX(*marked, kind);
}

static enum home_kind marked_as(struct homes *homes, unsigned space, const char *path, size_t size)
{
	size_t number;

	set_key(homes, space, path, size);
	return index_find(&homes->marked, homes->key.data, homes->key.size, &number) ?
		       homes->kinds.at[number] :
		       HOME_FOLDER;
}

/* Where the last folder of the first @size bytes starts. */
static size_t parent_size(const char *path, size_t size)
{
	size -= size > 0;
	while (size && path[size - 1] != '/' && path[size - 1] != '!')
		size--;
	return size;
}

/* Whether the first @size bytes end in a folder whose name starts with @name. A slash ends a name.
 */
static bool ends_in(const char *path, size_t size, const char *name)
{
	size_t start = parent_size(path, size);

	return size - start >= strlen(name) && !strncasecmp(path + start, name, strlen(name));
}

static bool is_site_by_name(const char *path, size_t size)
{
	return ends_in(path, size, "site-packages/") || ends_in(path, size, "dist-packages/");
}

/* PREFIX/lib/python3.12/site-packages/, or PREFIX/Lib/site-packages/ on Windows. */
static bool find_prefix(const char *site, size_t size, size_t *ret_size)
{
	size = parent_size(site, size);
	if (ends_in(site, size, "python") || ends_in(site, size, "pypy"))
		size = parent_size(site, size);
	*ret_size = parent_size(site, size);
	return ends_in(site, size, "lib/") || ends_in(site, size, "lib64/");
}

struct label site_python_version(const char *site)
{
	const char *name = site + parent_size(site, parent_size(site, strlen(site)));
	unsigned major, minor;

	if (!skip_prefix(&name, "python") || !skip_number(&name, &major) ||
	    !skip_prefix(&name, ".") || !skip_number(&name, &minor))
		return (struct label){ 0 };
	return label_printf("%u.%u", major, minor);
}

/* How much of the path names a site folder that is known by its name; or 0. */
static size_t named_site_size(const char *path)
{
	for (const char *at = path; (at = strstr(at, "-packages/")); at++) {
		size_t size = (size_t)(at - path) + strlen("-packages/");

		if (is_site_by_name(path, size))
			return size;
	}
	return 0;
}

static void mark_site_on(struct homes *homes, unsigned space, const char *path)
{
	size_t size = named_site_size(path), prefix_size;

	if (!size)
		return;
	mark(homes, space, path, size, HOME_SITE);
	if (find_prefix(path, size, &prefix_size))
		mark(homes, space, path, prefix_size, HOME_PREFIX);
}

static void mark_package(struct homes *homes, const struct package *package)
{
	unsigned space = place_space(package->argument, package->is_from_report);
	const char *path = package->path;
	size_t folder_size = (size_t)(base_name(path) - path);

	if (!package->is_installed) {
		AUTO(free) char *inside = memory_printf("%s!", path);

		mark(homes, space, inside, strlen(inside), HOME_ARCHIVE);
	} else if (package->format == PACKAGE_CONDA) {
		mark(homes, space, path, parent_size(path, folder_size), HOME_PREFIX);

		AUTO(free) char *cache =
			memory_printf("%.*spkgs/", (int)parent_size(path, folder_size), path);
		mark(homes, space, cache, strlen(cache), HOME_CACHE);
	} else if (named_site_size(path)) {
		/* Packages vendor others, records and all; those make no site folder of their own.
		 */
		mark_site_on(homes, space, path);
	} else if (package->format == PACKAGE_WHEEL) {
		mark(homes, space, path, folder_size, HOME_SITE);
	}
}

void homes_init(struct homes *homes, const struct inventory *inventory)
{
	*homes = (struct homes){ inventory };
	vec_each(file, &inventory->files)
		if (!(*file)->place.is_supplier)
			mark_site_on(homes, file_space(*file), (*file)->path);
	vec_each(alias, &inventory->aliases)
		mark_site_on(homes, 0, alias->path);
	vec_each(package, &inventory->packages)
		mark_package(homes, *package);
	vec_each(item, &inventory->layout_files) {
		const struct layout_file *file = *item;
		unsigned space = place_space(file->argument, file->is_from_report);

		mark_site_on(homes, space, file->path);
		if (file->kind == LAYOUT_VENV || file->kind == LAYOUT_PACKAGE_CACHE)
			mark(homes, space, file->path, (size_t)(base_name(file->path) - file->path),
			     file->kind == LAYOUT_VENV ? HOME_PREFIX : HOME_CACHE);
	}
}

const struct rootfs *homes_rootfs(struct homes *homes, const char *path, unsigned argument)
{
	vec_each(rootfs, &homes->inventory->roots)
		if ((*rootfs)->argument == argument && starts_with(path, (*rootfs)->path))
			return *rootfs;
	return NULL;
}

/* uv keeps unpacked wheels in archive-v0, and pip renames what it cannot remove to ~name. */
static bool is_cache(enum home_kind marked, struct home outer, const char *path, size_t size)
{
	return marked == HOME_CACHE || ends_in(path, size, "archive-v0/") ||
	       (outer.kind == HOME_SITE && outer.size == parent_size(path, size) &&
		path[outer.size] == '~');
}

static struct home outermost_home(const char *path, struct place place, const struct rootfs *rootfs)
{
	size_t size = (size_t)(base_name(path) - path);

	if (rootfs)
		return (struct home){ HOME_ROOT, strlen(rootfs->path), strlen(rootfs->path) };
	if (place.root_size < size)
		size = place.root_size + (path[place.root_size] == '/');
	return (struct home){ HOME_FOLDER, size, size };
}

static struct home site_home(struct homes *homes, unsigned space, const char *path, size_t size)
{
	size_t prefix_size;
	bool has_prefix = is_site_by_name(path, size) && find_prefix(path, size, &prefix_size) &&
			  marked_as(homes, space, path, prefix_size) == HOME_PREFIX;

	return (struct home){ HOME_SITE, size, has_prefix ? prefix_size : size };
}

/* An image's own /usr holds its system, and not only what one Python loads. */
static bool is_systems_prefix(const struct rootfs *rootfs, const char *path, size_t size)
{
	size_t root_size = rootfs ? strlen(rootfs->path) : 0;

	return rootfs &&
	       (size == root_size ||
		(size == root_size + strlen("usr/") && starts_with(path + root_size, "usr/")) ||
		(size == root_size + strlen("usr/local/") &&
		 starts_with(path + root_size, "usr/local/")));
}

struct home home_of(struct homes *homes, const char *path, struct place place, bool is_from_report)
{
	const struct rootfs *rootfs = homes_rootfs(homes, path, place.argument);
	unsigned space = place_space(place.argument, is_from_report);
	struct home home = outermost_home(path, place, rootfs);
	bool is_in_package = false;

	for (size_t size = rootfs ? home.size : 0, end = (size_t)(base_name(path) - path);
	     size <= end; size++) {
		if (size && path[size - 1] != '/' && path[size - 1] != '!')
			continue;

		enum home_kind marked = marked_as(homes, space, path, size);
		bool is_archive =
			marked == HOME_ARCHIVE || (size && size == place.archive_size &&
						   !(rootfs && size == strlen(rootfs->path)));

		/* Whoever names a cache asks about what is in it. */
		if (size > place.root_size + 1 && is_cache(marked, home, path, size))
			return (struct home){ HOME_CACHE, size, size };
		is_in_package |= marked == HOME_ARCHIVE;
		if (marked == HOME_SITE && !is_in_package)
			home = site_home(homes, space, path, size);
		else if (marked == HOME_PREFIX && !is_in_package &&
			 !is_systems_prefix(rootfs, path, size))
			home = (struct home){ HOME_PREFIX, size, size };
		else if (is_archive)
			home = (struct home){ HOME_ARCHIVE, size, size };
	}
	return home;
}

struct home home_of_record(struct homes *homes, const char *path, unsigned argument,
			   bool is_from_report)
{
	const name_list *given = &homes->inventory->arguments;
	size_t root_size = argument < given->count && !is_from_report &&
					   starts_with(path, given->at[argument]) ?
				   strlen(given->at[argument]) :
				   0;

	return home_of(homes, path, (struct place){ .root_size = root_size, .argument = argument },
		       is_from_report);
}

void homes_deinit(struct homes *homes)
{
	index_deinit(&homes->marked);
	vec_deinit(&homes->kinds);
	text_deinit(&homes->key);
}
