#include "scan/assemble.h"

#include "base/index.h"

void inventory_add(struct inventory *inventory, struct scan_result *result)
{
	if (result->file) {
		file_release_bytes(result->file);
		*vec_push(&inventory->files) = TAKE(result->file);
	}
	vec_each(package, &result->packages) {
		(*package)->argument = result->place.argument;
		*vec_push(&inventory->packages) = *package;
	}
	result->packages.count = 0;
	if (result->layout_file) {
		result->layout_file->argument = result->place.argument;
		*vec_push(&inventory->layout_files) = TAKE(result->layout_file);
	}
	if (result->system) {
		result->system->space = place_space(result->place.argument, true);
		*vec_push(&inventory->systems) = TAKE(result->system);
	}
	if (result->rootfs) {
		result->rootfs->argument = result->place.argument;
		*vec_push(&inventory->roots) = TAKE(result->rootfs);
	}
	if (result->alias.path)
		*vec_push(&inventory->aliases) = result->alias;
	result->alias = (struct alias){ 0 };
	scan_result_deinit(result);
}

static void mark_shared_bytes(struct inventory *inventory)
{
	SCOPED(index_deinit) struct index originals = { 0 };

	vec_each(item, &inventory->files) {
		struct file *file = *item, *original = file->original ? file->original : file;

		if (file->containers.count)
			file->takes_no_room =
				!index_add(&originals, &original, sizeof(void *), NULL);
	}
}

void inventory_finish(struct inventory *inventory, unsigned jobs)
{
	SCOPED(vec_deinit) struct listings listings = { 0 };

	mark_shared_bytes(inventory);
	owners_join_records(inventory, &listings);
	aliases_resolve(inventory);
	owners_assign(inventory);
	sources_read(inventory, &listings, jobs);
	vec_each(listing, &listings)
		package_free(listing->record);
}
