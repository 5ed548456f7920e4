/* Pins as an installation: each one's record, laid out as an installer would. */
#pragma once

#include "package/catalog.h"
#include "package/pins.h"

/* A pin, and the record that speaks for its file; NULL if there is none. */
struct pinned {
	struct pin pin;
	const struct record *record;
	bool wants_file; /* it has no record, or only a compact one where a whole one is needed */
	bool was_asked_for;
};

typedef VEC(struct pinned) pinned_list;

/* Where more records come from. @find sets those that it can, of the entries that want their file.
 */
struct record_source {
	struct error *(*find)(void *context, const struct pins *pins, pinned_list *list);
	void *context;
};

/* With what an installer would add to a list that is not whole. @source.find may be NULL. The list
 * borrows from @pins and @catalog. */
MUST_CHECK struct error *pins_resolve(struct pins *pins, const struct catalog *catalog,
				      struct record_source source, pinned_list *ret);
/* Adds them to an inventory that is not finished yet, below the path of @list. */
void pins_install(const struct pins *pins, const pinned_list *pinned, const struct file *list,
		  struct inventory *inventory);

/* The record of the very file that a pin means, or else NULL. */
const struct record *record_for_pin(const struct catalog *catalog, const struct pins *pins,
				    const struct pin *pin);
/* Which of PyTorch's builds the list's own index or heading means; else empty. */
struct label torch_build_of_list(const struct pins *pins);
