#include "loader/search.h"

#include "base/path.h"

#define MAX_SEARCH_FOLDERS 4096

bool library_suits(const struct file *library, const struct file *user)
{
	return library != user &&
	       (library->problems.count || (library->linked && library->format == user->format &&
					    same_text(library->machine, user->machine)));
}

char *library_key(const char *name, const struct file *user)
{
	char *key = memory_string(name);

	for (char *at = key; user->format == FORMAT_PE && *at; at++)
		*at = (char)to_lower(*at);
	return key;
}

const char *searcher_folder_of(struct searcher *searcher, const char *path)
{
	AUTO(free) char *folder = path_folder(path);

	return file_system_folder(searcher->files, searcher->environment->space, folder);
}

static void add_own_path(struct searcher *searcher, const struct file *file, const char *path)
{
	AUTO(free) char *name = library_key(base_name(path), file);
	AUTO(free) char *key = memory_printf("%s%s", searcher_folder_of(searcher, path), name);

	*index_text_item(&searcher->own_paths, &searcher->own_files, key) = file;
}

static const struct file *find_in(struct searcher *searcher, const struct search_folder *folder,
				  const char *name)
{
	AUTO(free) char *key = memory_printf("%s%s", folder->path, name);
	size_t number;

	if (index_find_text(&searcher->own_paths, key, &number))
		return searcher->own_files.at[number];

	const struct file *file = file_system_find(searcher->files, folder->space, folder->path,
						   name, folder->lookup);
	vec_each(package, &searcher->environment->removed)
		if (file && file->owner == *package)
			return NULL;
	return file;
}

const struct file *searcher_file_at(struct searcher *searcher, const char *folder, const char *name)
{
	return find_in(searcher,
		       &(struct search_folder){ folder, .lookup = LOOK_ON_DISK,
						.space = searcher->environment->space },
		       name);
}

/* A saved report can be judged against this machine's own folders. */
static struct path_space outer_space(const struct environment *environment)
{
	struct path_space space = environment->space;

	space.is_on_disk = environment->system->is_live;
	return space;
}

static struct search_folder outer_folder(const struct searcher *searcher, const char *root,
					 const char *path, enum found_by source, enum lookup lookup)
{
	struct path_space space = outer_space(searcher->environment);
	AUTO(free) char *spelling = memory_printf("%s%s", root, path);

	return (struct search_folder){ file_system_absolute(searcher->files, space, spelling),
				       source, lookup, space };
}

/* A package file is for any machine, unless the user has named one. */
static bool has_system_folders(const struct environment *environment)
{
	return environment->system->kind == SYSTEM_ROOT &&
	       (environment->system->is_stated || environment->kind != ENVIRONMENT_PACKAGE);
}

/* NULL for a folder that depends on the working directory, or on $LIB or $PLATFORM. */
static char *expand_origin(const char *folder, const char *origin)
{
	const char *rest = folder;

	if (!skip_prefix(&rest, "$ORIGIN") && !skip_prefix(&rest, "${ORIGIN}"))
		return *folder == '/' && !strchr(folder, '$') ? memory_string(folder) : NULL;
	return strchr(rest, '$') || (*rest && *rest != '/') ?
		       NULL :
		       memory_printf("%s%s", origin, rest + (*rest == '/'));
}

static void add_search_path(struct searcher *searcher, const char *folders,
			    const struct loaded_file *owner, enum found_by source, folder_list *ret)
{
	const struct environment *environment = searcher->environment;
	struct path_space space =
		owner->file->place.is_supplier ? outer_space(environment) : environment->space;
	AUTO(free) char *copy = memory_string(folders ? folders : "");
	SCOPED(index_deinit) struct index seen = { 0 };

	for (char *rest = copy, *folder;
	     ret->count < MAX_SEARCH_FOLDERS && (folder = strsep(&rest, ":"));) {
		AUTO(free) char *spelling = expand_origin(folder, owner->folder);

		if (!spelling || !index_add_text(&seen, spelling, NULL))
			continue;
		if (*folder != '/') {
			*vec_push(ret) =
				(struct search_folder){ file_system_folder(searcher->files, space,
									   spelling),
							source, LOOK_ON_DISK, space };
			continue;
		}
		/* An absolute folder may be the environment's own. Any other is the system's. */
		if (!has_system_folders(environment) || *environment->system->root)
			*vec_push(ret) =
				(struct search_folder){ file_system_absolute(searcher->files, space,
									     spelling),
							source, LOOK_AMONG_KNOWN, space };
		if (has_system_folders(environment))
			*vec_push(ret) = outer_folder(searcher, environment->system->root, spelling,
						      source, LOOK_ON_DISK);
	}
}

/* Python's own RPATH comes last in the chain of every file that it loads. conda's leads to its lib.
 */
static void find_pythons_rpath(struct searcher *searcher)
{
	const struct environment *environment = searcher->environment;
	const char *home = environment->python_home;

	if (environment->is_conda) {
		AUTO(free) char *lib =
			memory_printf("%s%s", environment->path,
				      environment->platform.is_windows ? "Library/bin/" : "lib/");

		*vec_push(&searcher->of_python) =
			(struct search_folder){ file_system_folder(searcher->files,
								   environment->space, lib),
						FOUND_IN_RPATH, LOOK_ON_DISK, environment->space };
	}
	if (!home)
		return;

	const struct file *python = searcher_file_at(
		searcher, home,
		label_printf("python%.20s", environment->platform.python.text).text);
	if (python && !python->links.runpath)
		add_search_path(searcher, python->links.rpath,
				&(struct loaded_file){ python, home }, FOUND_IN_RPATH,
				&searcher->of_python);
}

void searcher_init(struct searcher *searcher, const struct environment *environment,
		   struct file_system *files)
{
	const struct system *system = environment->system;

	*searcher = (struct searcher){ environment, files };
	vec_each(item, &environment->files) {
		add_own_path(searcher, item->file, item->path);
		vec_each(alias, &item->aliases)
			add_own_path(searcher, item->file, *alias);
	}
	find_pythons_rpath(searcher);
	vec_each(folder, &system->library_path)
		if (**folder == '/' || !environment->space.rootfs)
			*vec_push(&searcher->of_variable) = outer_folder(
				searcher, "", *folder, FOUND_IN_LIBRARY_PATH, LOOK_ON_DISK);
	for (size_t i = 0; has_system_folders(environment) && i < system->folders.count; i++) {
		const char *folder = system->folders.at[i];
		bool needs_no_cache =
			system_folder_is_default(folder) && !environment->space.rootfs;

		*vec_push(&searcher->of_system) =
			outer_folder(searcher, system->root, folder, FOUND_IN_SYSTEM,
				     needs_no_cache ? LOOK_ON_DISK : LOOK_IN_LOADERS_CACHE);
	}
	for (size_t i = 0; environment->space.rootfs && i < searcher->of_system.count; i++)
		searcher->has_c_library |=
			find_in(searcher, &searcher->of_system.at[i], "libc.so.6") != NULL;
}

static void list_windows_folders(struct searcher *searcher, struct loaded_file *from)
{
	struct path_space space = searcher->environment->space;

	*vec_push(&from->search_path) =
		(struct search_folder){ from->root->folder, FOUND_BESIDE, LOOK_AMONG_KNOWN, space };
	if (from->folder != from->root->folder)
		*vec_push(&from->search_path) = (struct search_folder){ from->folder, FOUND_BESIDE,
									LOOK_AMONG_KNOWN, space };
	vec_each(folder, &searcher->of_python)
		*vec_push(&from->search_path) = *folder;
}

/* ld.so(8): the RPATH of the file and of those that loaded it, unless it has a RUNPATH;
 * LD_LIBRARY_PATH; its own RUNPATH; the system. */
static void list_folders(struct searcher *searcher, struct loaded_file *from)
{
	const char *runpath = from->file->links.runpath;
	folder_list *path = &from->search_path;

	for (const struct loaded_file *at = from; !runpath && at; at = at->loader)
		if (!at->file->links.runpath)
			add_search_path(searcher, at->file->links.rpath, at, FOUND_IN_RPATH, path);
	for (size_t i = 0;
	     !runpath && !from->root->file->links.is_program && i < searcher->of_python.count; i++)
		*vec_push(path) = searcher->of_python.at[i];
	vec_each(folder, &searcher->of_variable)
		*vec_push(path) = *folder;
	add_search_path(searcher, runpath, from, FOUND_IN_RUNPATH, path);
	vec_each(folder, &searcher->of_system)
		*vec_push(path) = *folder;
}

static struct found search_by_path(struct searcher *searcher, const struct loaded_file *from,
				   const char *need)
{
	SCOPED(vec_deinit) folder_list folders = { 0 };
	AUTO(free) char *folder = path_folder(need);

	add_search_path(searcher, folder, from, FOUND_BY_PATH, &folders);
	vec_each(candidate, &folders) {
		const struct file *file = find_in(searcher, candidate, base_name(need));

		if (file && library_suits(file, from->file))
			return (struct found){ file, candidate->path, FOUND_BY_PATH };
	}
	return (struct found){ 0 };
}

/* Python has loaded these before any package, so no package's own search path leads to them. */
static bool is_of_c_library(const char *need)
{
	return same_text(need, "libc.so.6") || same_text(need, "libm.so.6") ||
	       starts_with(need, "ld-linux");
}

struct found search_for(struct searcher *searcher, struct loaded_file *from, const char *need)
{
	AUTO(free) char *name = library_key(need, from->file);
	bool is_preloaded = is_of_c_library(need) && !from->root->file->links.is_program;

	if (strchr(need, '/'))
		return search_by_path(searcher, from, need);
	if (!from->search_path.count && from->file->format == FORMAT_PE)
		list_windows_folders(searcher, from);
	else if (!from->search_path.count)
		list_folders(searcher, from);
	vec_each(folder, &from->search_path) {
		bool is_own =
			folder->source == FOUND_IN_RPATH || folder->source == FOUND_IN_RUNPATH;
		const struct file *file =
			is_preloaded && is_own ? NULL : find_in(searcher, folder, name);

		if (file && library_suits(file, from->file))
			return (struct found){ file, folder->path, folder->source,
					       (size_t)(folder - from->search_path.at) + 1 };
	}
	return (struct found){ .tried = from->search_path.count };
}

static struct found search_outer_folder(struct searcher *searcher, const struct file *user,
					const char *path, const char *name, enum found_by source)
{
	struct search_folder folder = outer_folder(searcher, "", path, source, LOOK_ON_DISK);
	const struct file *file = find_in(searcher, &folder, name);

	return file && library_suits(file, user) ? (struct found){ file, folder.path, source } :
						   (struct found){ 0 };
}

struct found search_preload(struct searcher *searcher, struct loaded_file *from, const char *name)
{
	AUTO(free) char *folder = path_folder(name);

	return *folder ? search_outer_folder(searcher, from->file, folder, base_name(name),
					     FOUND_BY_PATH) :
			 search_for(searcher, from, name);
}

struct found search_toolkit(struct searcher *searcher, const struct file *user, const char *need)
{
	struct found found = { 0 };

	for (const char *const *lib = (const char *const[]){ "lib64", "lib", NULL };
	     *lib && !found.file; lib++) {
		AUTO(free) char *folder =
			memory_printf("%s/%s", searcher->environment->system->cuda_path, *lib);

		found = search_outer_folder(searcher, user, folder, need, FOUND_BY_PACKAGE);
	}
	return found;
}

/* The container toolkit mounts the host's libcuda into one of these. */
static bool is_hosts_folder(const char *folder)
{
	return (ends_with(folder, "-linux-gnu/") || ends_with(folder, "usr/lib64/")) &&
	       !strstr(folder, "local/lib/");
}

bool library_path_has_hosts_driver(const struct searcher *searcher)
{
	vec_each(folder, &searcher->of_variable)
		if (is_hosts_folder(folder->path))
			return true;
	return false;
}

struct found search_for_driver(struct searcher *searcher)
{
	size_t of_variable = searcher->of_variable.count;
	size_t count =
		of_variable + (searcher->environment->space.rootfs ? searcher->of_system.count : 0);

	for (size_t i = 0; i < count; i++) {
		const struct search_folder *folder =
			i < of_variable ? &searcher->of_variable.at[i] :
					  &searcher->of_system.at[i - of_variable];

		if (is_hosts_folder(folder->path))
			break;

		const struct file *file = find_in(searcher, folder, "libcuda.so.1");
		if (file && file->linked)
			return (struct found){ file, folder->path, folder->source };
	}
	return (struct found){ 0 };
}

void searcher_deinit(struct searcher *searcher)
{
	index_deinit(&searcher->own_paths);
	vec_deinit(&searcher->own_files);
	vec_deinit(&searcher->of_python);
	vec_deinit(&searcher->of_variable);
	vec_deinit(&searcher->of_system);
}
