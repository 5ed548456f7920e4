/* Which containers the runtime registers, which are link stubs, and which inputs belong to which
 * device link. */
#pragma once

#include "host/host.h"

/* Comes after inspection, since a stub is told by having no kernels. */
void origins_assign(struct file *file, const struct host *host);
/* In a static library, a device link and its inputs are different members. */
void origins_join_members(struct file *file);
