#include "base/workers.h"

#include <sched.h>
#include <sys/resource.h>

/* The demangler's recursion sets this; see demangle.c. */
#define STACK_SIZE (8 * MIB)
/* A thread holds the file that it scans, and up to three more wait to be delivered. */
#define FILES_PER_THREAD 4
#define FILES_FOR_THE_REST 32
#define MEMORY_BUDGET (256 * MIB)

struct loop {
	struct workers *workers;
	size_t count;
	atomic_size_t next;
	void (*body)(struct loop *, void *);
	void *context;
	pthread_t owner; /* only it starts helpers */
	pthread_t helpers[WORKERS_MAX];
	size_t helper_count;
};

static unsigned count_cores(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return WORKERS_MAX; /* more cores than a cpu_set_t holds */
	return (unsigned)MIN(CPU_COUNT(&cores), WORKERS_MAX);
}

unsigned workers_allowed(unsigned wanted)
{
	uint64_t count = wanted ? MIN(wanted, WORKERS_MAX) : count_cores();
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return (unsigned)count;

	uint64_t spare = files.rlim_cur - MIN(files.rlim_cur, FILES_FOR_THE_REST);
	return (unsigned)MAX(MIN(count, spare / FILES_PER_THREAD), 1);
}

struct memory_claim workers_claim(struct workers *workers, uint64_t size)
{
	if (!workers)
		return (struct memory_claim){ 0 };
	pthread_mutex_lock(&workers->lock);
	/* A claim above the whole budget is granted once it is the only one. */
	while (workers->memory_claimed && workers->memory_claimed + size > MEMORY_BUDGET)
		pthread_cond_wait(&workers->memory_returned, &workers->lock);
	workers->memory_claimed += size;
	pthread_mutex_unlock(&workers->lock);
	return (struct memory_claim){ workers, size };
}

void memory_claim_end(struct memory_claim *claim)
{
	struct workers *workers = claim->workers;

	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	workers->memory_claimed -= claim->size;
	pthread_cond_broadcast(&workers->memory_returned);
	pthread_mutex_unlock(&workers->lock);
}

bool thread_start(pthread_t *ret, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	bool started = !pthread_create(ret, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	return started;
}

void thread_call(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (thread_start(&thread, run, argument))
		pthread_join(thread, NULL);
	else
		run(argument);
}

static void *help(void *argument)
{
	struct loop *loop = argument;

	loop->body(loop, loop->context);
	atomic_fetch_add(&loop->workers->idle, 1);
	return NULL;
}

static void borrow_thread(struct loop *loop)
{
	if (atomic_fetch_sub(&loop->workers->idle, 1) > 0 &&
	    thread_start(&loop->helpers[loop->helper_count], help, loop))
		loop->helper_count++;
	else
		atomic_fetch_add(&loop->workers->idle, 1);
}

bool loop_next(struct loop *loop, size_t *ret)
{
	*ret = atomic_fetch_add(&loop->next, 1);
	if (*ret >= loop->count)
		return false;
	if (loop->workers && pthread_equal(loop->owner, pthread_self())) {
		size_t wanted = MIN(loop->count - *ret - 1, WORKERS_MAX);

		for (size_t i = loop->helper_count; i < wanted && loop->workers->idle > 0; i++)
			borrow_thread(loop);
	}
	return true;
}

void workers_run(struct workers *workers, size_t count, void (*body)(struct loop *, void *),
		 void *context)
{
	struct loop loop = {
		.workers = workers,
		.count = count,
		.body = body,
		.context = context,
		.owner = pthread_self(),
	};

	if (count)
		body(&loop, context);
	for (size_t i = 0; i < loop.helper_count; i++)
		pthread_join(loop.helpers[i], NULL);
}
