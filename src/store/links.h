/* A file's links in a report. */
#pragma once

#include "model/inventory.h"
#include "store/json.h"

/* libtorch exports ten megabytes of names, so a report keeps only those that some file imports. */
struct links_writer {
	struct index torch_packages;
	struct index wanted_keys;
	name_list spellings; /* of each key: "name", or "name@version" */
	struct arena arena;
};

void links_writer_init(struct links_writer *writer, const struct inventory *inventory);
void links_writer_deinit(struct links_writer *writer);
json_t *store_links(const struct links_writer *writer, const struct file *file);

/* @object may be NULL, as in a report of release 1.0. */
void field_links(struct fields *fields, const json_t *object, struct links *ret);
