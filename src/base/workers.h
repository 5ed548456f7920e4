/*
 * A budget of threads shared by everything that one scan does. Work on one large file borrows
 * whichever threads the other files leave idle, also those that fall idle part of the way through.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"

#define WORKERS_MAX 64

struct workers {
	atomic_int idle;
	pthread_mutex_t lock;
	pthread_cond_t memory_returned;
	uint64_t memory_claimed;
};

#define WORKERS(count)                                                            \
	{                                                                         \
		(int)(count), PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER \
	}

/* How many threads to use: @wanted, or every core for 0, as far as the limit on open files allows.
 */
unsigned workers_allowed(unsigned wanted);

/* The right to hold large buffers. Threads wait for it, so that memory does not grow with them. */
struct memory_claim {
	struct workers *workers;
	uint64_t size;
};

/* A thread holds one claim at a time. @workers may be NULL. */
struct memory_claim workers_claim(struct workers *workers, uint64_t size);
void memory_claim_end(struct memory_claim *claim);

/* One parallel loop, as its body sees it. */
struct loop;

/*
 * Runs @body on this thread and on each one borrowed from @workers, which may be NULL. A body sets
 * up its own scratch state, and then takes numbers below @count from loop_next() until none is
 * left.
 */
void workers_run(struct workers *workers, size_t count, void (*body)(struct loop *, void *),
		 void *context);
bool loop_next(struct loop *loop, size_t *ret);

/* Starts a thread with a stack of known size, whatever the C library's default. */
bool thread_start(pthread_t *ret, void *(*run)(void *), void *argument);
/* Calls @run on such a thread and waits for it; on this one, if no thread will start. */
void thread_call(void *(*run)(void *), void *argument);
