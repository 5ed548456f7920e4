/*
 * What importing a package does to its binaries, by the package's own source. It follows imports
 * and plain calls from the package's top, and keeps what it finds as claims of the package.
 */
#pragma once

#include "model/layout_file.h"
#include "model/package.h"

/* Paths are as below site-packages. */
struct package_contents {
	VEC(struct python_source {
		const char *path;
		struct layout_file *file; /* its steps are read from the disk if it has none yet */
	}) sources;
	name_list binaries; /* those too that an installer's record lists, and that are gone */
};

void imports_follow(const struct package_contents *contents, struct package *package);
