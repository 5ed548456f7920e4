#include "model/inventory.h"

struct system *inventory_system(const struct inventory *inventory, unsigned space)
{
	vec_each(system, &inventory->systems)
		if ((*system)->space == space)
			return *system;
	return NULL;
}

void alias_deinit(struct alias *alias)
{
	free(alias->path);
	free(alias->target);
	*alias = (struct alias){ 0 };
}

void inventory_deinit(struct inventory *inventory)
{
	vec_each(file, &inventory->files)
		file_free(*file);
	vec_each(package, &inventory->packages)
		package_free(*package);
	vec_each(rootfs, &inventory->roots)
		rootfs_free(*rootfs);
	vec_each(alias, &inventory->aliases)
		alias_deinit(alias);
	vec_each(file, &inventory->layout_files)
		layout_file_free(*file);
	vec_each(system, &inventory->systems)
		system_free(*system);
	vec_deinit(&inventory->layout_files);
	vec_deinit(&inventory->systems);
	vec_deinit(&inventory->arguments);
	vec_deinit(&inventory->files);
	vec_deinit(&inventory->packages);
	vec_deinit(&inventory->roots);
	vec_deinit(&inventory->aliases);
}
