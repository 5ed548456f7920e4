#include "scan/tree.h"

#define WHITEOUT ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"
#define MAX_FOLDER_DEPTH 512

/* One lookup of a path. */
struct lookup {
	struct tree *tree;
	unsigned creating_in; /* the layer for which missing folders are made; 0 to make none */
	unsigned links_followed;
};

void tree_init(struct tree *tree)
{
	*tree = (struct tree){ .root = { .is_present = true, .kind = MEMBER_FOLDER } };
}

/* The child of that name, present or not. */
static struct node *child_of(struct tree *tree, struct node *parent, const char *name, size_t size)
{
	tree->key.size = 0;
	text_add(&tree->key, &parent->identity, sizeof(parent->identity));
	text_add(&tree->key, name, size);

	struct node **slot =
		index_item(&tree->children, &tree->nodes, tree->key.data, tree->key.size);
	if (!*slot) {
		*slot = arena_zeroed(&tree->arena, 1, sizeof(**slot));
		**slot = (struct node){ parent, .next_sibling = parent->first_child,
					.name = arena_text(&tree->arena, name, size) };
		parent->first_child = *slot;
	}
	return *slot;
}

static void erase(struct tree *tree, struct node *node)
{
	for (struct node *child = TAKE(node->first_child); child; child = child->next_sibling)
		child->is_present = false;
	node->is_present = false;
	node->identity = ++tree->identities;
}

static void touch(struct node *node, unsigned layer)
{
	for (; node && node->touched_in != layer; node = node->parent)
		node->touched_in = layer;
}

static void put(struct tree *tree, struct node *node, enum member_kind kind,
		const struct layer_entry *entry, unsigned layer)
{
	/* Only a folder over a folder keeps what is below. */
	if (!node->is_present || kind != MEMBER_FOLDER || node->kind != MEMBER_FOLDER)
		erase(tree, node);
	node->is_present = true;
	node->kind = kind;
	node->entry = kind == MEMBER_FOLDER ? NULL : entry;
	node->layer = layer;
	touch(node, layer);
}

static size_t depth_of(const struct node *node)
{
	size_t depth = 0;

	while ((node = node->parent))
		depth++;
	return depth;
}

/* Walks the first @size bytes of @path. Where it creates, it gives a folder. */
static struct node *walk(struct lookup *lookup, struct node *at, const char *path,
			 size_t size) // NOLINT(misc-no-recursion)
{
	if (*path == '/')
		at = &lookup->tree->root;
	for (size_t start = 0, length; at && start < size; start += length + 1) {
		const char *part = path + start;

		length = MIN(strcspn(part, "/"), size - start);
		if (!length || (length == 1 && *part == '.'))
			continue;
		if (at->kind != MEMBER_FOLDER)
			return NULL;
		if (length == 2 && starts_with(part, "..")) {
			at = at->parent ? at->parent : at;
			continue;
		}

		struct node *child = child_of(lookup->tree, at, part, length);
		if (child->is_present && child->kind == MEMBER_SYMLINK) {
			const char *target = child->entry->link;

			at = ++lookup->links_followed > MAX_LINK_DEPTH ?
				     NULL :
				     walk(lookup, at, target, strlen(target));
			continue;
		}
		if (lookup->creating_in && (!child->is_present || child->kind != MEMBER_FOLDER)) {
			if (depth_of(child) > MAX_FOLDER_DEPTH)
				return NULL;
			put(lookup->tree, child, MEMBER_FOLDER, NULL, lookup->creating_in);
		}
		at = child->is_present ? child : NULL;
	}
	return at;
}

const struct node *tree_resolve(struct tree *tree, const struct node *from, const char *path)
{
	return walk(&(struct lookup){ tree }, (struct node *)from, path, strlen(path));
}

/* A path's last name, without any slash after it. */
struct split_path {
	size_t folder_size;
	const char *name;
	size_t name_size;
};

static struct split_path split(const char *path)
{
	size_t end = strlen(path), start;

	while (end && path[end - 1] == '/')
		end--;
	for (start = end; start && path[start - 1] != '/';)
		start--;
	return (struct split_path){ start, path + start, end - start };
}

/* A whiteout hides only what lower layers brought, wherever it stands in its own. */
static void hide_lower(struct tree *tree, struct node *node, unsigned layer,
		       bool keeps_itself) // NOLINT(misc-no-recursion)
{
	if (node->touched_in != layer && !keeps_itself) {
		erase(tree, node);
		return;
	}
	for (struct node *child = node->first_child; child; child = child->next_sibling)
		if (child->is_present)
			hide_lower(tree, child, layer, false);
}

static void apply_whiteout(struct tree *tree, const char *path, struct split_path parts,
			   unsigned layer)
{
	struct node *folder = walk(&(struct lookup){ tree }, &tree->root, path, parts.folder_size);

	if (!folder || folder->kind != MEMBER_FOLDER)
		return;
	if (starts_with(parts.name, OPAQUE_WHITEOUT))
		hide_lower(tree, folder, layer, true);
	else
		hide_lower(tree,
			   child_of(tree, folder, parts.name + strlen(WHITEOUT),
				    parts.name_size - strlen(WHITEOUT)),
			   layer, false);
}

/* A hard link keeps the bytes that its target has now, whatever later layers put under that name.
 */
static struct error *find_linked(struct tree *tree, const struct layer_entry *link,
				 struct node *ret)
{
	struct split_path parts = split(link->link);
	struct node *folder =
		walk(&(struct lookup){ tree }, &tree->root, link->link, parts.folder_size);
	const struct node *target =
		folder ? child_of(tree, folder, parts.name, parts.name_size) : NULL;

	if (!target || !target->is_present || target->kind == MEMBER_FOLDER)
		return error_new(ERROR_DAMAGED,
				 "%s is a hard link to %s, which is no file of the image",
				 link->name, link->link);
	*ret = *target;
	return NULL;
}

static struct error *apply_entry(struct tree *tree, const struct layer_entry *entry, unsigned layer)
{
	struct split_path parts = split(entry->name);
	struct node content = { .kind = entry->kind, .entry = entry, .layer = layer };

	if (!parts.name_size ||
	    (parts.name_size <= 2 && strspn(parts.name, ".") == parts.name_size))
		return NULL;
	if (starts_with(parts.name, WHITEOUT)) {
		apply_whiteout(tree, entry->name, parts, layer);
		return NULL;
	}
	if (entry->kind == MEMBER_HARD_LINK)
		TRY(find_linked(tree, entry, &content));

	struct node *folder =
		walk(&(struct lookup){ tree, layer }, &tree->root, entry->name, parts.folder_size);
	if (!folder || depth_of(folder) >= MAX_FOLDER_DEPTH)
		return error_new(ERROR_LIMIT,
				 "the way to %.200s passes more than %d links or %d folders",
				 entry->name, MAX_LINK_DEPTH, MAX_FOLDER_DEPTH);

	struct node *node = child_of(tree, folder, parts.name, parts.name_size);
	put(tree, node, content.kind, content.entry, layer);
	node->layer = content.layer;
	return NULL;
}

struct error *tree_apply(struct tree *tree, const struct blob *layer, unsigned number)
{
	struct error *first = NULL;

	vec_each(entry, &layer->entries) {
		struct error *error = apply_entry(tree, entry, number);

		if (first)
			error_free(error);
		else
			first = error;
	}
	return first;
}

bool node_is_visible(const struct node *node)
{
	while (node && node->is_present)
		node = node->parent;
	return !node;
}

char *node_path(const struct node *node)
{
	size_t size = 0;

	for (const struct node *at = node; at->parent; at = at->parent)
		size += strlen(at->name) + 1;

	char *path = memory_zeroed(size + 1, 1);
	for (const struct node *at = node; at->parent; at = at->parent) {
		size -= strlen(at->name) + 1;
		memcpy(path + size, at->name, strlen(at->name));
		path[size + strlen(at->name)] = at == node ? '\0' : '/';
	}
	return path;
}

void tree_deinit(struct tree *tree)
{
	index_deinit(&tree->children);
	vec_deinit(&tree->nodes);
	text_deinit(&tree->key);
	arena_deinit(&tree->arena);
}
