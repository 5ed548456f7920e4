#include "cuda/status.h"

/* The runtime took over the driver's numbers in 10.1. */
#define CUDA_RENUMBERED VERSION(10, 1)

static const struct status_facts {
	unsigned status, old_number;
	const char *name, *text;
} statuses[] = {
	{ 2, 2, "cudaErrorMemoryAllocation", "out of memory" },
	{ 3, 3, "cudaErrorInitializationError", "initialization error" },
	{ 34, 34, "cudaErrorStubLibrary", "CUDA driver is a stub library" },
	{ 35, 35, "cudaErrorInsufficientDriver",
	  "CUDA driver version is insufficient for CUDA runtime version" },
	{ 46, 46, "cudaErrorDevicesUnavailable",
	  "CUDA-capable device(s) is/are busy or unavailable" },
	{ 98, 8, "cudaErrorInvalidDeviceFunction", "invalid device function" },
	{ 100, 38, "cudaErrorNoDevice", "no CUDA-capable device is detected" },
	{ 101, 10, "cudaErrorInvalidDevice", "invalid device ordinal" },
	{ 200, 47, "cudaErrorInvalidKernelImage", "device kernel image is invalid" },
	{ 209, 48, "cudaErrorNoKernelImageForDevice",
	  "no kernel image is available for execution on the device" },
	{ 218, 78, "cudaErrorInvalidPtx", "a PTX JIT compilation failed" },
	{ 221, 81, "cudaErrorJitCompilerNotFound", "PTX JIT compiler library not found" },
	{ 222, 222, "cudaErrorUnsupportedPtxVersion",
	  "the provided PTX was compiled with an unsupported toolchain" },
	{ 223, 223, "cudaErrorJitCompilationDisabled", "PTX JIT compilation was disabled" },
	{ 300, 300, "cudaErrorInvalidSource", "device kernel image is invalid" },
	{ 304, 63, "cudaErrorOperatingSystem",
	  "OS call failed or operation not supported on this OS" },
	{ 400, 33, "cudaErrorInvalidResourceHandle", "invalid resource handle" },
	{ 500, 500, "cudaErrorSymbolNotFound", "named symbol not found" },
	{ 802, 802, "cudaErrorSystemNotReady", "system not yet initialized" },
	{ 803, 803, "cudaErrorSystemDriverMismatch",
	  "system has unsupported display driver / cuda driver combination" },
	{ 804, 804, "cudaErrorCompatNotSupportedOnDevice",
	  "forward compatibility was attempted on non supported HW" },
	{ 805, 805, "cudaErrorMpsConnectionFailed",
	  "MPS client failed to connect to the MPS control daemon or the MPS server" },
	{ 999, 30, "cudaErrorUnknown", "unknown error" },
};

static struct status_facts facts_of(unsigned status)
{
	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		if (statuses[i].status == status)
			return statuses[i];
	return (struct status_facts){ .status = status, .old_number = status };
}

const char *cuda_status_name(unsigned status)
{
	return facts_of(status).name;
}

const char *cuda_status_text(unsigned status)
{
	return facts_of(status).text;
}

bool cuda_status_blames_image(unsigned status)
{
	return status == CUDA_INVALID_DEVICE_FUNCTION || status == CUDA_SYMBOL_NOT_FOUND ||
	       (status >= CUDA_INVALID_IMAGE && status <= CUDA_INVALID_SOURCE &&
		cuda_status_name(status));
}

unsigned cuda_status_number(unsigned status, unsigned runtime)
{
	return runtime && runtime < CUDA_RENUMBERED ? facts_of(status).old_number : status;
}
