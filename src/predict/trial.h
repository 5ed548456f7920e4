/* A real driver's answer beside the prediction. */
#pragma once

#include "model/prediction.h"

/* Whether the driver would ever be handed this container as it stands. */
bool trial_is_meaningful(const struct container *container);

/*
 * For each container, how many a trial of it speaks for: 0 if it is not to be tried. Of like
 * embedded ones the smallest stands for all, unless @tries_all. The caller frees the array.
 */
size_t *trials_choose(const struct file *file, bool tries_all);
/* Sets `predicted` and `agreement`. A trial passes no gate, so it is compared with the container
 * alone. */
void trial_compare(struct trial *trial, const struct file *file, const struct container *container,
		   const struct target *target);
