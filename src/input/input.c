#include "input/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "input/installed.h"
#include "input/preview.h"
#include "input/sort.h"

/* A file that has been scanned. */
struct visit {
	const char *path;
	bool was_named;
	bool is_archive;
};

struct input {
	const struct root_list *list;
	size_t roots_taken;
	struct place folder_place; /* of the directory being walked */
	char *real_folder;
	struct preview preview;
	struct index inodes;
	VEC(struct visit) visits;
	struct nest nest;
};

struct root *root_list_add(struct root_list *list, const char *path, enum reach reach)
{
	struct root *root = vec_push(&list->roots);

	*root = (struct root){ .path = arena_string(&list->arena, path), .reach = reach };
	return root;
}

void root_list_deinit(struct root_list *list)
{
	vec_deinit(&list->roots);
	arena_deinit(&list->arena);
}

struct input *input_new(const struct root_list *roots, const struct nest_options *options,
			struct workers *workers)
{
	struct input *input = memory_zeroed(1, sizeof(*input));
	struct stat status;

	if (roots->excluded_folder && !stat(roots->excluded_folder, &status))
		walk_leave_out(&input->preview.walk, &status);
	input->list = roots;
	input->preview.walk.skips_sources = !options->opens_every_file;
	input->nest.options = *options;
	input->nest.workers = workers;
	return input;
}

/*
 * Turns a file that was scanned before into another name for it. A named file is judged more
 * strictly than one that was come across, so a walk does not stand for it.
 */
static bool was_visited(struct input *input, struct item *item, const struct stat *status)
{
	const uint64_t inode[] = { status->st_dev, status->st_ino };
	size_t number;

	if (!index_find(&input->inodes, inode, sizeof(inode), &number))
		return false;

	const struct visit *visit = &input->visits.at[number];
	if (item->place.reach == REACH_NAMED && !visit->was_named)
		return false;
	if (!visit->is_archive)
		item->same_as = memory_string(visit->path);
	return true;
}

/* Only files that are scanned are remembered, so the rest cost no memory. */
static void remember(struct input *input, const struct item *item, const struct stat *status,
		     bool is_archive)
{
	const uint64_t inode[] = { status->st_dev, status->st_ino };

	/* Environments share their records too, and each needs its own. */
	if (item->content == CONTENT_RECORD || item->content == CONTENT_LAYOUT)
		return;
	*index_item(&input->inodes, &input->visits, inode, sizeof(inode)) =
		(struct visit){ arena_string(&input->inodes.arena, item->path),
				item->place.reach == REACH_NAMED, is_archive };
}

/* @status is NULL for what is no file on disk. */
static struct error *sort_bytes(struct input *input, struct item *item, const struct stat *status)
{
	SCOPED(bytes_deinit) struct bytes archive = { 0 };
	const struct format *format = NULL;
	struct error *error =
		item->bytes.source ?
			item_sort_source(item, input->nest.workers, &format, &archive) :
			item_sort(item, item->bytes.stream->head, UINT64_MAX, input->nest.workers,
				  &format, &archive);

	if (status && (format || item->bytes.source))
		remember(input, item, status, format);
	input->nest.examined += !format;
	return format && !error ? nest_enter(&input->nest, item, format, &archive) : error;
}

static struct error *open_file(struct input *input, struct item *item)
{
	struct stat status;

	TRY(source_open_with_status(item->path, &status, &item->bytes.source));
	if (!was_visited(input, item, &status))
		return sort_bytes(input, item, &status);
	bytes_deinit(&item->bytes);
	return NULL;
}

static struct error *open_pipe(struct input *input, struct item *item, int fd)
{
	if (fd < 0)
		return error_from_errno("open it");
	item->bytes.stream = stream_new_pipe(fd);
	TRY(stream_start(item->bytes.stream, MAX_UNPACKED_SIZE));
	return sort_bytes(input, item, NULL);
}

/* Waits for data, but not for a writer that may never come. */
static int open_fifo(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd >= 0)
		fcntl(fd, F_SETFL, 0);
	return fd;
}

static struct error *open_root(struct input *input, const struct root *root, struct item *item)
{
	struct stat status;

	if (root->problem)
		return error_new(ERROR_UNREADABLE, "%s", root->problem);
	if (root->data) {
		item->bytes.source = source_new_memory(root->data, root->size);
		return sort_bytes(input, item, NULL);
	}
	if (same_text(root->path, "-"))
		return open_pipe(input, item, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
	if (stat(root->path, &status))
		return error_from_errno("open it");
	if (S_ISFIFO(status.st_mode))
		return open_pipe(input, item, open_fifo(root->path));
	if (S_ISREG(status.st_mode))
		return open_file(input, item);
	if (!S_ISDIR(status.st_mode))
		return error_new(ERROR_UNREADABLE, "not a file, directory or pipe");
	input->folder_place = item->place;
	input->folder_place.reach = REACH_DIRECTORY;
	free(input->real_folder);
	input->real_folder = realpath(root->path, NULL);
	walk_start(&input->preview.walk, root->path);
	return NULL;
}

static struct error *open_walked(struct input *input, const struct walk_entry *entry,
				 struct item *item)
{
	if (entry->format)
		return nest_enter(&input->nest, item, entry->format, &(struct bytes){ 0 });
	TRY(open_file(input, item));
	if (entry->is_behind_link && item->bytes.source && input->real_folder) {
		item->link_target = realpath(item->path, NULL);
		if (item->link_target && path_is_within(item->link_target, input->real_folder))
			free(TAKE(item->link_target));
	}
	return NULL;
}

/* Fills @item as far as the next path goes, which may be to nothing. False when there are no more
 * paths. */
static bool take_path(struct input *input, struct item *item)
{
	*item = (struct item){ .place = input->folder_place };

	struct walk_entry entry =
		preview_next(&input->preview, input->folder_place, input->nest.workers,
			     &input->nest.examined, &item->error);
	item->path = entry.path;
	if (item->path) {
		if (!item->error)
			item->error = open_walked(input, &entry, item);
		return true;
	}
	if (input->roots_taken == input->list->roots.count)
		return false;
	if (input->list->stand_apart) {
		index_deinit(&input->preview.walk.folders_seen);
		index_deinit(&input->inodes);
		input->visits.count = 0;
	}

	const struct root *root = &input->list->roots.at[input->roots_taken];
	item->path = memory_string(root->path);
	item->place =
		(struct place){ .root_size = strlen(root->path),
				.reach = root->reach,
				.argument = root->is_for_argument ? root->argument :
								    (unsigned)input->roots_taken };
	input->roots_taken++;
	item->error = open_root(input, root, item);
	return true;
}

bool input_next(struct input *input, struct item *ret)
{
	while (!nest_next(&input->nest, ret)) {
		if (!take_path(input, ret))
			return false;
		if (ret->error)
			bytes_deinit(&ret->bytes);
		if (!item_is_empty(ret))
			break;
		item_deinit(ret);
	}
	ret->serial = input->nest.next_serial++;
	return true;
}

void input_abandon(struct input *input, struct outermost archive)
{
	input->nest.abandoned = archive.first_serial + 1;
}

uint64_t input_examined(const struct input *input)
{
	return input->nest.examined + input->preview.walk.skipped;
}

void input_free(struct input *input)
{
	nest_deinit(&input->nest);
	preview_deinit(&input->preview);
	index_deinit(&input->inodes);
	vec_deinit(&input->visits);
	free(input->real_folder);
	free(input);
}
