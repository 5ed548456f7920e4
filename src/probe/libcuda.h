/* The few functions of libcuda that we call, with the signatures that cuda.h gives them. Only for a
 * child process. */
#pragma once

#include <stdbool.h>

#define ATTRIBUTE_COMPUTE_MODE 20
#define COMPUTE_MODE_PROHIBITED 2
#define COMPUTE_MODE_EXCLUSIVE 3
#define ATTRIBUTE_CAPABILITY_MAJOR 75
#define ATTRIBUTE_CAPABILITY_MINOR 76
#define JIT_ERROR_LOG_BUFFER 5
#define JIT_ERROR_LOG_BUFFER_SIZE 6

struct libcuda {
	void *handle;
	int (*cuDriverGetVersion)(int *version);
	int (*cuInit)(unsigned flags);
	int (*cuDeviceGetCount)(int *count);
	int (*cuDeviceGet)(int *device, int ordinal);
	int (*cuDeviceGetName)(char *name, int size, int device);
	int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
	/* Only trial loads need the rest. */
	int (*cuDevicePrimaryCtxRetain)(void **context, int device);
	int (*cuCtxSetCurrent)(void *context);
	int (*cuModuleLoadDataEx)(void **module, const void *image, unsigned count, int *options,
				  void **values);
	int (*cuModuleUnload)(void *module);
};

/* False if the library cannot be opened; dlerror() then says why. A function that it lacks is NULL.
 */
bool libcuda_open(struct libcuda *ret);
bool libcuda_can_list(const struct libcuda *cuda);
/* Makes a GPU's primary context current. Gives a CUDA error code, or -1 if the library lacks the
 * functions. */
int libcuda_enter(const struct libcuda *cuda, int ordinal);
/* Loads a module, with the JIT compiler's complaints in @log. */
int libcuda_load(const struct libcuda *cuda, const void *image, char *log, unsigned log_size,
		 void **ret_module);
