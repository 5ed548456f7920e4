/* The members in which a package states its name, version and needs. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/reader.h"
#include "model/package.h"

#define MAX_METADATA_SIZE (16 * MIB)

/* @part is the name of the archive within the package that holds the member, or NULL. */
bool metadata_is_member(const char *name, const char *part);
MUST_CHECK struct error *metadata_read(struct package *package, const char *name,
				       struct reader bytes);

/* Mail-style fields, as in a wheel's METADATA, up to a blank line. Gives how many bytes they took.
 */
size_t metadata_read_fields(struct package *package, struct reader bytes);
/* The keys that a conda package's index.json shares with its record in conda-meta. */
void metadata_read_conda_index(struct package *package, json_t *root);
