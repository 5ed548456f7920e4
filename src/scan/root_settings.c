#include "scan/root_settings.h"

#include <fnmatch.h>

#include "input/lines.h"

/* A copy of the text that was kept of a file; empty if there is none. */
static char *text_of(struct tree *tree, const struct node *folder, const char *path)
{
	const struct node *node = tree_resolve(tree, folder, path);

	return memory_string(
		node && node->kind == MEMBER_FILE && node->entry->link ? node->entry->link : "");
}

/* "/opt/lib:$LD_LIBRARY_PATH" extends the variable's own value. What any other "$" stands for is
 * not known. */
static const char *assignment(struct rootfs *rootfs, const char *name, char *value)
{
	SCOPED(text_deinit) struct text expanded = { 0 };

	for (char *part; (part = strsep(&value, ":"));) {
		const char *own = !strchr(part, '$') ? part :
				  strstr(part, name) ? rootfs_variable(rootfs, name) :
						       NULL;

		if (own && expanded.size < 4 * KIB)
			text_join(&expanded, ":", "%s", own);
	}
	return arena_printf(&rootfs->arena, "%s=%s", name, text_string(&expanded));
}

/* Lines of NAME=VALUE, perhaps in quotes and after "export". */
static void read_variables(struct tree *tree, struct rootfs *rootfs, const char *path)
{
	AUTO(free) char *text = text_of(tree, &tree->root, path);

	for (char *rest = text, *line; (line = text_next_line(&rest));) {
		char *value = trim(line), *name = strsep(&value, "=");

		if (!value || *name == '#')
			continue;
		if ((*value == '"' || *value == '\'') && strlen(value) > 1 &&
		    value[strlen(value) - 1] == *value) {
			value[strlen(value) - 1] = '\0';
			value++;
		}
		skip_prefix((const char **)&name, "export ");

		const char *whole = assignment(rootfs, name, value);

		*vec_push(&rootfs->variables) = whole;
	}
}

static void read_included(struct tree *tree, struct rootfs *rootfs, const char *pattern);

static void read_loader_file(struct tree *tree, struct rootfs *rootfs, const struct node *folder,
			     const char *path, // NOLINT(misc-no-recursion)
			     bool may_include)
{
	AUTO(free) char *text = text_of(tree, folder, path);

	for (char *rest = text, *line; (line = text_next_line(&rest));) {
		const char *words = trim(strsep(&line, "#"));

		if (*words == '/')
			*vec_push(&rootfs->loader_folders) = arena_string(&rootfs->arena, words);
		else if (may_include && skip_prefix(&words, "include"))
			read_included(tree, rootfs, skip_spaces(words));
	}
}

static void read_included(struct tree *tree, struct rootfs *rootfs,
			  const char *pattern) // NOLINT(misc-no-recursion)
{
	SCOPED(vec_deinit) name_list names = { 0 };
	const char *name_pattern = base_name(pattern);
	AUTO(free) char *path = memory_printf("%s%.*s", *pattern == '/' ? "" : "etc/",
					      (int)(name_pattern - pattern), pattern);
	const struct node *folder = tree_resolve(tree, &tree->root, path);

	for (const struct node *child = folder ? folder->first_child : NULL; child;
	     child = child->next_sibling)
		if (child->is_present && !fnmatch(name_pattern, child->name, 0))
			*vec_push(&names) = child->name;
	vec_sort(&names, names_compare);
	vec_each(name, &names)
		read_loader_file(tree, rootfs, folder, *name, false);
}

static void note_folder_links(struct tree *tree, struct rootfs *rootfs)
{
	/* Looking a path up adds nodes, none of which is present. */
	for (size_t i = 0, count = tree->nodes.count; i < count; i++) {
		const struct node *node = tree->nodes.at[i];

		if (node->kind != MEMBER_SYMLINK || !node_is_visible(node))
			continue;

		const struct node *target = tree_resolve(tree, node->parent, node->name);
		if (!target || target->kind != MEMBER_FOLDER)
			continue;

		AUTO(free) char *from = node_path(node);
		AUTO(free) char *to = node_path(target);
		*vec_push(&rootfs->folder_links) =
			(struct folder_link){ arena_string(&rootfs->arena, from),
					      arena_string(&rootfs->arena, to) };
	}
}

void root_settings_read(struct tree *tree, struct rootfs *rootfs)
{
	rootfs->is_apptainers =
		!rootfs->layers.count && tree_resolve(tree, &tree->root, ".singularity.d");
	/* enroot keeps an image's variables here. A container runtime does not read that file. */
	if (!rootfs->layers.count && !rootfs->variables.count)
		read_variables(tree, rootfs, "etc/environment");
	if (rootfs->is_apptainers)
		read_variables(tree, rootfs, APPTAINER_VARIABLES);
	if (tree_resolve(tree, &tree->root, "etc/ld.so.conf"))
		read_loader_file(tree, rootfs, &tree->root, "etc/ld.so.conf", true);
	else
		read_included(tree, rootfs, "/etc/ld.so.conf.d/*.conf");
	note_folder_links(tree, rootfs);
}
