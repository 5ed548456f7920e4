/* Records of published releases: those that are built in, and those of the user's own files. */
#pragma once

#include "package/record.h"

#define MAX_CATALOG_SIZE (512 * MIB)

typedef VEC(struct record *) record_list;

/* The records of one name. */
struct shelf {
	record_list releases;
	size_t frame, other_frame; /* from 1, of the built-in records that have this name; or 0 */
	bool is_sorted, is_for_gpu;
};

struct catalog {
	const char *date; /* of the built-in records; NULL without them */
	record_list all; /* that have been unpacked or read, in that order */
	struct index names;
	VEC(struct shelf) shelves;
	VEC(struct reader) frames; /* each is emptied once it has been unpacked */
	name_list gpu_packages; /* the names that people choose for the GPU */
	name_list experiments; /* as a stack's options have them */
	struct arena arena;
};

/* A name's records are unpacked when it is first asked for, and each is parsed when it is looked
 * at. */
void catalog_add_built_in(struct catalog *catalog);
/* Every record is loaded, so that damage shows at once. */
MUST_CHECK struct error *catalog_add_file(struct catalog *catalog, const char *path);
/* The one record of a file, which the catalog keeps but never offers. */
MUST_CHECK struct error *catalog_borrow_file(struct catalog *catalog, const char *path,
					     struct record **ret);
void catalog_offer(struct catalog *catalog, struct record *record);
/* Where the catalog keeps it. */
struct record *catalog_new_record(const struct catalog *catalog, struct reader line);
void catalog_deinit(struct catalog *catalog);

/* The newest first; of one version, a user's own first. It may be empty. */
record_list catalog_releases(const struct catalog *catalog, const char *name);
/* Whether it has some release of that name, of the platform's kind of package. Without a platform,
 * of either kind. */
bool catalog_knows(const struct catalog *catalog, const char *name,
		   const struct platform *platform);
bool catalog_has_gpu_package(const struct catalog *catalog, const char *name);
/* The record after @previous, or the first, that @specifiers admit and that an installer would take
 * on the platform. Each version of a wheel comes once. */
const struct record *catalog_next(const struct catalog *catalog, const char *name,
				  const char *specifiers, const struct platform *platform,
				  const struct record *previous);
/* That very wheel: a local version, as 2.5.1+cu118, is another file than the plain one. NULL if it
 * has none. */
const struct record *catalog_find(const struct catalog *catalog, const char *name,
				  const char *version, const struct platform *platform);
const struct record *catalog_find_conda(const struct catalog *catalog, const char *name,
					const char *version, const char *build);
/* Of a package that has nothing to do with CUDA, the record that stands for all its releases; else
 * NULL. */
const struct record *catalog_find_any_release(const struct catalog *catalog, const char *name,
					      bool is_conda);

/* The first line of a catalog, which says how many follow. */
void catalog_print_head(size_t record_count, FILE *out);
void catalog_print_record(json_t *record, FILE *out);
/* Leaves in each record only the symbols and search paths that tell the releases of this catalog
 * apart. */
void catalog_compact(struct catalog *catalog);

/* The bytes of data/catalog.jsonl.zst, and the text of data/experiments.txt and
 * data/torch-builds.tsv. */
struct reader built_in_catalog(void);
const char *built_in_experiments(void);
const char *built_in_torch_builds(void);
