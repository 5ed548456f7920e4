/*
 * A forked child that talks to libcuda, so that a driver that crashes or hangs costs only the
 * child. Start one only while this process has no other threads.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct child {
	pid_t pid; /* 0 if none is running */
	int socket;
	unsigned timeout_s;
	int signal; /* that ended it, if one did */
};

enum child_result { CHILD_OK, CHILD_DIED, CHILD_HUNG };

/* @run gets the child's end of the socket, and its return ends the child. */
MUST_CHECK struct error *child_start(struct child *child, void (*run)(int socket, void *context),
				     void *context);
/* Anything but CHILD_OK has stopped the child. */
enum child_result child_send(struct child *child, const void *data, size_t size);
enum child_result child_receive(struct child *child, void *data, size_t size);
void child_stop(struct child *child);

/* For the child's side: false once the parent has gone. */
bool socket_send(int socket, const void *data, size_t size);
bool socket_receive(int socket, void *data, size_t size);

/* Since some fixed time. */
uint64_t clock_ms(void);
