#include "scan/assemble.h"

void inventory_add(struct inventory *inventory, struct scan_result *result)
{
	if (result->file) {
		source_free(TAKE(result->file->source));
		*vec_push(&inventory->files) = TAKE(result->file);
	}
	vec_each(package, &result->packages) {
		(*package)->argument = result->place.argument;
		*vec_push(&inventory->packages) = *package;
	}
	result->packages.count = 0;
	if (result->rootfs) {
		result->rootfs->argument = result->place.argument;
		*vec_push(&inventory->roots) = TAKE(result->rootfs);
	}
	if (result->alias.path)
		*vec_push(&inventory->aliases) = result->alias;
	result->alias = (struct alias){ 0 };
	scan_result_deinit(result);
}

void inventory_finish(struct inventory *inventory)
{
	owners_join_records(inventory);
	environments_assign(inventory);
	owners_assign(inventory);
}
