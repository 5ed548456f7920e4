/*
 * NVIDIA's own libraries: the one place where fatscan knows a file by its name. Source: the
 * contents of NVIDIA's wheels and of conda-forge's packages for CUDA 11 to 13.
 */
#pragma once

#include "cuda/version.h"

enum role {
	ROLE_CORE,
	ROLE_COMPILER,
	ROLE_OPTIONAL, /* programs that link it run without using it */
	ROLE_TOOL, /* for profilers */
	ROLE_DRIVER, /* comes with the driver, never with an application */
};

struct nvidia_library {
	const char *title; /* "cuBLAS" */
	const char *patterns; /* of its files' stems, separated by '|' */
	enum role role;
	const char *wheel; /* its supplier on PyPI, without "nvidia-" and any "-cu12"; or NULL */
	const char *conda; /* its supplier on conda-forge, from CUDA 12 on; or NULL */
	/* The major in its SONAME under CUDA 11, 12 and 13; zeros if it has numbers of its own. */
	unsigned sonames[3];
};

/* What a file's name says: libcublas-3f3c6934.so.12.4, libcublas_static.a, cublas64_12.dll. */
struct library_name {
	const struct nvidia_library *library; /* NULL if it is not one of NVIDIA's */
	struct label stem; /* "cublas" */
	unsigned major; /* 0 if the name has none */
	bool is_vendored; /* auditwheel or delvewheel has put a hash into it */
};

extern const struct nvidia_library nvidia_libraries[];
extern const size_t nvidia_library_count;

struct library_name library_name_parse(const char *file_name);
/* The CUDA major that a library's name stands for, or 0 if it does not tell. */
unsigned library_cuda_major(const struct library_name *name);
/* cuDNN 8 and 9 are a thin front that opens its parts by dlopen: the name of one of those, or NULL.
 */
const char *library_opened_later(const struct library_name *name, bool windows);
/* Whether a program that opens it can do nothing on a GPU without it: the runtime, cuBLAS and
 * cuDNN. */
bool library_is_essential(const struct nvidia_library *library);
/* Whether it is a library or compiler of the CUDA toolkit itself, unlike cuDNN or NCCL. It may be
 * NULL. */
bool library_is_of_toolkit(const struct nvidia_library *library);

/* Its major under a CUDA major, or 0 if it has numbers of its own. */
unsigned library_major_under(const struct nvidia_library *library, unsigned cuda_major);
/* "libcublas.so.12" or "cublas64_12.dll" */
struct label library_file_name(const char *stem, unsigned major, bool windows);
/* Whether the name is that of libcuda itself. */
bool library_is_libcuda(const char *file_name);
/* The compilers that programs run on their users' machines. */
enum compiler { COMPILER_NONE, COMPILER_NVRTC, COMPILER_NVJITLINK, COMPILER_PTXAS, COMPILER_COUNT };

extern const char *const compiler_names[COMPILER_COUNT];

enum compiler compiler_of(const char *file_name);
/* libc10 and libtorch, with their parts. */
bool library_is_torch(const char *file_name);
/* What "import torch" opens first. */
#define TORCH_GLOBAL_DEPS "libtorch_global_deps.so"

/* What a program's source would call a library, whatever its system and version: "cublas" for each
 * file of cuBLAS, and "foo" for libFoo.so.1. */
struct label library_word(const char *file_name);
/* That word for one of NVIDIA's libraries, which also names its extra of cuda-toolkit. */
struct label library_short_name(const struct nvidia_library *library);
/* By that word, or by the folder of its wheel, as in "cuda_runtime"; NULL for any other. */
const struct nvidia_library *library_of_word(const char *word);

/* The C and C++ runtimes, which every machine that runs Python has (PEP 600). */
bool library_is_on_every_machine(const char *need);
/* That of the oldest distributions that CUDA still serves. */
#define USUAL_GLIBC "GLIBC_2.28"
