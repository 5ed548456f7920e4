/* What changed between two sets of files. */
#pragma once

#include "predict/tally.h"

/* Sets of GPUs. */
struct shift {
	uint64_t lost, gained;
	uint64_t partly_lost; /* containers that loaded now do not */
	uint64_t needs_newer_driver; /* than before, and than the file's floor: as JIT of newer PTX
					does */
	uint64_t demoted, promoted; /* between SASS and JIT */
	uint64_t unknown; /* it was served, and now we cannot tell */
	bool floor_rose;
};

struct change {
	const struct unit *before, *after; /* one is NULL for a file that was added or removed */
	struct shift shift;
};

struct diff {
	struct change whole;
	VEC(struct change) files;
	bool has_problems;
};

struct shift shift_between(const struct coverage *before, const struct coverage *after);
/* Both tallies keep their units, and are borrowed. */
void diff_init(struct diff *diff, const struct tally *before, const struct tally *after);
/* With @strict, a demotion to JIT and a removed file are losses too. */
bool diff_lost_support(const struct diff *diff, bool strict);
/* Whether something could not be read, or some GPU's verdict is unknown. */
bool diff_is_undecided(const struct diff *diff);
void diff_deinit(struct diff *diff);
