#include "probe/libcuda.h"

#include <dlfcn.h>
#include <stdint.h>

#define BIND(cuda, name) ((cuda)->name = (__typeof__((cuda)->name))dlsym((cuda)->handle, #name))

bool libcuda_open(struct libcuda *ret)
{
	*ret = (struct libcuda){ .handle = dlopen("libcuda.so.1", RTLD_NOW) };
	if (!ret->handle)
		return false;
	BIND(ret, cuDriverGetVersion);
	BIND(ret, cuInit);
	BIND(ret, cuDeviceGetCount);
	BIND(ret, cuDeviceGet);
	BIND(ret, cuDeviceGetName);
	BIND(ret, cuDeviceGetAttribute);
	BIND(ret, cuDevicePrimaryCtxRetain);
	BIND(ret, cuCtxSetCurrent);
	BIND(ret, cuModuleLoadDataEx);
	BIND(ret, cuModuleUnload);
	return true;
}

bool libcuda_can_list(const struct libcuda *cuda)
{
	return cuda->cuDeviceGetCount && cuda->cuDeviceGet && cuda->cuDeviceGetName &&
	       cuda->cuDeviceGetAttribute;
}

int libcuda_enter(const struct libcuda *cuda, int ordinal)
{
	void *context;
	int device;

	if (!cuda->cuInit || !cuda->cuDeviceGet || !cuda->cuDevicePrimaryCtxRetain ||
	    !cuda->cuCtxSetCurrent || !cuda->cuModuleLoadDataEx || !cuda->cuModuleUnload)
		return -1;

	int status = cuda->cuInit(0);
	if (!status)
		status = cuda->cuDeviceGet(&device, ordinal);
	if (!status)
		status = cuda->cuDevicePrimaryCtxRetain(&context, device);
	return status ? status : cuda->cuCtxSetCurrent(context);
}

int libcuda_load(const struct libcuda *cuda, const void *image, char *log, unsigned log_size,
		 void **ret_module)
{
	int options[] = { JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE };
	/* The interface passes integers in pointers. */
	void *values[] = { log, (void *)(uintptr_t)log_size }; // NOLINT(performance-no-int-to-ptr)

	log[0] = '\0';

	int status = cuda->cuModuleLoadDataEx(ret_module, image, 2, options, values);
	log[log_size - 1] = '\0';
	return status;
}
