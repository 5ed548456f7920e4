#include "scan/scanner.h"

#include <inttypes.h>
#include <time.h>

#include "input/layout.h"
#include "input/sort.h"

/* How far the threads may run ahead of one slow file. Most slots hold nothing. */
#define SLOT_COUNT 1024

struct slot {
	bool done;
	struct scan_result result;
	struct outermost outermost;
};

struct scanner {
	struct scan_options options;
	struct workers workers;
	atomic_uint_least64_t examined;
	pthread_t threads[WORKERS_MAX];
	size_t thread_count;

	pthread_mutex_t input_lock; /* taken before `lock` */
	struct input *input;

	pthread_mutex_t lock;
	pthread_cond_t ready, room;
	struct slot slots[SLOT_COUNT];
	size_t issued, delivered;
	size_t held; /* files that wait with their sources open, which is what costs memory */
	bool ended;

	/* The caller's alone: what has been delivered of the archive that came last. */
	uint64_t archive_serial, archive_kept;
	bool archive_is_refused;
};

/* An installer's record, or a file that tells of an environment's layout. */
static struct error *read_record(struct item *item, struct workers *workers,
				 struct scan_result *ret)
{
	struct reader bytes;

	/* Read, a record may take twenty times its size. */
	uint64_t limit = item->outermost.size ?
				 MIN(MAX_RECORD_SIZE, memory_allowance(item->outermost.size) / 16) :
				 MAX_RECORD_SIZE;

	if (item->bytes.stream)
		item->bytes.stream->limit = MIN(item->bytes.stream->limit, limit);
	TRY(item_spool(item, workers));

	SCOPED(window_deinit) struct window window = { .source = item->bytes.source };
	if (window.source->size > limit)
		return error_new(ERROR_LIMIT, "it is larger than the limit of %" PRIu64 " MiB",
				 limit / MIB);
	TRY(window_view(&window, 0, window.source->size, &bytes));
	if (item->content == CONTENT_RECORD)
		return installed_read(item->path, bytes, &ret->packages);
	/* What lies in an archive cannot be come back to. */
	ret->layout_file = layout_read(item->path, bytes, item->place.archive_size);
	return NULL;
}

/* NULL for one that is not wanted. */
static struct file *scan_file(struct scanner *scanner, struct item *item)
{
	const struct scan_options *options = &scanner->options;
	struct file *file = scan_item(item, options, &scanner->workers);

	if (options->use_bytes &&
	    (file->containers.count || (file->source && file->place.reach == REACH_NAMED)))
		options->use_bytes(file, &scanner->workers, options->context);
	if (options->use_bytes || !file->containers.count)
		file_release_bytes(file);
	if (!file_is_plain(file) || options->keeps_plain_files)
		return file;
	file_free(file);
	return NULL;
}

static struct scan_result process(struct scanner *scanner, struct item *item)
{
	struct scan_result result = { .image = TAKE(item->image),
				      .place = item->place,
				      .serial = item->serial,
				      .is_in_layer = item->is_in_layer };

	if ((item->content == CONTENT_RECORD || item->content == CONTENT_LAYOUT) && !item->error) {
		item->error = read_record(item, &scanner->workers, &result);
		bytes_deinit(&item->bytes);
	} else if (item->content == CONTENT_REPORT && !item->error) {
		item->error = item_spool(item, &scanner->workers);
		result.is_report = !item->error;
	}
	if (item->package) {
		*vec_push(&result.packages) = TAKE(item->package);
	} else if (item->same_as) {
		result.alias = (struct alias){ TAKE(item->path), TAKE(item->same_as), item->place };
	} else if (result.is_report) {
		result.file = file_new(item->path);
		result.file->place = item->place;
		result.file->source = TAKE(item->bytes.source);
	} else if (!item_is_empty(item)) {
		result.file = scan_file(scanner, item);
	}
	item_deinit(item);
	return result;
}

static bool holds_source(const struct scan_result *result)
{
	return result->file && result->file->source;
}

/* Takes the next item and its slot, counting this thread as busy; NULL at the end. */
static struct slot *take_item(struct scanner *scanner, struct item *ret)
{
	struct slot *slot = NULL;

	pthread_mutex_lock(&scanner->input_lock);
	pthread_mutex_lock(&scanner->lock);
	while (!scanner->ended && (scanner->issued - scanner->delivered == SLOT_COUNT ||
				   scanner->held > 2 * (size_t)scanner->options.jobs))
		pthread_cond_wait(&scanner->room, &scanner->lock);
	bool ended = scanner->ended;
	pthread_mutex_unlock(&scanner->lock);

	scanner->workers.idle--;
	bool found = !ended && input_next(scanner->input, ret);
	scanner->examined = input_examined(scanner->input);

	pthread_mutex_lock(&scanner->lock);
	if (found) {
		slot = &scanner->slots[scanner->issued++ % SLOT_COUNT];
	} else {
		scanner->workers.idle++;
		scanner->ended = true;
		pthread_cond_signal(&scanner->ready);
	}
	pthread_mutex_unlock(&scanner->lock);
	pthread_mutex_unlock(&scanner->input_lock);
	return slot;
}

static bool work_once(struct scanner *scanner)
{
	struct item item;
	struct slot *slot = take_item(scanner, &item);

	if (!slot)
		return false;

	struct outermost outermost = item.outermost;
	struct scan_result result = process(scanner, &item);
	scanner->workers.idle++;
	pthread_mutex_lock(&scanner->lock);
	*slot = (struct slot){ true, result, outermost };
	scanner->held += holds_source(&result);
	if (slot == &scanner->slots[scanner->delivered % SLOT_COUNT])
		pthread_cond_signal(&scanner->ready);
	pthread_mutex_unlock(&scanner->lock);
	return true;
}

static void *work(void *scanner)
{
	while (work_once(scanner))
		;
	return NULL;
}

struct scanner *scanner_new(const struct root_list *roots, const struct scan_options *options)
{
	struct scanner *scanner = memory_zeroed(1, sizeof(*scanner));
	unsigned jobs = workers_allowed(options->jobs);

	scanner->options = *options;
	scanner->options.jobs = jobs;
	scanner->workers = (struct workers)WORKERS(jobs);
	scanner->options.nest.opens_every_file = options->depth == DEPTH_BYTES;
	scanner->input = input_new(roots, &scanner->options.nest, &scanner->workers);
	pthread_mutex_init(&scanner->input_lock, NULL);
	pthread_mutex_init(&scanner->lock, NULL);
	pthread_cond_init(&scanner->ready, NULL);
	pthread_cond_init(&scanner->room, NULL);
	/* With no threads, whether by choice or because none will start, the caller's does the
	 * work. */
	while (jobs > 1 && !options->no_lookahead && scanner->thread_count < jobs &&
	       thread_start(&scanner->threads[scanner->thread_count], work, scanner))
		scanner->thread_count++;
	return scanner;
}

static struct timespec after(unsigned milliseconds)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_nsec += (long)milliseconds * 1000000;
	time.tv_sec += time.tv_nsec / 1000000000;
	time.tv_nsec %= 1000000000;
	return time;
}

/* It is counted in the order of delivery, so the same file is refused whatever the threads do. */
static void limit_archive(struct scanner *scanner, struct outermost archive,
			  struct scan_result *result)
{
	if (archive.first_serial != scanner->archive_serial || !archive.size) {
		scanner->archive_serial = archive.first_serial;
		scanner->archive_kept = scanner->archive_is_refused = 0;
	}
	if (result->image || scan_result_is_empty(result))
		return;
	scanner->archive_kept += scan_result_size(result);

	struct error *error = check_kept_size(archive, scanner->archive_kept);
	if (!error)
		return;
	/* It is in no layer, so that no later one can hide it. */
	struct scan_result refusal = { .place = result->place, .serial = result->serial };
	if (!scanner->archive_is_refused) {
		refusal.file = file_new(scan_result_path(result));
		refusal.file->place = result->place;
		file_add_problem(
			refusal.file,
			error_new(error->kind, "%s; nothing after it is read", error->message));
		input_abandon(scanner->input, archive);
	}
	scanner->archive_is_refused = true;
	error_free(error);
	scan_result_deinit(result);
	*result = refusal;
}

bool scanner_next(struct scanner *scanner, unsigned patience_ms, struct scan_result *ret)
{
	struct timespec deadline = after(patience_ms);

	*ret = (struct scan_result){ 0 };
	do {
		if (!scanner->thread_count)
			work_once(scanner);
		pthread_mutex_lock(&scanner->lock);

		struct slot *slot = &scanner->slots[scanner->delivered % SLOT_COUNT];
		bool at_end = false, timed_out = false;
		while (!slot->done && !timed_out &&
		       !(at_end = scanner->ended && scanner->delivered == scanner->issued))
			timed_out = patience_ms ?
					    pthread_cond_timedwait(&scanner->ready, &scanner->lock,
								   &deadline) :
					    pthread_cond_wait(&scanner->ready, &scanner->lock);
		struct slot taken = slot->done ? *slot : (struct slot){ 0 };
		if (slot->done) {
			*ret = slot->result;
			*slot = (struct slot){ 0 };
			scanner->delivered++;
			scanner->held -= holds_source(ret);
			pthread_cond_signal(&scanner->room);
		}
		pthread_mutex_unlock(&scanner->lock);
		if (at_end)
			return false;
		if (taken.done)
			limit_archive(scanner, taken.outermost, ret);
	} while (scan_result_is_empty(ret) && !patience_ms);
	return true;
}

uint64_t scanner_examined(const struct scanner *scanner)
{
	return scanner->examined;
}

void scanner_free(struct scanner *scanner)
{
	if (!scanner)
		return;
	pthread_mutex_lock(&scanner->lock);
	scanner->ended = true;
	pthread_cond_broadcast(&scanner->room);
	pthread_mutex_unlock(&scanner->lock);
	for (size_t i = 0; i < scanner->thread_count; i++)
		pthread_join(scanner->threads[i], NULL);
	for (size_t i = scanner->delivered; i < scanner->issued; i++)
		scan_result_deinit(&scanner->slots[i % SLOT_COUNT].result);
	input_free(scanner->input);
	pthread_mutex_destroy(&scanner->input_lock);
	pthread_mutex_destroy(&scanner->lock);
	pthread_cond_destroy(&scanner->ready);
	pthread_cond_destroy(&scanner->room);
	free(scanner);
}
