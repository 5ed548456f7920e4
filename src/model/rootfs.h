/* A root file system: a container image once its layers are merged, or an unpacked one. */
#pragma once

#include "base/index.h"
#include "model/system.h"

struct rootfs_layer {
	const char *name; /* its digest, or else its name in the archive */
	const char *created_by; /* the Dockerfile's line; may be NULL */
};

struct rootfs {
	const char *path; /* what its files' paths start with, the separator included */
	unsigned argument; /* as a file has it */
	const char *name; /* "app:1.0"; may be NULL */
	const char *platform; /* "linux/amd64"; may be NULL */
	bool has_other_platforms; /* in its index, of which the user named none */
	bool is_apptainers; /* so "--nv" starts it, and not NVIDIA's container runtime */
	name_list variables; /* "NAME=VALUE" */

	name_list loader_folders; /* those of ld.so.conf, in its order */
	VEC(struct rootfs_layer) layers;
	/* Both paths are within the root, without a leading slash, and the target is fully
	 * resolved. */
	VEC(struct folder_link) folder_links;
	uint64_t hidden_code_size; /* of files that a later layer deleted or replaced */
	struct arena arena;
};

struct rootfs *rootfs_new(const char *path);
void rootfs_free(struct rootfs *rootfs);
/* NULL if it is not set. */
const char *rootfs_variable(const struct rootfs *rootfs, const char *name);
/* What the paths of the files in @folder start with, once links are followed. The caller frees it.
 */
char *rootfs_folder(const struct rootfs *rootfs, const char *folder);
