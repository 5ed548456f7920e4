/* Which package supplies one of NVIDIA's libraries, and which requirements ask for it. */
#pragma once

#include "cuda/library.h"
#include "model/package.h"
#include "model/requirement.h"

/* Whether a package of this name supplies the library, in any CUDA major. */
bool supplier_is_named(const struct nvidia_library *library, const char *package_name);
/* Whether it supplies any of them. */
bool supplier_is_nvidias(const char *package_name);
/* NVIDIA's compilers and other parts are named as its libraries are. */
bool name_is_of_toolkit(const char *package_name);
/* Whether the requirement installs what supplies @need: directly, or as an extra of cuda-toolkit.
 */
bool requirement_supplies(const struct requirement *requirement, const struct library_name *need);
/* An installed conda package that only constrains CUDA, and does not depend on it, as UCX does. It
 * may be NULL. */
bool package_does_without_cuda(const struct package *package);
bool package_pins(const struct package *package, const char *name);
/* Whether installing @package, without any extra, may bring one of that name along. */
bool package_requires(const struct package *package, const char *name,
		      const struct platform *platform);
/* The first of the package's requirements that supplies @need; NULL if none does. Without a
 * platform, one under any marker or extra will do. */
const char *package_requires_library(const struct package *package, const struct library_name *need,
				     const struct platform *platform);
