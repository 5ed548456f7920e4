/* A GPU, a capability or a driver, in a text that is known to start with one. */
#pragma once

#include "target/mention.h"

#define CELL_ENDS ",;|\t"
/* Markdown's emphasis, quotes, and what stands between a label and its value. */
#define ORNAMENT " \t*_`\"'=:|"

struct mention *mentions_add(struct mentions *mentions, enum mention_kind kind,
			     enum text_form form);
bool mentions_have(const struct mentions *mentions, enum mention_kind kind);

/* Each tells whether it added a mention. @must_be_one: even a name that is unknown is a GPU's. */
bool mentions_read_gpu(struct mentions *mentions, enum text_form form, const char *value,
		       bool must_be_one);
bool mentions_read_capability(struct mentions *mentions, enum text_form form, const char *value);
/* "535.183.01", "R570", "is 550", "cuda12.2" or "JetPack 6". */
bool mentions_read_driver(struct mentions *mentions, enum text_form form, const char *value);

/* "2x ", "8 x " or "4*" before a name. */
unsigned mention_skip_count(const char **text);
/* " x2" after a name, or Slurm's ":4". */
unsigned mention_count_after(const char *text, size_t size);
/* Logs say "GPU 0: out of memory" too. A product's name has a brand or a model number. */
bool mention_looks_like_product(const char *name);
