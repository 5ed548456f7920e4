#include "probe/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void detach_child(void)
{
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	/* A child stuck in the driver must not hold our caller's pipes open, nor leave a core file.
	 */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

struct error *child_start(struct child *child, void (*run)(int socket, void *context),
			  void *context)
{
	struct timeval limit = { .tv_sec = child->timeout_s };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("start a process to ask the driver");

	pid_t pid = fork();
	if (!pid) {
		close(ends[0]);
		detach_child();
		run(ends[1], context);
		_exit(0);
	}

	struct error *error =
		pid < 0 ? error_from_errno("start a process to ask the driver") : NULL;
	close(ends[1]);
	if (error) {
		close(ends[0]);
		return error;
	}
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	*child = (struct child){ .pid = pid, .socket = ends[0], .timeout_s = child->timeout_s };
	return NULL;
}

/* On failure errno is EAGAIN for a timeout, and anything else for a peer that has gone. */
static bool transfer(int socket, void *data, size_t size, bool sending)
{
	for (size_t done = 0; done < size;) {
		char *at = (char *)data + done;
		ssize_t moved = sending ? send(socket, at, size - done, MSG_NOSIGNAL) :
					  recv(socket, at, size - done, 0);

		if (!moved)
			errno = EPIPE;
		if (moved <= 0 && errno != EINTR)
			return false;
		done += (size_t)MAX(moved, 0);
	}
	return true;
}

bool socket_send(int socket, const void *data, size_t size)
{
	return transfer(socket, (void *)data, size, true);
}

bool socket_receive(int socket, void *data, size_t size)
{
	return transfer(socket, data, size, false);
}

static enum child_result settle(struct child *child, bool worked)
{
	enum child_result result = worked ? CHILD_OK : errno == EAGAIN ? CHILD_HUNG : CHILD_DIED;

	if (!worked)
		child_stop(child);
	return result;
}

enum child_result child_send(struct child *child, const void *data, size_t size)
{
	return settle(child, socket_send(child->socket, data, size));
}

enum child_result child_receive(struct child *child, void *data, size_t size)
{
	return settle(child, socket_receive(child->socket, data, size));
}

void child_stop(struct child *child)
{
	int status = 0;

	if (!child->pid)
		return;
	close(child->socket);
	kill(child->pid, SIGKILL);
	/* A process stuck in the kernel module ignores even that, so the wait is bounded. */
	for (unsigned pause_us = 100; !waitpid(child->pid, &status, WNOHANG) && pause_us < 1000000;
	     pause_us *= 2)
		usleep(pause_us);
	child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	child->pid = 0;
}

uint64_t clock_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}
