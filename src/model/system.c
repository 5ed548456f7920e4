#include "model/system.h"

const char *const system_kind_names[SYSTEM_KIND_COUNT] = { "unknown", "none", "root" };

struct system *system_new(void)
{
	struct system *system = memory_zeroed(1, sizeof(*system));

	system->root = "";
	return system;
}

/* An empty part means the working folder. */
void system_set_library_path(struct system *system, const char *variable)
{
	AUTO(free) char *folders = variable && *variable ? memory_string(variable) : NULL;

	system->library_path.count = 0;
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":;"));)
		*vec_push(&system->library_path) =
			arena_string(&system->arena, *folder ? folder : ".");
}

void system_set_preloads(struct system *system, const char *variable)
{
	AUTO(free) char *names = variable ? memory_string(variable) : NULL;

	system->preloads.count = 0;
	for (char *rest = names, *name; (name = strsep(&rest, ": "));)
		if (*name)
			*vec_push(&system->preloads) = arena_string(&system->arena, name);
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

/* Debian's loader has its folders for each processor in place of lib64. */
void system_add_default_folders(struct system *system)
{
	bool is_multiarch = false;

	vec_each(folder, &system->folders)
		is_multiarch |= ends_with(*folder, "/lib/x86_64-linux-gnu") ||
				ends_with(*folder, "/lib/aarch64-linux-gnu");
	for (size_t i = 0; i < COUNT_OF(default_folders); i++)
		if (name_index(system->folders.at, system->folders.count, default_folders[i]) < 0 &&
		    !(is_multiarch && ends_with(default_folders[i], "/lib64")))
			*vec_push(&system->folders) = default_folders[i];
}

void system_free(struct system *system)
{
	if (!system)
		return;
	vec_deinit(&system->folders);
	vec_deinit(&system->library_path);
	vec_deinit(&system->preloads);
	vec_deinit(&system->folder_links);
	arena_deinit(&system->arena);
	free(system);
}
