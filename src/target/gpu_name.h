/* GPU names as people and nvidia-smi spell them. */
#pragma once

#include "base/error.h"
#include "cuda/gpu.h"

/*
 * Letter case, spacing, brand words, form factors, memory sizes and vGPU profiles do not matter. An
 * unknown or ambiguous name is an error that lists the near ones.
 */
MUST_CHECK struct error *gpu_from_name(const char *name, const struct gpu **ret);
/* The same, or NULL. */
const struct gpu *gpu_find(const char *name);

struct gpu_mention {
	size_t size; /* of the name in the text; 0 if no name starts there */
	const struct gpu *gpu; /* NULL if the name is ambiguous */
	bool has_brand; /* "NVIDIA", "RTX" or the like leads it */
};

/* The longest name at the start of running text. A model number alone, such as 3090, is none. */
struct gpu_mention gpu_at(const char *text);
/* For a name that nvidia-smi has cut short: a GPU of the only capability that it could have, or
 * NULL. */
const struct gpu *gpu_from_cut_name(const char *start);
/* A capability as "8.6", "86", "sm_86" or "compute_86". @ret is 0 if the text is not of that form.
 */
MUST_CHECK struct error *capability_from_text(const char *text, unsigned *ret);
/* Fails for a number that is no GPU's and cannot be a new one's. */
MUST_CHECK struct error *capability_check(unsigned sm);
