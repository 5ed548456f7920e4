/* A real driver's answer beside the prediction. */
#pragma once

#include "model/prediction.h"

/* Whether the driver would ever be handed this container as it stands. */
bool trial_is_meaningful(const struct container *container);
/* Sets `predicted` and `agreement`. A trial passes no gate, so it is compared with the container
 * alone. */
void trial_compare(struct trial *trial, const struct file *file, const struct container *container,
		   const struct target *target);
