/* What an image archive's manifests say: which images it holds, and each one's layers and
 * variables. */
#pragma once

#include "input/oci.h"

/* Sets `is_image`, `images` and `problems`. */
void manifests_read(struct oci_archive *archive, const char *platform, bool prefers_arm);
