/* Which drivers pass a test. Every floor, and every driver that is offered as a fix, is found here.
 */
#pragma once

#include "model/prediction.h"

/* CUDA versions of drivers; all 0 if there is none. */
struct driver_range {
	unsigned first;
	unsigned last; /* 0 if every later driver passes too */
	unsigned nearest; /* to the driver that the search started from */
};

typedef bool driver_test(const struct target *target, const void *context);

/* The oldest driver from which every one up to the target's own passes. That one is taken to pass.
 */
unsigned drivers_oldest(const struct target *target, driver_test *test, const void *context);
/* The nearest run of drivers that pass: newer ones, or with @may_go_back and none of those, older
 * ones. */
struct driver_range drivers_nearest(const struct target *target, bool may_go_back,
				    driver_test *test, const void *context);
