#include "stack/libraries.h"

#include "base/path.h"

static char *key_of(unsigned environment, const struct file *file, const char *name)
{
	char *key = memory_printf("%u %s", environment, name);

	/* Windows does not tell letter case apart. */
	for (char *at = key; file->format == FORMAT_PE && *at; at++)
		*at = (char)to_lower(*at);
	return key;
}

static void add_name(struct libraries *libraries, const struct file *file, const char *name)
{
	AUTO(free) char *key = key_of(file->environment, file, name);
	file_list *files = index_text_item(&libraries->names, &libraries->files_of_name, key);

	if (!files->count || files->at[files->count - 1] != file)
		*vec_push(files) = file;
}

/* A stub is for linking: it has every name, and does nothing. */
static bool can_supply(const struct file *file)
{
	return (file->linked || file->problems.count) && !path_has_folder(file->path, "stubs");
}

static void note_preloads(struct libraries *libraries, const struct file *file)
{
	if (!file->links.rpath || file->links.runpath)
		return;
	vec_each(need, &file->links.needs) {
		AUTO(free) char *key = key_of(file->environment, file, *need);

		if (index_find_text(&libraries->names, key, NULL))
			index_add_text(&libraries->preloaded, key, NULL);
	}
}

void image_library_path(const struct stack *stack, folder_list *ret)
{
	const char *given = stack->options->variables.values[VARIABLE_LIBRARY_PATH];
	const char *value = given ? given : rootfs_variable(stack->rootfs, "LD_LIBRARY_PATH");
	AUTO(free) char *folders = memory_string(value ? value : "");

	for (char *rest = folders, *folder; (folder = strsep(&rest, ":;"));)
		if (*folder == '/')
			*vec_push(ret) = rootfs_folder(stack->rootfs, folder);
}

void folder_list_deinit(folder_list *folders)
{
	vec_each(folder, folders)
		free(*folder);
	vec_deinit(folders);
}

void libraries_init(struct libraries *libraries, const struct stack *stack,
		    const struct inventory *inventory)
{
	*libraries = (struct libraries){ stack };
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if (!can_supply(file))
			continue;
		add_name(libraries, file, base_name(file->path));
		if (file->links.soname)
			add_name(libraries, file, file->links.soname);
		vec_each(alias, &file->aliases)
			add_name(libraries, file, base_name(*alias));
	}
	if (stack->rootfs)
		image_library_path(stack, &libraries->path_folders);
	else
		vec_each(file, &inventory->files)
			if ((*file)->place.is_on_library_path && can_supply(*file))
				*vec_push(&libraries->on_library_path) = *file;
	if (libraries->path_folders.count || libraries->on_library_path.count)
		vec_each(file, &stack->files)
			note_preloads(libraries, (*file)->file);
}

/* The loader passes over a library for another processor. */
static bool suits(const struct file *library, const struct file *file)
{
	return library != file &&
	       (library->problems.count ||
		(library->format == file->format && same_text(library->machine, file->machine)));
}

void libraries_in_environment(const struct libraries *libraries, const struct file *file,
			      const char *name, file_list *ret)
{
	AUTO(free) char *key = key_of(file->environment, file, name);
	size_t number;

	if (!index_find_text(&libraries->names, key, &number))
		return;
	vec_each(library, &libraries->files_of_name.at[number])
		if (suits(*library, file))
			*vec_push(ret) = *library;
}

static bool is_folder_and_name(const char *path, const char *folder, const char *name)
{
	return starts_with(path, folder) && same_text(path + strlen(folder), name);
}

bool file_is_at(const struct file *file, const char *folder, const char *name)
{
	vec_each(alias, &file->aliases)
		if (is_folder_and_name(*alias, folder, name))
			return true;
	return is_folder_and_name(file->path, folder, name);
}

const struct file *libraries_on_path(const struct libraries *libraries, const struct file *file,
				     const char *name)
{
	SCOPED(vec_deinit) file_list in_image = { 0 };

	vec_each(library, &libraries->on_library_path)
		if (same_text(base_name((*library)->path), name) && suits(*library, file))
			return *library;
	if (libraries->path_folders.count)
		libraries_in_environment(libraries, file, name, &in_image);
	vec_each(folder, &libraries->path_folders)
		vec_each(library, &in_image)
			if (file_is_at(*library, *folder, name))
				return *library;
	return NULL;
}

/* RPATH comes before the variable and RUNPATH after it. And a library that is loaded already is not
 * looked for again, as when torch has brought in its own libcudart. */
bool libraries_path_comes_first(const struct libraries *libraries, const struct file *file,
				const char *name)
{
	AUTO(free) char *key = key_of(file->environment, file, name);

	return (file->links.runpath || !file->links.rpath) &&
	       !index_find_text(&libraries->preloaded, key, NULL);
}

void libraries_deinit(struct libraries *libraries)
{
	vec_each(files, &libraries->files_of_name)
		vec_deinit(files);
	vec_deinit(&libraries->files_of_name);
	vec_deinit(&libraries->on_library_path);
	folder_list_deinit(&libraries->path_folders);
	index_deinit(&libraries->names);
	index_deinit(&libraries->preloaded);
}
