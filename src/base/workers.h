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
};

/* The cores that this process may use, at most WORKERS_MAX. */
unsigned workers_available(void);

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
