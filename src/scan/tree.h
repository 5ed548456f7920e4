/* A file system built from layers, by the OCI image specification's rules, as umoci applies them.
 */
#pragma once

#include "input/oci.h"

#define MAX_LINK_DEPTH 40

struct node {
	struct node *parent, *first_child, *next_sibling;
	const char *name;
	size_t identity; /* under which its children are found; a new one drops them all */
	bool is_present;
	enum member_kind kind; /* never a hard link, which takes on what it links to */
	const struct layer_entry *entry; /* NULL for a folder */
	unsigned layer; /* that brought its content */
	unsigned touched_in; /* the last layer that wrote it, or anything below it */
};

struct tree {
	struct node root;
	struct index children; /* by the parent's identity, and name */
	VEC(struct node *) nodes;
	size_t identities;
	struct text key;
	struct arena arena;
};

void tree_init(struct tree *tree);
/* Layers count from 1. */
MUST_CHECK struct error *tree_apply(struct tree *tree, const struct blob *layer, unsigned number);
/* What @path leads to from the folder @from, with every link followed within the root; or NULL. */
const struct node *tree_resolve(struct tree *tree, const struct node *from, const char *path);
/* Whether it is part of the file system as it stands. */
bool node_is_visible(const struct node *node);
/* Without a leading slash. The caller frees it. */
char *node_path(const struct node *node);
void tree_deinit(struct tree *tree);
