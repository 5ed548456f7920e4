/*
 * A walk that looks at its next files on every idle thread. Most of an environment is text, and
 * opening each file to learn that would otherwise keep one thread busy while the others wait.
 */
#pragma once

#include "base/workers.h"
#include "input/item.h"
#include "input/walk.h"

struct previewed {
	struct walk_entry entry;
	struct error *error;
	bool is_of_no_interest;
};

struct preview {
	struct walk walk;
	VEC(struct previewed) batch;
	size_t taken;
};

/* As walk_next(), but passes over the files that item_sort() drops, and counts them in @examined.
 */
struct walk_entry preview_next(struct preview *preview, struct place place, struct workers *workers,
			       uint64_t *examined, struct error **ret_error);
void preview_deinit(struct preview *preview);
