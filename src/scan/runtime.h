/* Which CUDA runtime a file uses (rule 23), and whether it links a run-time compiler. */
#pragma once

#include "host/host.h"

/* @markers are the sweep's, if it ran. Comes after inspection, since toolkits are evidence. */
void runtime_identify(struct file *file, const struct linkage_info *linkage, unsigned markers,
		      bool swept);
