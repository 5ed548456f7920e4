/* Variants: builds of one thing for different CUDA releases or GPUs, of which a program picks one.
 */
#pragma once

#include "stack/stack.h"

/* Lower is better. */
typedef int variant_rank(const struct stack_file *file, void *context);

/* The best of the variants stands for them all, by whatever measure. Of equals, the first. If one
 * could not be read, the best cannot be told, and that one stands for them. */
const struct stack_file *variants_best(const struct variant_set *set, variant_rank *rank,
				       void *context);

/* @path with '*' for a word like cu12 in its last part and the words after it; NULL if it has none.
 * The caller frees it. */
char *variant_key_of(const char *path);
/* What that word promises: an architecture, or a CUDA release. Both are 0 if it has none. */
struct variant_word {
	struct label text;
	struct arch arch;
	unsigned cuda;
};

struct variant_word variant_word_of(const struct stack_file *file);
