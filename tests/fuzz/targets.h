/* One entry point for each parser, shared by libFuzzer and by the test that replays what it found.
 */
#pragma once

#include "base/reader.h"

struct fuzz_target {
	const char *name;
	void (*run)(struct reader input);
};

/* Ends with a NULL name. */
extern const struct fuzz_target fuzz_targets[];
