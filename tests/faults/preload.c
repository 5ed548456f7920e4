/*
 * Makes one call fail. FAULT_KIND is "read" or "allocation", and FAULT_NUMBER says which call,
 * from 1. With FAULT_NUMBER=0 nothing fails, and the number of calls goes to the file FAULT_COUNT.
 * Only allocations that the program makes itself are counted, and not those within its libraries.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static const char *kind;
static long number;
static atomic_long calls;
static const void *program;

static const void *object_of(const void *address)
{
	Dl_info info;

	return dladdr(address, &info) ? info.dli_fbase : NULL;
}

__attribute__((constructor)) static void start(void)
{
	program = object_of(
		(const void *)getauxval(AT_ENTRY)); /* NOLINT(performance-no-int-to-ptr) */
	const char *given = getenv("FAULT_NUMBER");
	number = given ? strtol(given, NULL, 10) : 0;
	kind = getenv("FAULT_KIND");
}

__attribute__((destructor)) static void finish(void)
{
	FILE *out = number ? NULL : fopen(getenv("FAULT_COUNT"), "we");

	if (out) {
		fprintf(out, "%ld\n", (long)calls);
		fclose(out);
	}
}

static bool fails(const char *of_kind, int error)
{
	if (!kind || strcmp(kind, of_kind) != 0 || ++calls != number)
		return false;
	errno = error;
	return true;
}

#define ALLOCATION_FAILS()                                               \
	(program && object_of(__builtin_return_address(0)) == program && \
	 fails("allocation", ENOMEM))

void *malloc(size_t size)
{
	return ALLOCATION_FAILS() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return ALLOCATION_FAILS() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return ALLOCATION_FAILS() ? NULL : __libc_realloc(old, size);
}

void *reallocarray(void *old, size_t count, size_t size)
{
	return ALLOCATION_FAILS() ? NULL : __libc_realloc(old, count * size);
}

char *strdup(const char *text)
{
	char *copy = ALLOCATION_FAILS() ? NULL : __libc_malloc(strlen(text) + 1);

	return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

int vasprintf(char **ret, const char *format, va_list arguments)
{
	int (*real)(char **, const char *, va_list) = dlsym(RTLD_NEXT, "vasprintf");

	return ALLOCATION_FAILS() ? -1 : real(ret, format, arguments);
}

ssize_t read(int fd, void *to, size_t size)
{
	return fails("read", EIO) ? -1 : syscall(SYS_read, fd, to, size);
}

ssize_t pread64(int fd, void *to, size_t size, off64_t at)
{
	return fails("read", EIO) ? -1 : syscall(SYS_pread64, fd, to, size, at);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
