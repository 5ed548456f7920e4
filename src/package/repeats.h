/* Most files, containers and images of a record are like the one before. A compact record says only
 * what differs. */
#pragma once

#include "base/json.h"

void repeats_leave_out(json_t *files);
void repeats_restore(json_t *files);
