/* What a file's containers were built for, in the terms of an architecture list. */
#pragma once

#include "model/prediction.h"
#include "target/arch_list.h"

/* A device link also has the PTX that every one of its inputs has (rule 11). */
void contents_of_shape(const struct profile *profile, size_t shape, arch_entries *ret);
/* Of all the containers that count. */
void contents_of_file(const struct profile *profile, arch_entries *ret);

/* What each shape does on the architectures of lists, worked out as they are asked for. */
struct arch_loads {
	const struct profile *profile;
	struct index archs;
	VEC(struct load *) loads;
	struct arena arena;
};

enum outcome arch_loads_outcome(struct arch_loads *known, size_t shape, struct arch arch);
void arch_loads_deinit(struct arch_loads *known);
