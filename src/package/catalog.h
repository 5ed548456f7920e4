/* Records of published releases: those that are built in, and those of the user's own files. */
#pragma once

#include "package/record.h"

#define MAX_CATALOG_SIZE (512 * MIB)

typedef VEC(struct record *) record_list;

struct catalog {
	const char *date; /* of the built-in records; NULL without them */
	record_list all; /* in the order of their lines */
	struct index names;
	VEC(record_list)
	releases; /* for each name, the newest first; of one version, a user's own first */
	name_list gpu_packages; /* the names that have a build for GPUs */
	name_list experiments; /* as a stack's options have them */
	struct arena arena;
};

/* Only the heads of their lines are read until a record is asked for. */
void catalog_add_built_in(struct catalog *catalog);
/* Every record is loaded, so that damage shows at once. */
MUST_CHECK struct error *catalog_add_file(struct catalog *catalog, const char *path);
void catalog_deinit(struct catalog *catalog);

bool catalog_knows(const struct catalog *catalog, const char *name);
/* The record after @previous, or the first, that @specifiers admit and that suits the platform;
 * each version comes once. */
const struct record *catalog_next(const struct catalog *catalog, const char *name,
				  const char *specifiers, const struct platform *platform,
				  const struct record *previous);
/* That very version: a local one, as 2.5.1+cu118, is another file than the plain one. NULL if it
 * has none. */
const struct record *catalog_find(const struct catalog *catalog, const char *name,
				  const char *version, const struct platform *platform);

/* Those two find only wheels. */
const struct record *catalog_find_conda(const struct catalog *catalog, const char *name,
					const char *version, const char *build);

/* The first line of a catalog, which says how many follow. */
void catalog_print_head(size_t record_count, FILE *out);
void catalog_print_record(json_t *record, FILE *out);
/* Leaves in each record only the symbols and search paths that tell the releases of this catalog
 * apart. */
void catalog_compact(struct catalog *catalog);

/* The text of data/catalog.jsonl. */
struct reader built_in_catalog(void);
/* And of data/experiments.txt. */
const char *built_in_experiments(void);
