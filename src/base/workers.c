#include "base/workers.h"

#include <sched.h>

/* The demangler's recursion sets this; see demangle.c. */
#define STACK_SIZE (8 * MIB)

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

unsigned workers_available(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return WORKERS_MAX; /* more cores than a cpu_set_t holds */
	return (unsigned)MIN(CPU_COUNT(&cores), WORKERS_MAX);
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
