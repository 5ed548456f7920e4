#include "loader/file_system.h"

#include "base/path.h"

/* ldconfig makes a link for each SONAME in the system's folders, and runs as a container starts. */
#define BY_SONAME "\n"

static void set_key(struct file_system *files, unsigned space, const char *first,
		    const char *second)
{
	files->key.size = 0;
	text_add(&files->key, &space, sizeof(space));
	text_add(&files->key, first, strlen(first));
	text_add(&files->key, second, strlen(second));
}

static const char **folder_slot(struct file_system *files, unsigned space, const char *spelling)
{
	set_key(files, space, spelling, "");
	return index_item(&files->spellings, &files->folders, files->key.data, files->key.size);
}

static char *resolve_folder(struct file_system *files, struct path_space space,
			    const char *spelling)
{
	if (space.rootfs && starts_with(spelling, space.rootfs->path))
		return rootfs_folder(space.rootfs, spelling + strlen(space.rootfs->path));
	if (files->disk && space.is_on_disk)
		return disk_folder(files->disk, space.number, spelling);
	return path_as_folder(spelling);
}

const char *file_system_folder(struct file_system *files, struct path_space space,
			       const char *spelling)
{
	const char **slot = folder_slot(files, space.number, spelling);

	if (!*slot) {
		AUTO(free) char *folder = resolve_folder(files, space, spelling);

		*slot = arena_string(&files->arena, folder);
	}
	return *slot;
}

char *file_system_path(struct file_system *files, struct path_space space, const char *path)
{
	AUTO(free) char *folder = path_folder(path);

	return memory_printf("%s%s", file_system_folder(files, space, folder), base_name(path));
}

const char *file_system_absolute(struct file_system *files, struct path_space space,
				 const char *path)
{
	AUTO(free) char *spelling =
		memory_printf("%s%s", space.rootfs ? space.rootfs->path : "", path);

	return file_system_folder(files, space, spelling);
}

static const struct file **file_slot(struct file_system *files, unsigned space, const char *folder,
				     const char *name)
{
	set_key(files, space, folder, name);
	return index_item(&files->paths, &files->files, files->key.data, files->key.size);
}

static void add_path(struct file_system *files, const struct file *file, const char *path)
{
	const struct path_space space = { file_space(file), file->rootfs,
					  !file->is_from_report && !file->place.archive_size };
	AUTO(free) char *spelling = path_folder(path);
	const char *folder = file_system_folder(files, space, spelling);

	*file_slot(files, space.number, folder, base_name(path)) = file;
	if (file->rootfs && file->links.soname) {
		AUTO(free) char *name = memory_printf(BY_SONAME "%s", file->links.soname);

		*file_slot(files, space.number, folder, name) = file;
	}
}

void file_system_init(struct file_system *files, const struct inventory *inventory,
		      struct disk *disk)
{
	*files = (struct file_system){ inventory, disk };
	vec_each(system, &inventory->systems)
		vec_each(link, &(*system)->folder_links)
			*folder_slot(files, (*system)->space, link->path) = link->target;
	vec_each(file, &inventory->files) {
		add_path(files, *file, (*file)->path);
		vec_each(alias, &(*file)->aliases)
			add_path(files, *file, *alias);
	}
}

static const struct file *find_known(struct file_system *files, unsigned space, const char *folder,
				     const char *name)
{
	size_t number;

	set_key(files, space, folder, name);
	return index_find(&files->paths, files->key.data, files->key.size, &number) ?
		       files->files.at[number] :
		       NULL;
}

const struct file *file_system_find(struct file_system *files, struct path_space space,
				    const char *folder, const char *name, enum lookup lookup)
{
	const struct file *file = find_known(files, space.number, folder, name);

	if (!file && space.rootfs && lookup == LOOK_IN_LOADERS_CACHE) {
		AUTO(free) char *soname = memory_printf(BY_SONAME "%s", name);

		return find_known(files, space.number, folder, soname);
	}
	if (file || !files->disk || !space.is_on_disk || lookup == LOOK_AMONG_KNOWN)
		return file;
	file = disk_read(files->disk, space.number, folder, name, lookup == LOOK_IN_LOADERS_CACHE);
	if (file)
		*file_slot(files, space.number, folder, name) = file;
	return file;
}

void file_system_deinit(struct file_system *files)
{
	index_deinit(&files->spellings);
	index_deinit(&files->paths);
	vec_deinit(&files->folders);
	vec_deinit(&files->files);
	text_deinit(&files->key);
	arena_deinit(&files->arena);
}
