#include "predict/drivers.h"

static bool passes(const struct target *target, const struct release *release, driver_test *test,
		   const void *context)
{
	struct target other = target_with_driver(target, release->cuda);

	return test(&other, context);
}

unsigned drivers_oldest(const struct target *target, driver_test *test, const void *context)
{
	const struct release *release = release_at_most(target->driver.cuda);

	while (release > release_table && passes(target, release - 1, test, context))
		release--;
	return release->cuda;
}

struct driver_range drivers_nearest(const struct target *target, bool may_go_back,
				    driver_test *test, const void *context)
{
	const struct release *own = release_at_most(target->driver.cuda);
	const struct release *newest = release_at_most(newest_driver_for(target->sm).cuda);

	/* The target's own CUDA version can pass too, in its branch's last release. */
	for (const struct release *first = own;
	     first <= newest && !target->driver.newer_than_tables; first++) {
		const struct release *last = first;

		if (!passes(target, first, test, context))
			continue;
		while (last < newest && passes(target, last + 1, test, context))
			last++;
		return (struct driver_range){ first->cuda,
					      last == release_newest() ? 0 : last->cuda,
					      first->cuda };
	}
	for (const struct release *last = MIN(own, newest) + 1;
	     may_go_back && last-- > release_table;) {
		struct target there = target_with_driver(target, last->cuda);

		if (test(&there, context))
			return (struct driver_range){ drivers_oldest(&there, test, context),
						      last->cuda, last->cuda };
	}
	return (struct driver_range){ 0 };
}
