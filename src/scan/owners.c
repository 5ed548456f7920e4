/* A file belongs to the wheel, conda or Debian package that holds it, or else to one that installed
 * it. */
#include "base/path.h"
#include "scan/assemble.h"

/* Things from two of the user's paths never belong together, though two reports may spell them
 * alike. */
static char *key_for(unsigned argument, const char *path, size_t size)
{
	return memory_printf("%u %.*s", argument, (int)size, path);
}

struct by_path {
	struct index keys;
	VEC(struct holder {
		struct package *package;
		struct file *file;
	}) holders;
};

static struct holder *holder_at(struct by_path *map, unsigned argument, const char *path)
{
	AUTO(free) char *key = key_for(argument, path, strlen(path));

	return index_text_item(&map->keys, &map->holders, key);
}

static const struct holder *find_holder(const struct by_path *map, unsigned argument,
					const char *path, size_t size)
{
	AUTO(free) char *key = key_for(argument, path, size);
	size_t number;

	return index_find_text(&map->keys, key, &number) ? &map->holders.at[number] : NULL;
}

static void by_path_deinit(struct by_path *map)
{
	index_deinit(&map->keys);
	vec_deinit(&map->holders);
}

static void map_archives(const struct inventory *inventory, struct by_path *ret)
{
	vec_each(package, &inventory->packages)
		if (!(*package)->is_installed)
			holder_at(ret, (*package)->argument, (*package)->path)->package = *package;
}

/* The innermost. */
static const struct package *archive_holding(const struct by_path *archives, unsigned argument,
					     const char *path)
{
	for (size_t size = strlen(path); archives->holders.count && size--;) {
		const struct holder *holder =
			path[size] == '!' ? find_holder(archives, argument, path, size) : NULL;

		if (holder)
			return holder->package;
	}
	return NULL;
}

/* In an image, dpkg lists files under /lib, which is a link to /usr/lib. */
static char *whole_path(const struct inventory *inventory, const struct package *record,
			const char *base, const char *listed)
{
	vec_each(rootfs, &inventory->roots) {
		if (record->format != PACKAGE_DEB || !same_text((*rootfs)->path, base))
			continue;

		AUTO(free) char *folder = path_folder(listed);
		AUTO(free) char *real = rootfs_folder(*rootfs, folder);
		return memory_printf("%s%s", real, base_name(listed));
	}
	return path_join(base, listed);
}

/* Only the paths of files that the scan kept are worth resolving. */
static void join_record(const struct inventory *inventory, const struct index *known_names,
			const struct package *record, struct package *whole)
{
	AUTO(free) char *base = installed_base(record);

	if (record->version || !whole->name) {
		whole->name = arena_string(&whole->arena, record->name);
		whole->version = arena_string(&whole->arena, record->version);
	}
	vec_each(claim, &record->claims)
		package_add_claim(whole, claim->kind, claim->text);
	vec_each(listed, &record->files) {
		if (!index_find_text(known_names, base_name(*listed), NULL))
			continue;

		AUTO(free) char *path = whole_path(inventory, record, base, *listed);
		*vec_push(&whole->files) = arena_string(&whole->arena, path);
	}
}

void owners_join_records(struct inventory *inventory)
{
	SCOPED(by_path_deinit) struct by_path archives = { 0 };
	SCOPED(by_path_deinit) struct by_path joined = { 0 };
	SCOPED(index_deinit) struct index known_names = { 0 };
	size_t kept = 0;

	map_archives(inventory, &archives);
	vec_each(file, &inventory->files)
		index_add_text(&known_names, base_name((*file)->path), NULL);
	vec_each(alias, &inventory->aliases)
		index_add_text(&known_names, base_name(alias->path), NULL);
	vec_each(item, &inventory->packages) {
		if (!(*item)->is_installed || (*item)->is_from_report) {
			inventory->packages.at[kept++] = *item;
			continue;
		}

		AUTO(package_free) struct package *record = *item;
		/* A wheel's or a conda package's own records say nothing new. */
		if (archive_holding(&archives, record->argument, record->path))
			continue;

		AUTO(free) char *key = installed_key(record);
		struct holder *holder = holder_at(&joined, record->argument, key);
		if (!holder->package) {
			holder->package = inventory->packages.at[kept++] = package_new(key);
			holder->package->is_installed = true;
			holder->package->format = record->format;
			holder->package->argument = record->argument;
		}
		join_record(inventory, &known_names, record, holder->package);
	}
	inventory->packages.count = kept;
}

/* conda and dpkg install a Python package with its own record, and are then the ones to ask for
 * another. */
static void add_owner(struct file *file, const struct package *package, const char *listed_as)
{
	if (!file->owner ||
	    (file->owner->format == PACKAGE_WHEEL && package->format != PACKAGE_WHEEL))
		file->owner = package;
	else if (file->owner->format == package->format && same_text(listed_as, file->path) &&
		 !package_names_equal(file->owner->name, package->name))
		file->second_owner = package;
}

static void assign_listed(const struct inventory *inventory, const struct by_path *files,
			  bool by_own_path)
{
	vec_each(package, &inventory->packages) {
		vec_each(listed, &(*package)->files) {
			const struct holder *holder =
				find_holder(files, (*package)->argument, *listed, strlen(*listed));

			if (!holder || !(*package)->name ||
			    same_text(holder->file->path, *listed) != by_own_path)
				continue;
			/* A development package owns only a link to the library. */
			if (by_own_path || !holder->file->owner)
				add_owner(holder->file, *package, *listed);
		}
	}
}

void owners_assign(struct inventory *inventory)
{
	SCOPED(by_path_deinit) struct by_path archives = { 0 };
	SCOPED(by_path_deinit) struct by_path files = { 0 };

	map_archives(inventory, &archives);
	vec_each(item, &inventory->files) {
		struct file *file = *item;

		file->owner = archive_holding(&archives, file->place.argument, file->path);
		if (file->owner || archives.holders.count == inventory->packages.count)
			continue;
		holder_at(&files, file->place.argument, file->path)->file = file;
		vec_each(alias, &file->aliases)
			holder_at(&files, file->place.argument, *alias)->file = file;
	}
	assign_listed(inventory, &files, true);
	assign_listed(inventory, &files, false);
}
