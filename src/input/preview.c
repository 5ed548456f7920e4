#include "input/preview.h"

#include "input/layout.h"
#include "input/sort.h"

#define BATCH_SIZE 1024
/* Starting a thread costs as much as looking at about ten files. */
#define SMALLEST_SHARED_BATCH 32

struct looking {
	struct preview *preview;
	struct place place;
};

static bool says_nothing(const struct item *item)
{
	SCOPED(window_deinit) struct window window = { .source = item->bytes.source };
	struct reader bytes;

	if (item->content != CONTENT_LAYOUT ||
	    !succeeded(window_view(&window, 0, window.source->size, &bytes)))
		return false;

	AUTO(layout_file_free) struct layout_file *file = layout_read(item->path, bytes, false);
	return !file;
}

/* A file that gives any trouble is of interest: it is opened again, and reported then. */
static bool is_of_no_interest(const char *path, struct place place)
{
	SCOPED(item_deinit) struct item item = { .path = memory_string(path), .place = place };
	SCOPED(bytes_deinit) struct bytes archive = { 0 };
	const struct format *format = NULL;

	return succeeded(source_open(path, &item.bytes.source)) &&
	       succeeded(item_sort_source(&item, NULL, &format, &archive)) && !format &&
	       (item_is_empty(&item) || says_nothing(&item));
}

static void look_at_some(struct loop *loop, void *context)
{
	const struct looking *looking = context;

	for (size_t i; loop_next(loop, &i);) {
		struct previewed *next = &looking->preview->batch.at[i];

		next->is_of_no_interest = !next->error && !next->entry.format &&
					  is_of_no_interest(next->entry.path, looking->place);
	}
}

/* False at the end of the walk. */
static bool refill(struct preview *preview, struct place place, struct workers *workers)
{
	preview->batch.count = preview->taken = 0;
	while (preview->batch.count < BATCH_SIZE) {
		struct previewed next = { 0 };

		next.entry = walk_next(&preview->walk, &next.error);
		if (!next.entry.path)
			break;
		*vec_push(&preview->batch) = next;
	}
	if (preview->batch.count >= SMALLEST_SHARED_BATCH)
		workers_run(workers, preview->batch.count, look_at_some,
			    &(struct looking){ preview, place });
	return preview->batch.count;
}

struct walk_entry preview_next(struct preview *preview, struct place place, struct workers *workers,
			       uint64_t *examined, struct error **ret_error)
{
	while (preview->taken < preview->batch.count || refill(preview, place, workers)) {
		struct previewed *next = &preview->batch.at[preview->taken++];

		if (!next->is_of_no_interest) {
			*ret_error = next->error;
			return next->entry;
		}
		++*examined;
		free(next->entry.path);
	}
	return (struct walk_entry){ 0 };
}

void preview_deinit(struct preview *preview)
{
	for (size_t i = preview->taken; i < preview->batch.count; i++) {
		free(preview->batch.at[i].entry.path);
		error_free(preview->batch.at[i].error);
	}
	vec_deinit(&preview->batch);
	walk_deinit(&preview->walk);
}
