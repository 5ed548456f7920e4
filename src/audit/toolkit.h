/* An architecture list against a toolkit, with no nvcc at hand. */
#pragma once

#include "model/prediction.h"
#include "target/arch_list.h"

/* What a toolkit can build for a GPU whose own target it lacks; `sm` is 0 if nothing. */
struct substitute {
	struct arch arch;
	bool by_jit;
};

/* Every target of a toolkit. */
void toolkit_entries(unsigned toolkit, arch_entries *ret);
bool toolkit_builds_all(const arch_entries *entries, unsigned toolkit);
struct substitute toolkit_substitute(const struct arch_entry *entry, unsigned toolkit);
/* The GPUs that a build with this list would serve. With a @toolkit, only what that builds counts.
 */
struct coverage arch_entries_coverage(const arch_entries *entries, unsigned toolkit);
