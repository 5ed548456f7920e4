#include "scan/scanner.h"

#include <time.h>

/* How far the threads may run ahead of one slow file. Most slots hold nothing. */
#define SLOT_COUNT 1024

struct slot {
	bool done;
	struct scan_result result;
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
};

static struct scan_result process(struct scanner *scanner, struct item *item)
{
	struct scan_result result = { .package = TAKE(item->package) };

	result.is_report = item->content == CONTENT_REPORT && item->source;
	if (result.is_report) {
		result.file = file_new(item->path);
		result.file->reach = item->reach;
		result.file->source = TAKE(item->source);
	} else if (!result.package) {
		struct file *file = scan_item(item, &scanner->options, &scanner->workers);

		if (!file->containers.count)
			source_free(TAKE(file->source));
		if (!file_is_plain(file) || scanner->options.keeps_plain_files)
			result.file = file;
		else
			file_free(file);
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

	struct scan_result result = process(scanner, &item);
	scanner->workers.idle++;
	pthread_mutex_lock(&scanner->lock);
	*slot = (struct slot){ true, result };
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
	unsigned jobs = options->jobs ? MIN(options->jobs, WORKERS_MAX) : workers_available();

	scanner->options = *options;
	scanner->options.jobs = jobs;
	scanner->workers.idle = (int)jobs;
	scanner->input = input_new(roots, &scanner->workers);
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
	} while (!ret->file && !ret->package && !patience_ms);
	return true;
}

uint64_t scanner_examined(const struct scanner *scanner)
{
	return scanner->examined;
}

struct workers *scanner_workers(struct scanner *scanner)
{
	return &scanner->workers;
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
	for (size_t i = 0; i < SLOT_COUNT; i++) {
		file_free(scanner->slots[i].result.file);
		package_free(scanner->slots[i].result.package);
	}
	input_free(scanner->input);
	pthread_mutex_destroy(&scanner->input_lock);
	pthread_mutex_destroy(&scanner->lock);
	pthread_cond_destroy(&scanner->ready);
	pthread_cond_destroy(&scanner->room);
	free(scanner);
}
