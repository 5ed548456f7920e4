/* libFuzzer's entry point. FUZZ_TARGET names the parser. */
#include "base/text.h"
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzz_target *target;

	for (const struct fuzz_target *known = fuzz_targets; !target; known++) {
		if (!known->name)
			abort();
		if (same_text(known->name, getenv("FUZZ_TARGET")))
			target = known;
	}
	fuzz_judges_one_in = 128;
	target->run(reader_of(data, size));
	return 0;
}
