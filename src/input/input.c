#include "input/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "input/nest.h"
#include "input/spool.h"
#include "input/walk.h"

struct input {
	const struct root_list *list;
	size_t roots_taken;
	size_t root_size; /* of the directory being walked */
	struct walk walk;
	struct walk named; /* only remembers files */
	struct nest nest;
	uint64_t examined;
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

struct input *input_new(const struct root_list *roots, struct workers *workers)
{
	struct input *input = memory_zeroed(1, sizeof(*input));
	struct stat status;

	if (roots->excluded_folder && !stat(roots->excluded_folder, &status))
		walk_first_visit(&input->walk, &status);
	input->list = roots;
	input->nest.workers = workers;
	input->nest.examined = &input->examined;
	return input;
}

/* A named file is judged more strictly than one that was come across, so a walk does not stand for
 * it. */
static bool is_first_visit(struct input *input, const struct item *item, const struct stat *status)
{
	bool first = walk_first_visit(&input->walk, status);

	return item->reach == REACH_NAMED ? walk_first_visit(&input->named, status) : first;
}

/* With @status, a file that was met before is passed over. */
static struct error *sort_source(struct input *input, struct item *item, const struct stat *status)
{
	SCOPED(window_deinit) struct window window = { .source = item->source };
	struct reader head;

	TRY(window_peek(&window, 0, HEAD_SIZE, &head));
	item->content = content_of(head);

	bool wanted = item->reach == REACH_NAMED || content_may_hold_code(item->content) ||
		      (item->content == CONTENT_REPORT &&
		       reader_find_literal(head, 0, "\"fatscan\":") != NOT_FOUND &&
		       reader_find_literal(head, 0, "\"machine\":") != NOT_FOUND);
	/* Only files that are scanned are remembered, so the rest cost no memory. */
	if (wanted && status && !is_first_visit(input, item, status)) {
		source_free(TAKE(item->source));
		return NULL;
	}
	input->examined++;
	if (item->content == CONTENT_ZIP || item->content == CONTENT_SERIAL_ARCHIVE) {
		input->examined--;
		nest_enter(&input->nest, item, NULL);
		return TAKE(item->error);
	}
	if (wanted)
		return NULL;

	struct error *error = content_check_other(item->path, head, false);
	source_free(TAKE(item->source));
	return error;
}

static struct error *open_file(struct input *input, struct item *item)
{
	struct stat status;

	TRY(source_open(item->path, &item->source));
	if (fstat(item->source->fd, &status))
		return error_from_errno("read it");
	return sort_source(input, item, &status);
}

static struct error *open_pipe(struct input *input, struct item *item, int fd)
{
	AUTO(stream_free) struct stream *stream = NULL;

	if (fd < 0)
		return error_from_errno("open it");
	TRY(stream_open_pipe(fd, MAX_UNPACKED_SIZE, &stream));
	item->content = content_of(stream->head);
	if (item->content == CONTENT_SERIAL_ARCHIVE) {
		nest_enter(&input->nest, item, TAKE(stream));
		return TAKE(item->error);
	}
	TRY(spool(stream, input->nest.workers, &item->source));
	return sort_source(input, item, NULL);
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
		item->source = source_new_memory(root->data, root->size);
		return sort_source(input, item, NULL);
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
	input->root_size = strlen(root->path);
	walk_start(&input->walk, root->path);
	return NULL;
}

/* Fills @item as far as the next path goes, which may be to nothing. False when there are no more
 * paths. */
static bool take_path(struct input *input, struct item *item)
{
	*item = (struct item){ .root_size = input->root_size, .reach = REACH_DIRECTORY };
	item->path = walk_next(&input->walk, &item->error);
	if (item->path) {
		if (!item->error)
			item->error = open_file(input, item);
		return true;
	}
	if (input->roots_taken == input->list->roots.count)
		return false;

	const struct root *root = &input->list->roots.at[input->roots_taken++];
	item->path = memory_string(root->path);
	item->root_size = strlen(root->path);
	item->reach = root->reach;
	item->error = open_root(input, root, item);
	return true;
}

bool input_next(struct input *input, struct item *ret)
{
	while (!nest_next(&input->nest, ret)) {
		if (!take_path(input, ret))
			return false;
		if (ret->error)
			source_free(TAKE(ret->source));
		if (ret->error || ret->source)
			break;
		item_deinit(ret);
	}
	return true;
}

uint64_t input_examined(const struct input *input)
{
	return input->examined;
}

void input_free(struct input *input)
{
	walk_deinit(&input->named);
	nest_deinit(&input->nest);
	walk_deinit(&input->walk);
	free(input);
}
