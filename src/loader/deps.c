#include "loader/deps.h"

#include "base/path.h"
#include "loader/import.h"

/* A program's $ORIGIN follows links, being /proc/self/exe; a library's is where it was found. */
static const struct file *read_root(struct disk *disk, const char *path)
{
	AUTO(free) char *folder = path_folder(path);
	struct file *file = (struct file *)disk_read(disk, 0, folder, base_name(path), false);
	AUTO(free) char *real = file && file->links.is_program ? realpath(path, NULL) : NULL;
	struct stat status;

	if (!file || file->problems.count || !file->linked)
		return NULL;
	if (real && !lstat(path, &status) && S_ISLNK(status.st_mode))
		file->path = arena_string(&file->arena, real);
	file->place.reach = REACH_NAMED;
	return file;
}

static void add_libraries(const struct link_graph *graph, struct index *seen,
			  struct root_list *roots, struct deps_summary *summary)
{
	vec_each(loaded, &graph->loaded) {
		vec_each(link, &(*loaded)->links) {
			const struct nvidia_library *library =
				library_name_parse(link->need).library;
			const char *path = link->supplier ? link->supplier->file->path : link->need;

			if (link->is_opened_later || !index_add_text(seen, path, NULL))
				continue;
			if (link->supplier)
				root_list_add(roots, path, REACH_LOADED);
			else if (library && library->role == ROLE_DRIVER)
				summary->driver_library = arena_string(&roots->arena, link->need);
			else
				root_list_add(roots, path, REACH_LOADED)->problem = arena_printf(
					&roots->arena,
					"not found, though %s needs it; LD_LIBRARY_PATH can say where it is",
					(*loaded)->file->path);
		}
	}
}

struct error *deps_add(struct root_list *roots, const char *system_root, const char *library_path,
		       struct deps_summary *ret)
{
	SCOPED(inventory_deinit) struct inventory inventory = { 0 };
	SCOPED(disk_deinit) struct disk disk = { &inventory, &(struct scan_options){ .jobs = 1 } };
	SCOPED(index_deinit) struct index seen = { 0 };
	struct system *system = *vec_push(&inventory.systems) = system_new();

	*ret = (struct deps_summary){ 0 };
	system->is_live = system->is_stated = true;
	system_set_library_path(system, library_path);
	TRY(disk_read_system(&disk, system_root, system));

	SCOPED(file_system_deinit) struct file_system files;
	file_system_init(&files, &inventory, &disk);
	for (size_t i = 0, count = roots->roots.count; i < count; i++) {
		const struct file *file = read_root(&disk, roots->roots.at[i].path);
		struct environment_file only = { file, file ? file->path : NULL };
		struct environment alone = { .path = "",
					     .space.is_on_disk = true,
					     .system = system,
					     .files = { &only, 1 } };
		SCOPED(link_graph_deinit) struct link_graph graph = { 0 };

		if (!file)
			continue;
		ret->programs++;
		link_graph_init(&graph, &alone, &files, true);
		add_libraries(&graph, &seen, roots, ret);
	}
	return NULL;
}
