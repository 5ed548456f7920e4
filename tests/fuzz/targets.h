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

/* Judging an input on every GPU takes many times as long as reading it. So the fuzzer judges only a
 * sample, by hash. */
extern unsigned fuzz_judges_one_in;
