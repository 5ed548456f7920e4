/* From what the user gave to the items that are scanned, one at a time and in a stable order. Not
 * thread-safe. */
#pragma once

#include "input/nest.h"

/* A path, "-" for standard input, or memory under a name. */
struct root {
	const char *path;
	enum reach reach; /* REACH_NAMED or REACH_LOADED */
	bool is_for_argument; /* an environment that the user gave leads here */
	unsigned argument;
	const void *data; /* NULL for a path */
	size_t size;
	const char *problem; /* why it cannot be read, if that is known already */
};

struct root_list {
	VEC(struct root) roots;
	const char *excluded_folder; /* is not walked: output is written there */
	bool stand_apart; /* what one root leads to is met again under the next */
	struct arena arena;
};

/* Copies the path. */
struct root *root_list_add(struct root_list *list, const char *path, enum reach reach);
void root_list_deinit(struct root_list *list);

struct input;

/* Borrows @roots. */
struct input *input_new(const struct root_list *roots, const struct nest_options *options,
			struct workers *workers);
bool input_next(struct input *input, struct item *ret);
/* How many files have been looked at so far, whatever they held. */
/* No more of the archive's members will be given. Any thread may ask this at any time. */
void input_abandon(struct input *input, struct outermost archive);
uint64_t input_examined(const struct input *input);
void input_free(struct input *input);
