/* Variants: builds of one thing for different CUDA releases or GPUs, of which a program picks one.
 */
#pragma once

#include "stack/stack.h"

/* Sorts the files that are not plain into sets. */
void variants_group(struct stack *stack, struct arena *arena);
bool file_has_variant_word(const struct file *file);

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
