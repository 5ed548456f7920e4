/* What follows a program's last section. The sweep finds device code there only if it is not
 * packed. */
#pragma once

#include "host/host.h"

/* Fails if the payload could hide device code. Comes after the sweep. */
MUST_CHECK struct error *appended_check(const struct file *file, struct span payload);
