#include "scan/result.h"

bool scan_result_is_empty(const struct scan_result *result)
{
	return !result->file && !result->packages.count && !result->alias.path && !result->image &&
	       !result->rootfs && !result->layout_file && !result->system;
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
