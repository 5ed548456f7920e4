/* Whether the driver would consider an image for a GPU: rules 2 to 6 of fatscan-rules(7). */
#pragma once

#include "model/inventory.h"

enum fit {
	FIT_NO,
	FIT_DOUBTFUL, /* the evidence is missing or points both ways */
	FIT_YES,
};

/* Stands for any GPU yet to come, in a major of its own. */
#define SM_LATER 990

/* @cuda is the driver's CUDA version. Kinds other than SASS and PTX never fit. */
enum fit image_fit(enum image_kind kind, struct arch arch, unsigned sm, unsigned cuda);
