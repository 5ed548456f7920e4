/* Whether the driver would consider an image for a GPU: rules 2 to 6 of fatscan-rules(7). */
#pragma once

#include "model/prediction.h"

enum fit {
	FIT_NO,
	FIT_DOUBTFUL, /* the evidence is missing or points both ways */
	FIT_YES,
};

/* @cuda is the driver's CUDA version. Kinds other than SASS and PTX never fit. */
enum fit image_fit(enum image_kind kind, struct arch arch, unsigned sm, unsigned cuda);
/* Why the driver does not consider the image; MISS_NONE if it does. */
enum miss image_miss(const struct image *image, const struct target *target);
