#include "model/system.h"

const char *const system_kind_names[SYSTEM_KIND_COUNT] = { "unknown", "none", "root" };

struct system *system_new(void)
{
	struct system *system = memory_zeroed(1, sizeof(*system));

	system->root = "";
	return system;
}

void system_set_library_path(struct system *system, const char *variable)
{
	AUTO(free) char *folders = memory_string(variable ? variable : "");

	system->library_path.count = 0;
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":;"));)
		if (*folder)
			*vec_push(&system->library_path) = arena_string(&system->arena, folder);
}

static const char *const default_folders[] = {
	"/lib/x86_64-linux-gnu",
	"/usr/lib/x86_64-linux-gnu",
	"/lib/aarch64-linux-gnu",
	"/usr/lib/aarch64-linux-gnu",
	"/lib64",
	"/usr/lib64",
	"/lib",
	"/usr/lib",
};

bool system_folder_is_default(const char *folder)
{
	return name_index(default_folders, COUNT_OF(default_folders), folder) >= 0;
}

void system_add_default_folders(struct system *system)
{
	for (size_t i = 0; i < COUNT_OF(default_folders); i++)
		if (name_index(system->folders.at, system->folders.count, default_folders[i]) < 0)
			*vec_push(&system->folders) = default_folders[i];
}

void system_free(struct system *system)
{
	if (!system)
		return;
	vec_deinit(&system->folders);
	vec_deinit(&system->library_path);
	vec_deinit(&system->folder_links);
	arena_deinit(&system->arena);
	free(system);
}
