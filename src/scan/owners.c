/* A file belongs to the wheel, conda or Debian package that holds it, or else to one that installed
 * it. */
#include "base/path.h"
#include "input/content.h"
#include "scan/assemble.h"
#include "scan/digest.h"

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
		const struct listed_file *listed; /* as the file's owner has it */
		struct layout_file *source;
	}) holders;
};

static struct holder *holder_at(struct by_path *map, unsigned argument, const char *path)
{
	AUTO(free) char *key = key_for(argument, path, strlen(path));

	return index_text_item(&map->keys, &map->holders, key);
}

static struct holder *find_holder(const struct by_path *map, unsigned argument, const char *path,
				  size_t size)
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
static struct package *archive_holding(const struct by_path *archives, unsigned argument,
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

static const struct rootfs *rootfs_holding(const struct inventory *inventory,
					   const struct package *record)
{
	vec_each(rootfs, &inventory->roots)
		if ((*rootfs)->argument == record->argument &&
		    starts_with(record->path, (*rootfs)->path))
			return *rootfs;
	return NULL;
}

/* A RECORD may spell a path from the root. The part after the site folder then says where it is. */
static const char *relative_to(const char *base, const char *listed)
{
	AUTO(free) char *site = memory_printf("/%s", base_name(base));
	const char *found = *listed == '/' && *base ? strstr(listed, site) : NULL;

	return found ? found + strlen(site) : listed;
}

/* In an image, dpkg lists files under /lib, which is a link to /usr/lib. */
static char *whole_path(const struct rootfs *rootfs, const struct package *record, const char *base,
			const char *listed)
{
	if (!rootfs || (record->format != PACKAGE_DEB && *listed != '/')) {
		listed = relative_to(base, listed);
		return *listed == '/' ? memory_string(listed) : path_join(base, listed);
	}

	AUTO(free) char *folder = path_folder(listed);
	AUTO(free) char *real = rootfs_folder(rootfs, folder);
	return memory_printf("%s%s", real, base_name(listed));
}

/* Only the paths of files that the scan kept are worth resolving, and of libraries, which may be
 * gone. */
static void join_record(const struct inventory *inventory, const struct index *known_names,
			const struct package *record, struct package *whole)
{
	const struct rootfs *rootfs = rootfs_holding(inventory, record);
	AUTO(free) char *base = installed_base(record);

	if (record->version || (record->name && !whole->name)) {
		whole->name = arena_string(&whole->arena, record->name);
		whole->version = arena_string(&whole->arena, record->version);
	}
	if (record->build)
		whole->build = arena_string(&whole->arena, record->build);
	if (record->installer)
		whole->installer = arena_string(&whole->arena, record->installer);
	if (record->source_folder)
		whole->source_folder = arena_string(&whole->arena, record->source_folder);
	vec_each(claim, &record->claims)
		package_add_claim(whole, claim->kind, claim->text);
	vec_each(listed, &record->files) {
		if (!index_find_text(known_names, base_name(listed->path), NULL) &&
		    (record->format == PACKAGE_DEB || !content_name_is_library(listed->path)))
			continue;

		AUTO(free) char *path = whole_path(rootfs, record, base, listed->path);
		package_add_file(whole, (struct listed_file){ path, listed->size, listed->digest });
	}
}

void owners_join_records(struct inventory *inventory, struct listings *ret)
{
	SCOPED(by_path_deinit) struct by_path archives = { 0 };
	SCOPED(by_path_deinit) struct by_path joined = { 0 };
	SCOPED(index_deinit) struct index known_names = { 0 };
	size_t kept = 0;

	map_archives(inventory, &archives);
	vec_each(file, &inventory->files)
		index_add_text(&known_names, base_name((*file)->path), NULL);
	vec_each(file, &inventory->layout_files)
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
		if (record->files.count && record->format != PACKAGE_DEB)
			*vec_push(ret) = (struct listing){ holder->package, TAKE(record) };
	}
	inventory->packages.count = kept;
}

/* Above 0 if the bytes on disk are those of @a's record, below 0 if they are @b's. */
static int compare_with_disk(struct file *file, const struct listed_file *a,
			     const struct listed_file *b)
{
	if (a->size != b->size)
		return (a->size == file->size) - (b->size == file->size);
	if (!file->digest)
		file->digest = arena_string(&file->arena, file_digest(file).text);
	return same_text(a->digest, file->digest) - same_text(b->digest, file->digest);
}

/* A wheel's record outranks conda's and dpkg's only if pip wrote it: those install a Python package
 * with such a record too, and are then the ones to ask for another. */
static int claim_of(const struct package *package)
{
	if (package->format != PACKAGE_WHEEL)
		return 1;
	return package->installer && !package_is_only_a_shadow(package) ? 2 : 0;
}

static void add_owner(struct holder *holder, const struct package *package,
		      const struct listed_file *listed)
{
	struct file *file = holder->file;

	if (!file->owner || claim_of(package) > claim_of(file->owner)) {
		file->owner = package;
		holder->listed = listed;
		return;
	}
	if (file->owner->format != package->format || package_is_only_a_shadow(package) ||
	    !holder->listed || names_are_alike(file->owner->name, package->name) ||
	    (listed->digest && same_text(listed->digest, holder->listed->digest)))
		return;

	int order = compare_with_disk(file, listed, holder->listed);
	file->owner_is_in_doubt = !order;
	file->overwritten_owner = order > 0 ? file->owner : package;
	if (order > 0) {
		file->owner = package;
		holder->listed = listed;
	}
}

/* Names of its own come before the links that a development package owns. */
static void assign_listed(const struct inventory *inventory, const struct by_path *map,
			  bool by_own_path)
{
	vec_each(package, &inventory->packages) {
		vec_each(listed, &(*package)->files) {
			struct holder *holder = find_holder(map, (*package)->argument, listed->path,
							    strlen(listed->path));

			if (!holder || !(*package)->name)
				continue;
			if (holder->source &&
			    (!holder->package || claim_of(*package) > claim_of(holder->package)))
				holder->package = *package;
			if (holder->file &&
			    same_text(holder->file->path, listed->path) == by_own_path &&
			    (by_own_path || !holder->file->owner))
				add_owner(holder, *package, listed);
		}
	}
}

static void assign_sources(const struct inventory *inventory, const struct by_path *archives,
			   const struct by_path *map)
{
	vec_each(item, &inventory->layout_files) {
		struct layout_file *file = *item;
		const struct holder *holder =
			find_holder(map, file->argument, file->path, strlen(file->path));

		file->owner = archive_holding(archives, file->argument, file->path);
		if (!file->owner && holder && holder->source)
			file->owner = holder->package;
	}
}

static void keep_only_binaries(struct package *package, const struct by_path *map)
{
	size_t kept = 0;

	vec_each(listed, &package->files) {
		const struct holder *holder =
			find_holder(map, package->argument, listed->path, strlen(listed->path));

		if ((holder && holder->file) ||
		    (package->format != PACKAGE_DEB && content_name_is_library(listed->path)))
			package->files.at[kept++] = *listed;
	}
	package->files.count = kept;
}

void owners_assign(struct inventory *inventory)
{
	SCOPED(by_path_deinit) struct by_path archives = { 0 };
	SCOPED(by_path_deinit) struct by_path map = { 0 };

	map_archives(inventory, &archives);
	vec_each(item, &inventory->files) {
		struct file *file = *item;

		file->owner = archive_holding(&archives, file->place.argument, file->path);
		if (file->owner || archives.holders.count == inventory->packages.count)
			continue;
		holder_at(&map, file->place.argument, file->path)->file = file;
		vec_each(alias, &file->aliases)
			holder_at(&map, file->place.argument, *alias)->file = file;
	}
	vec_each(file, &inventory->layout_files)
		if ((*file)->kind == LAYOUT_SOURCE)
			holder_at(&map, (*file)->argument, (*file)->path)->source = *file;
	assign_listed(inventory, &map, true);
	assign_listed(inventory, &map, false);
	assign_sources(inventory, &archives, &map);
	vec_each(package, &inventory->packages)
		keep_only_binaries(*package, &map);
}
