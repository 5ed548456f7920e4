/*
 * A stand-in for libcuda, steered by the environment. It touches no device.
 *
 *   STAND_IN_VERSION  what cuDriverGetVersion gives (12020)
 *   STAND_IN_INIT     cuInit's status, or "crash" or "hang"; 34 makes it the toolkit's stub
 *   STAND_IN_GPUS     "NAME=90;NAME=75" (one H100)
 *   STAND_IN_LOAD     the status of each load, or "crash" or "hang" (0)
 *   STAND_IN_ONLY     applies STAND_IN_LOAD only to images that hold this text; the rest load
 *   STAND_IN_MARKER    what any kernel writes
 *   STAND_IN_MODE      the GPUs' compute mode (0)
 *   STAND_IN_EXCLUSIVE a file: only the process that holds its lock gets a context
 */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// NOLINTBEGIN(misc-unused-parameters): the signatures are the driver's
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define STUB_LIBRARY 34
#define DEVICES_UNAVAILABLE 46

static const char *setting(const char *name, const char *fallback)
{
	return getenv(name) ? getenv(name) : fallback;
}

static int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static int act(const char *behaviour)
{
	if (!strcmp(behaviour, "crash"))
		raise(SIGSEGV);
	while (!strcmp(behaviour, "hang"))
		pause();
	return number(behaviour);
}

static const char *gpu(int ordinal)
{
	const char *at = setting("STAND_IN_GPUS", "NVIDIA H100 80GB HBM3=90");

	for (; at && ordinal; ordinal--)
		at = strchr(at, ';') ? strchr(at, ';') + 1 : NULL;
	return at && *at ? at : NULL;
}

int cuInit(unsigned flags)
{
	return act(setting("STAND_IN_INIT", "0"));
}

int cuDriverGetVersion(int *version)
{
	if (number(setting("STAND_IN_INIT", "0")) == STUB_LIBRARY)
		return STUB_LIBRARY;
	*version = number(setting("STAND_IN_VERSION", "12020"));
	return 0;
}

int cuDeviceGetCount(int *count)
{
	for (*count = 0; gpu(*count);)
		++*count;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
	snprintf(name, (size_t)size, "%.*s", (int)strcspn(gpu(device), "="), gpu(device));
	return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
	int sm = number(strchr(gpu(device), '=') + 1);

	*value = attribute == 75 ? sm / 10 : sm % 10;
	if (attribute == 20)
		*value = number(setting("STAND_IN_MODE", "0"));
	return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
	const char *lock = getenv("STAND_IN_EXCLUSIVE");

	*context = NULL;
	if (lock && flock(open(lock, O_CREAT | O_RDWR, 0600), LOCK_EX | LOCK_NB))
		return DEVICES_UNAVAILABLE;
	return 0;
}

int cuCtxSetCurrent(void *context)
{
	return 0;
}

int cuModuleLoadDataEx(void **module, const char *image, unsigned count, int *options,
		       void **values)
{
	const char *only = setting("STAND_IN_ONLY", "");
	uint64_t body_size = 0;

	if (*only)
		memcpy(&body_size, image + 8, sizeof(body_size));

	int status = memmem(image, 16 + body_size, only, strlen(only)) ?
			     act(setting("STAND_IN_LOAD", "0")) :
			     0;
	if (status == 218 || status == 222)
		snprintf(values[0], (size_t)values[1], "ptxas fatal : the stand-in refuses");
	*module = NULL;
	return status;
}

int cuModuleUnload(void *module)
{
	return 0;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
	return 0;
}

int cuMemAlloc_v2(unsigned long long *memory, size_t size)
{
	return 0;
}

int cuLaunchKernel(void *function, ...)
{
	return 0;
}

int cuMemcpyDtoH_v2(unsigned *to, unsigned long long from, size_t size)
{
	*to = (unsigned)number(setting("STAND_IN_MARKER", "0"));
	return 0;
}
// NOLINTEND(misc-unused-parameters)
