#include "scan/merge.h"

#include "base/path.h"
#include "scan/root_settings.h"

typedef VEC(struct scan_result) result_list;

/* One name under which the merged file system shows a layer's entry. */
struct showing {
	const struct node *node;
	char *path;
};

/* One image of an archive. */
struct merging {
	const struct scan_result *record;
	const struct oci_spec *spec;
	const struct scan_result *found; /* all that was found in the archive, by serial */
	size_t found_count;
	bool *is_shown; /* for each of those */
	struct rootfs *rootfs;
	struct tree tree;
	result_list *out;
};

static struct scan_result *add_result(const struct merging *merging)
{
	struct scan_result *result = vec_push(merging->out);

	/* An archive around this one knows its items by their serials, and these are all of its
	 * entry. */
	*result = (struct scan_result){ .place = merging->record->place,
					.serial = merging->record->serial };
	return result;
}

static void add_problem(const struct merging *merging, struct error *error)
{
	if (!error)
		return;

	struct file *file = file_new(merging->record->image->path);
	file->place = merging->record->place;
	file_add_problem(file, error);
	add_result(merging)->file = file;
}

static size_t first_from(const struct merging *merging, uint64_t serial)
{
	size_t low = 0, high = merging->found_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (merging->found[middle].serial < serial)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A path that was found in a layer, as the image shows it. What lies within a package follows. */
static char *shown_path(const struct merging *merging, const struct showing *showing,
			const char *found)
{
	const struct node *node = showing->node;
	size_t size = merging->spec->layers.at[node->layer - 1].blob->path_size +
		      strlen(node->entry->name);

	return memory_printf("%s%s%s", merging->rootfs->path, showing->path,
			     found + MIN(size, strlen(found)));
}

static struct place place_in_root(const struct merging *merging)
{
	struct place place = merging->record->place;

	if (ends_with(merging->rootfs->path, "!"))
		place.archive_size = strlen(merging->rootfs->path);
	return place;
}

static struct place shown_place(const struct merging *merging, const struct showing *showing,
				struct place place)
{
	const struct node *node = showing->node;
	size_t entry_size = merging->spec->layers.at[node->layer - 1].blob->path_size +
			    strlen(node->entry->name);
	size_t root_size = strlen(merging->rootfs->path);

	if (place.archive_size > entry_size)
		place.archive_size += root_size + strlen(showing->path) - entry_size;
	else
		place.archive_size = place_in_root(merging).archive_size;
	if (merging->rootfs->layers.count)
		place.layer = showing->node->layer;
	return place;
}

static void show_records(const struct merging *merging, const struct showing *showing,
			 const struct scan_result *found)
{
	vec_each(package, &found->packages) {
		AUTO(free) char *path = shown_path(merging, showing, (*package)->path);
		struct scan_result *result = add_result(merging);

		*vec_push(&result->packages) = package_copy(*package, path);
	}
	if (found->layout_file) {
		AUTO(free) char *path = shown_path(merging, showing, found->layout_file->path);

		add_result(merging)->layout_file = layout_file_copy(found->layout_file, path);
	}
}

static void add_alias(const struct merging *merging, char *path, char *target, struct place place)
{
	add_result(merging)->alias = (struct alias){ path, target, place };
}

/* @first is the entry's first name; under any other, a file is only an alias. */
static void show(const struct merging *merging, const struct showing *showing,
		 const struct showing *first)
{
	struct serials items = showing->node->entry->items;

	for (size_t i = first_from(merging, items.first);
	     i < merging->found_count && merging->found[i].serial < items.end; i++) {
		const struct scan_result *found = &merging->found[i];
		struct place place = shown_place(merging, showing,
						 found->file ? found->file->place : found->place);

		merging->is_shown[i] = true;
		show_records(merging, showing, found);
		if (found->alias.path)
			add_alias(merging, shown_path(merging, showing, found->alias.path),
				  shown_path(merging, showing, found->alias.target), place);
		if (found->file && showing != first) {
			add_alias(merging, shown_path(merging, showing, found->file->path),
				  shown_path(merging, first, found->file->path), place);
		} else if (found->file) {
			AUTO(free) char *path = shown_path(merging, showing, found->file->path);
			struct file *copy = file_copy(found->file, path);

			copy->place = place;
			add_result(merging)->file = copy;
		}
	}
}

/* Of a file's hard links, one in an environment says more than one in an installer's cache. */
static int compare_showings(const void *a, const void *b)
{
	const struct showing *x = a, *y = b;
	int order = COMPARE(x->node->entry->items.first, y->node->entry->items.first);

	if (!order)
		order = (path_has_folder(x->path, "pkgs") || path_has_folder(x->path, ".cache")) -
			(path_has_folder(y->path, "pkgs") || path_has_folder(y->path, ".cache"));
	return order ? order : strcmp(x->path, y->path);
}

static void show_files(struct merging *merging)
{
	SCOPED(vec_deinit) VEC(struct showing) showings = { 0 };
	const struct showing *first = NULL;

	vec_each(node, &merging->tree.nodes)
		if ((*node)->kind == MEMBER_FILE && node_is_visible(*node) &&
		    (*node)->entry->items.first < (*node)->entry->items.end)
			*vec_push(&showings) = (struct showing){ *node, node_path(*node) };
	vec_sort(&showings, compare_showings);
	vec_each(showing, &showings) {
		if (!first || first->node->entry != showing->node->entry)
			first = showing;
		show(merging, showing, first);
	}
	vec_each(showing, &showings)
		free(showing->path);
}

static char *path_in_root(const struct merging *merging, const struct node *node)
{
	AUTO(free) char *inner = node_path(node);

	return memory_printf("%s%s", merging->rootfs->path, inner);
}

static void show_symlinks(struct merging *merging)
{
	for (size_t i = 0, count = merging->tree.nodes.count; i < count; i++) {
		const struct node *node = merging->tree.nodes.at[i];

		if (node->kind != MEMBER_SYMLINK || !node_is_visible(node) ||
		    !content_name_is_library(node->name))
			continue;

		const struct node *target = tree_resolve(&merging->tree, node->parent, node->name);
		if (target && target->kind == MEMBER_FILE)
			add_alias(merging, path_in_root(merging, node),
				  path_in_root(merging, target), place_in_root(merging));
	}
}

static uint64_t hidden_code_size(const struct merging *merging)
{
	uint64_t size = 0;

	vec_each(layer, &merging->spec->layers) {
		struct serials items = layer->blob->items;

		for (size_t i = first_from(merging, items.first);
		     i < merging->found_count && merging->found[i].serial < items.end; i++) {
			if (merging->found[i].file && !merging->is_shown[i])
				size += file_device_code_size(merging->found[i].file);
			merging->is_shown[i] = true;
		}
	}
	return size;
}

/* One image stands under its archive's path; several each under their name too. */
static struct rootfs *new_rootfs(const struct oci_archive *archive, const struct oci_spec *spec)
{
	SCOPED(text_deinit) struct text path = { 0 };
	bool name_is_own = spec->name;

	vec_each(other, &archive->images)
		name_is_own &= other == spec || !same_text(other->name, spec->name);
	text_printf(&path, "%s", archive->path);
	if (archive->images.count > 1 && name_is_own)
		text_printf(&path, "[%s]", spec->name);
	else if (archive->images.count > 1)
		text_printf(&path, "[%td]", spec - archive->images.at + 1);
	text_printf(&path, "%.1s", archive->is_root ? &archive->separator : "!");

	struct rootfs *rootfs = rootfs_new(path.data);
	rootfs->name = arena_string(&rootfs->arena, spec->name);
	rootfs->has_other_platforms = spec->has_other_platforms;
	rootfs->platform = arena_string(&rootfs->arena, spec->platform);
	vec_each(variable, &spec->variables)
		*vec_push(&rootfs->variables) = arena_string(&rootfs->arena, *variable);
	vec_each(layer, &spec->layers)
		if (!archive->is_root)
			*vec_push(&rootfs->layers) =
				(struct rootfs_layer){ arena_string(&rootfs->arena, layer->name),
						       arena_string(&rootfs->arena,
								    layer->created_by) };
	return rootfs;
}

static void merge_image(struct merging *merging)
{
	AUTO(free) bool *is_shown = memory_zeroed(merging->found_count, sizeof(bool));

	merging->is_shown = is_shown;
	merging->rootfs = new_rootfs(merging->record->image, merging->spec);
	tree_init(&merging->tree);
	for (size_t i = 0; i < merging->spec->layers.count; i++)
		add_problem(merging,
			    error_at(tree_apply(&merging->tree, merging->spec->layers.at[i].blob,
						(unsigned)i + 1),
				     "layer %zu", i + 1));
	show_files(merging);
	show_symlinks(merging);
	root_settings_read(&merging->tree, merging->rootfs);
	merging->rootfs->hidden_code_size = hidden_code_size(merging);
	add_result(merging)->rootfs = merging->rootfs;
	tree_deinit(&merging->tree);
	merging->is_shown = NULL;
}

/* The damage of an image's layer is told with its number, if the image has that layer at all. */
static bool is_own_problem(const struct oci_archive *archive, const struct scan_result *found)
{
	return found->file && same_text(found->file->path, archive->path);
}

/* Replaces the last results of `held`, which are the archive's, with those of its images. */
static void merge_archive(struct merger *merger, const struct scan_result *record)
{
	SCOPED(vec_deinit) result_list out = { 0 };
	struct oci_archive *archive = record->image;
	size_t start = merger->held.count;

	while (start && merger->held.at[start - 1].serial >= archive->items.first)
		start--;

	struct merging merging = { record,
				   .found = merger->held.count ? merger->held.at + start : NULL,
				   .found_count = merger->held.count - start, .out = &out };
	vec_each(spec, &archive->images) {
		merging.spec = spec;
		merge_image(&merging);
	}
	vec_each(problem, &archive->problems)
		add_problem(&merging, TAKE(*problem));
	for (size_t i = start; i < merger->held.count; i++) {
		if (is_own_problem(archive, &merger->held.at[i]))
			add_result(&merging)->file = TAKE(merger->held.at[i].file);
		scan_result_deinit(&merger->held.at[i]);
	}
	merger->held.count = start;
	vec_each(result, &out)
		*vec_push(&merger->held) = *result;
}

void merger_add(struct merger *merger, struct scan_result *result)
{
	bool must_wait = result->is_in_layer;

	if (result->image) {
		if (result->image->is_image)
			merge_archive(merger, result);
		scan_result_deinit(result);
	} else {
		/* There may be more of them than files can be open. */
		if (must_wait && result->file)
			file_release_bytes(result->file);
		*vec_push(&merger->held) = *result;
		*result = (struct scan_result){ 0 };
	}
	if (must_wait)
		return;
	vec_each(held, &merger->held)
		*vec_push(&merger->ready) = *held;
	merger->held.count = 0;
}

bool merger_next(struct merger *merger, struct scan_result *ret)
{
	if (merger->ready_taken == merger->ready.count) {
		merger->ready_taken = merger->ready.count = 0;
		return false;
	}
	*ret = merger->ready.at[merger->ready_taken++];
	return true;
}

void merger_deinit(struct merger *merger)
{
	for (struct scan_result result; merger_next(merger, &result);)
		scan_result_deinit(&result);
	vec_each(held, &merger->held)
		scan_result_deinit(held);
	vec_deinit(&merger->held);
	vec_deinit(&merger->ready);
}
