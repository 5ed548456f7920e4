/* Sorting a file's containers into shapes, and finding which of them count. */
#pragma once

#include "model/prediction.h"

void profile_init(struct profile *profile, const struct file *file);
void profile_deinit(struct profile *profile);
