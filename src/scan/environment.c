/*
 * Links are judged within one environment: a package archive, an image, a Python or conda prefix,
 * or else the folder that was given. Environments share files through hard links, and a file that
 * is scanned once then belongs to each.
 */
#include "base/path.h"
#include "scan/assemble.h"

#define MAX_ALIAS_DEPTH 40

struct sorter {
	struct inventory *inventory;
	struct index prefixes; /* each ends in its separator */
	struct index environments;
};

static bool cut_ending(char *folder, const char *ending)
{
	size_t size = strlen(folder) - MIN(strlen(ending), strlen(folder));

	if (base_name(folder) != folder + size || strcasecmp(folder + size, ending) != 0)
		return false;
	folder[size] = '\0';
	return true;
}

/* PREFIX/lib/python3.12/site-packages/, or PREFIX/Lib/site-packages/ on Windows. */
static void add_prefix(struct sorter *sorter, const char *folder)
{
	AUTO(free) char *prefix = memory_string(folder);

	if (cut_ending(prefix, "site-packages/") || cut_ending(prefix, "dist-packages/")) {
		if (starts_with(base_name(prefix), "python") ||
		    starts_with(base_name(prefix), "pypy"))
			prefix[base_name(prefix) - prefix] = '\0';
		if (cut_ending(prefix, "lib/") || cut_ending(prefix, "lib64/"))
			folder = prefix;
	}
	index_add_text(&sorter->prefixes, folder, NULL);
}

static void add_prefix_on(struct sorter *sorter, const char *path)
{
	const char *found = strstr(path, "site-packages/");

	if (!found)
		found = strstr(path, "dist-packages/");
	if (!found)
		return;

	AUTO(free) char *folder =
		memory_printf("%.*s", (int)(found - path + strlen("site-packages/")), path);
	add_prefix(sorter, folder);
}

static void find_prefixes(struct sorter *sorter)
{
	vec_each(file, &sorter->inventory->files)
		add_prefix_on(sorter, (*file)->path);
	vec_each(alias, &sorter->inventory->aliases)
		add_prefix_on(sorter, alias->path);
	vec_each(package, &sorter->inventory->packages) {
		/* Packages vendor others, records and all; those are no environments of their own.
		 */
		if (!(*package)->is_installed || (*package)->format == PACKAGE_DEB ||
		    path_has_folder((*package)->path, "site-packages") ||
		    path_has_folder((*package)->path, "dist-packages"))
			continue;

		AUTO(free) char *base = path_folder((*package)->path);
		if ((*package)->format == PACKAGE_CONDA)
			cut_ending(base, "conda-meta/");
		index_add_text(&sorter->prefixes, base, NULL);
	}
}

static const struct rootfs *rootfs_of(const struct inventory *inventory, const char *path,
				      unsigned argument)
{
	vec_each(rootfs, &inventory->roots)
		if ((*rootfs)->argument == argument && starts_with(path, (*rootfs)->path))
			return *rootfs;
	return NULL;
}

/* How much of @path names its environment. */
static size_t environment_size(const struct sorter *sorter, const char *path, struct place place,
			       const struct rootfs *rootfs)
{
	const char *archive_end = place.reach == REACH_PACKAGE ? strrchr(path, '!') : NULL;
	size_t least = archive_end ? (size_t)(archive_end + 1 - path) : 0;

	if (rootfs && least <= strlen(rootfs->path))
		return strlen(rootfs->path);
	for (size_t size = (size_t)(base_name(path) - path) + 1; size-- > least;)
		if ((size == least || path[size - 1] == '/') &&
		    index_find(&sorter->prefixes, path, size, NULL))
			return size;
	if (archive_end)
		return least;
	return place.reach == REACH_DIRECTORY ? place.root_size + (path[place.root_size] == '/') :
						(size_t)(base_name(path) - path);
}

/* Two reports may tell of two machines' folders of one name. */
static unsigned environment_of(struct sorter *sorter, const char *path, struct place place,
			       bool is_from_report)
{
	size_t size = environment_size(sorter, path, place,
				       rootfs_of(sorter->inventory, path, place.argument)),
	       number;
	AUTO(free) char *key = memory_printf("%u %d %.*s", is_from_report ? place.argument + 1 : 0,
					     place.is_on_library_path, (int)size, path);

	index_add_text(&sorter->environments, key, &number);
	return (unsigned)number;
}

/* A path leads to a file, or to another alias. */
struct named {
	struct file *file;
	const struct alias *alias;
};

struct names {
	struct index paths;
	VEC(struct named) named;
	struct index copy_keys;
	VEC(struct file *) copies;
};

static struct file *file_behind(const struct names *names, const struct alias *alias)
{
	size_t number;

	for (int depth = 0;
	     depth < MAX_ALIAS_DEPTH && index_find_text(&names->paths, alias->target, &number);
	     depth++) {
		assert(number < names->named.count && names->named.at);
		if (names->named.at[number].file)
			return names->named.at[number].file;
		alias = names->named.at[number].alias;
	}
	return NULL;
}

static void resolve_alias(struct sorter *sorter, struct names *names, const struct alias *alias)
{
	struct file *file = file_behind(names, alias);

	if (!file || same_text(file->path, alias->path))
		return;

	unsigned environment = environment_of(sorter, alias->path, alias->place, false);
	/* A file that is named as well as loaded, or loaded by two programs, is still one file. */
	if (environment != file->environment && alias->place.reach == REACH_DIRECTORY) {
		const uintptr_t key[] = { (uintptr_t)file, environment };
		struct file **copy =
			index_item(&names->copy_keys, &names->copies, key, sizeof(key));

		if (!*copy) {
			*copy = file_copy(file, alias->path);
			(*copy)->place = alias->place;
			(*copy)->environment = environment;
			(*copy)->rootfs = NULL;
			*vec_push(&sorter->inventory->files) = *copy;
			return;
		}
		file = *copy;
	}
	*vec_push(&file->aliases) = arena_string(&file->arena, alias->path);
}

static void resolve_aliases(struct sorter *sorter)
{
	struct inventory *inventory = sorter->inventory;
	struct names names = { 0 };

	if (!inventory->aliases.count)
		return;
	vec_each(file, &inventory->files)
		if (!(*file)->place.is_on_library_path)
			index_text_item(&names.paths, &names.named, (*file)->path)->file = *file;
	vec_each(alias, &inventory->aliases)
		index_text_item(&names.paths, &names.named, alias->path)->alias = alias;
	vec_each(alias, &inventory->aliases)
		resolve_alias(sorter, &names, alias);
	vec_each(alias, &inventory->aliases)
		alias_deinit(alias);
	vec_deinit(&inventory->aliases);
	index_deinit(&names.paths);
	index_deinit(&names.copy_keys);
	vec_deinit(&names.named);
	vec_deinit(&names.copies);
}

void environments_assign(struct inventory *inventory)
{
	struct sorter sorter = { inventory };

	find_prefixes(&sorter);
	vec_each(item, &inventory->files) {
		struct file *file = *item;

		file->rootfs = rootfs_of(inventory, file->path, file->place.argument);
		file->environment =
			environment_of(&sorter, file->path, file->place, file->is_from_report);
	}
	resolve_aliases(&sorter);
	vec_each(package, &inventory->packages) {
		struct place place = { .reach = strchr((*package)->path, '!') ? REACH_PACKAGE :
										REACH_NAMED,
				       .argument = (*package)->argument };

		if ((*package)->is_installed)
			(*package)->environment = environment_of(&sorter, (*package)->path, place,
								 (*package)->is_from_report);
	}
	index_deinit(&sorter.prefixes);
	index_deinit(&sorter.environments);
}
