#include "scan/result.h"

bool scan_result_is_empty(const struct scan_result *result)
{
	return !result->file && !result->packages.count && !result->alias.path && !result->image &&
	       !result->rootfs && !result->layout_file && !result->system;
}

const char *scan_result_path(const struct scan_result *result)
{
	return result->file	      ? result->file->path :
	       result->packages.count ? result->packages.at[0]->path :
	       result->layout_file    ? result->layout_file->path :
					result->alias.path;
}

uint64_t scan_result_size(const struct scan_result *result)
{
	const struct file *file = result->file;
	uint64_t size = sizeof(*result);

	if (file)
		size += sizeof(*file) + arena_size(&file->arena) +
			file->containers.capacity * sizeof(struct container);
	vec_each(package, &result->packages)
		size += sizeof(**package) + arena_size(&(*package)->arena) +
			(*package)->files.capacity * sizeof(struct listed_file);
	if (result->layout_file)
		size += sizeof(struct layout_file) + arena_size(&result->layout_file->arena);
	if (result->alias.path)
		size += strlen(result->alias.path) + strlen(result->alias.target);
	return size;
}

void scan_result_deinit(struct scan_result *result)
{
	file_free(result->file);
	vec_each(package, &result->packages)
		package_free(*package);
	vec_deinit(&result->packages);
	layout_file_free(result->layout_file);
	system_free(result->system);
	alias_deinit(&result->alias);
	oci_archive_free(result->image);
	rootfs_free(result->rootfs);
	*result = (struct scan_result){ 0 };
}
