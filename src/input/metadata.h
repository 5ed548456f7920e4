/* The members in which a package states its name, version and needs. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "model/package.h"

#define MAX_METADATA_SIZE (16 * MIB)

/* @in_control: the member belongs to a Debian package's control archive. */
bool metadata_is_member(const char *name, bool in_control);
MUST_CHECK struct error *metadata_read(struct package *package, const char *name,
				       struct reader bytes);
