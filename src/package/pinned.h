/* Pins as an installation: each one's record, laid out as an installer would. */
#pragma once

#include "package/catalog.h"
#include "package/pins.h"

/* Adds them to an inventory that is not finished yet, below the path of @list. It borrows the
 * catalog. */
void pins_install(const struct pins *pins, const struct file *list, const struct catalog *catalog,
		  struct inventory *inventory);
