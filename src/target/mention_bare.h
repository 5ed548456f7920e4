/* GPUs and drivers that no label or heading announces, and that only their looks and place tell. */
#pragma once

#include "target/mention.h"

/* Reads the stretch [from, to) of the line. */
void mentions_read_unlabelled(struct mentions *mentions, const char *line, const char *from,
			      const char *to);
/* For a line that has given no driver so far. */
void mentions_read_bare_numbers(struct mentions *mentions, const char *line);
/* Whether a number with no label is more likely a driver's than a power limit or a batch size. */
bool mention_looks_like_driver(const char *number);
