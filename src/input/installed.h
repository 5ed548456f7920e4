/*
 * The records in which pip, conda and dpkg list what they installed. A wheel's name is in its
 * METADATA and its files in its RECORD, so a record may give only part of a package; scan/owners.c
 * joins them.
 */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "model/package.h"

#define MAX_RECORD_SIZE (256 * MIB)

/* The path of the line at @at in a wheel's RECORD. Moves @at to the next line. @ret_fields may be
 * NULL. */
struct reader installed_next_path(struct reader record, size_t *at, struct reader *ret_fields);
bool installed_is_record(const char *path);
/* Each package's path is the record's, and its files are as the record spells them. */
MUST_CHECK struct error *installed_read(const char *path, struct reader bytes, package_list *ret);
/* What the paths in a record are relative to, as path_folder() gives it. The caller frees it. */
char *installed_base(const struct package *package);
/* What the records of one package share. The caller frees it. */
char *installed_key(const struct package *package);
