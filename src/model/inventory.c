#include "model/inventory.h"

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
	vec_deinit(&inventory->files);
	vec_deinit(&inventory->packages);
	vec_deinit(&inventory->roots);
	vec_deinit(&inventory->aliases);
}
