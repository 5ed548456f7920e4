/* CUDA's error codes, with the names and texts of the 13.0 runtime. */
#pragma once

#include "cuda/version.h"

enum cuda_status {
	CUDA_OK = 0,
	CUDA_OUT_OF_MEMORY = 2,
	CUDA_NOT_INITIALIZED = 3,
	CUDA_STUB_LIBRARY = 34,
	CUDA_INSUFFICIENT_DRIVER = 35,
	CUDA_DEVICES_UNAVAILABLE = 46,
	CUDA_INVALID_DEVICE_FUNCTION = 98,
	CUDA_NO_DEVICE = 100,
	CUDA_INVALID_DEVICE = 101,
	CUDA_INVALID_IMAGE = 200,
	CUDA_NO_KERNEL_IMAGE = 209,
	CUDA_INVALID_PTX = 218,
	CUDA_JIT_NOT_FOUND = 221,
	CUDA_UNSUPPORTED_PTX = 222,
	CUDA_JIT_DISABLED = 223,
	CUDA_INVALID_SOURCE = 300,
	CUDA_OPERATING_SYSTEM = 304,
	CUDA_INVALID_HANDLE = 400,
	CUDA_SYMBOL_NOT_FOUND = 500,
	CUDA_SYSTEM_NOT_READY = 802,
	CUDA_DRIVER_MISMATCH = 803,
	CUDA_COMPAT_UNSUPPORTED = 804,
	CUDA_MPS_CONNECTION_FAILED = 805,
	CUDA_UNKNOWN = 999,
};

/* Both give NULL for CUDA_OK and for a code that is not listed above. */
const char *cuda_status_name(unsigned status);
const char *cuda_status_text(unsigned status);
/* Whether the code is about the image that was loaded, and not about the state of the machine. */
bool cuda_status_blames_image(unsigned status);
/* The number that a runtime of this version returns; 0 stands for a current one (rule 28). */
unsigned cuda_status_number(unsigned status, unsigned runtime);
