/*
 * One experiment of the GPU kit, in a process of its own. It prints the fields of one JSON object.
 *
 *   runner machine                  the first GPU and its driver, as a fatscan target
 *   runner module FILE              load a container, cubin or PTX, launch its kernel, and see
 * which image ran runner calls FILE               the status of each of the driver's load calls
 *   runner runtime LIBRARY CUDART   allocate, open the library, allocate again, and launch
 *   runner selection FILE           which image of each of a file's containers ran, or which error
 * came runner spread FOLDER CUDART     what its libbad.so does to its libgood.so; OPEN_AFTER=1
 * opens it late
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "probe/libcuda.h"

#define NOT_AVAILABLE (-1)

/* Calls a function that returns an int, found by name. */
#define CALL(library, name, types, ...) \
	(dlsym(library, name) ? ((int(*) types)dlsym(library, name))(__VA_ARGS__) : NOT_AVAILABLE)

static char *read_file(const char *path)
{
	FILE *file = fopen(path, "re");
	struct stat status;

	if (!file || fstat(fileno(file), &status))
		exit(2);

	char *bytes = calloc((size_t)status.st_size + 1, 1);
	if (!bytes || fread(bytes, 1, (size_t)status.st_size, file) != (size_t)status.st_size)
		exit(2);
	fclose(file);
	return bytes;
}

/* libcuda.so.1 is a link to a file that is named for the driver: libcuda.so.580.65.06. */
static void print_driver_number(const struct libcuda *cuda)
{
	const char prefix[] = "/libcuda.so.";
	Dl_info info;
	char *path = dladdr(dlsym(cuda->handle, "cuInit"), &info) ? realpath(info.dli_fname, NULL) :
								    NULL;
	const char *name = path ? strstr(path, prefix) : NULL;
	const char *number = name ? name + strlen(prefix) : "";

	if (strspn(number, "0123456789") >= 3 && !number[strspn(number, "0123456789.")])
		printf(", \"driver\": \"%s\"", number);
	free(path);
}

static int describe_machine(const struct libcuda *cuda)
{
	int version = 0, major = 0, minor = 0, device = 0;
	char name[96] = "";

	cuda->cuDriverGetVersion(&version);
	cuda->cuDeviceGet(&device, 0);
	cuda->cuDeviceGetName(name, sizeof(name) - 1, device);
	cuda->cuDeviceGetAttribute(&major, ATTRIBUTE_CAPABILITY_MAJOR, device);
	cuda->cuDeviceGetAttribute(&minor, ATTRIBUTE_CAPABILITY_MINOR, device);
	name[strcspn(name, "\"\\")] = '\0';
	printf("\"gpu\": \"%s\", \"cc\": \"%d.%d\", \"cuda\": \"%d.%d\", \"observed\": true", name,
	       major, minor, version / 1000, version % 1000 / 10);
	print_driver_number(cuda);
	return 0;
}

static int launch_marker(void *library, void *module, unsigned *ret_marker)
{
	unsigned long long memory = 0;
	void *function = NULL, *arguments[] = { &memory };
	int status = CALL(library, "cuModuleGetFunction", (void **, void *, const char *),
			  &function, module, "mark");

	if (!status)
		status = CALL(library, "cuMemAlloc_v2", (unsigned long long *, size_t), &memory,
			      sizeof(*ret_marker));
	if (!status)
		status = CALL(library, "cuLaunchKernel",
			      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
			       unsigned, void *, void **, void **),
			      function, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
	if (!status)
		status = CALL(library, "cuMemcpyDtoH_v2", (void *, unsigned long long, size_t),
			      ret_marker, memory, sizeof(*ret_marker));
	return status;
}

/* A marker is 10,000 for PTX, plus ten times the architecture, plus 1 for f or 2 for a. */
static int run_module(const struct libcuda *cuda, const char *image)
{
	static const char *const suffixes[] = { "", "f", "a" };
	unsigned marker = 0;
	char log[1024];
	void *module;
	int status = libcuda_load(cuda, image, log, sizeof(log), &module);

	if (!status)
		status = launch_marker(cuda->handle, module, &marker);
	printf("\"status\": %d", status);
	if (marker)
		printf(", \"ran\": \"%s_%u%s\"", marker >= 10000 ? "compute" : "sm",
		       marker % 10000 / 10, suffixes[marker % 10 % 3]);
	return 0;
}

/* Here a marker is the image's place in its container. */
static int run_selection(const struct libcuda *cuda, const char *containers)
{
	const size_t header_size = 16;
	uint64_t body_size;

	printf("\"rows\": [");
	for (const char *at = containers; *at; at += header_size + body_size) {
		unsigned marker = 0;
		char log[1024];
		void *module;
		int status = libcuda_load(cuda, at, log, sizeof(log), &module);

		if (!status) {
			status = launch_marker(cuda->handle, module, &marker);
			cuda->cuModuleUnload(module);
		}
		printf(status ? "%s\"%u\"" : "%s\"#%u\"", at == containers ? "" : ", ",
		       status ? (unsigned)status : marker);
		memcpy(&body_size, at + 8, sizeof(body_size));
	}
	printf("]");
	return 0;
}

static void *open_in(const char *folder, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return dlopen(path, RTLD_NOW);
}

static int run_spread(const char *folder, const char *runtime_path)
{
	void *runtime = dlopen(runtime_path, RTLD_NOW), *good = open_in(folder, "libgood.so"),
	     *memory;

	if (!runtime || !good)
		return 2;
	if (getenv("OPEN_AFTER"))
		(void)CALL(runtime, "cudaMalloc", (void **, size_t), &memory, 4);

	void *bad = open_in(folder, "libbad.so");
	if (!bad)
		return 2;
	printf("\"rows\": [\"%d", CALL(runtime, "cudaMalloc", (void **, size_t), &memory, 4));
	printf("\\t%d", CALL(good, "launch", (void)));
	printf(dlsym(bad, "launch") ? "\\t%d\"]" : "\\t-\"]", CALL(bad, "launch", (void)));
	return 0;
}

static int try_each_call(const struct libcuda *cuda, const char *image)
{
	void *module;

	printf("\"cuModuleLoadData\": %d",
	       CALL(cuda->handle, "cuModuleLoadData", (void **, const void *), &module, image));
	printf(", \"cuModuleLoadFatBinary\": %d", CALL(cuda->handle, "cuModuleLoadFatBinary",
						       (void **, const void *), &module, image));
	printf(", \"cuLibraryLoadData\": %d",
	       CALL(cuda->handle, "cuLibraryLoadData",
		    (void **, const void *, void *, void *, unsigned, void *, void *, unsigned),
		    &module, image, NULL, NULL, 0, NULL, NULL, 0));
	return 0;
}

/* The runtime must make the context here, as it does in a program. */
static int run_beside_runtime(const struct libcuda *cuda, const char *path,
			      const char *runtime_path)
{
	static const char *const uses[] = { "launch", "attributes", "copy" };
	void *runtime = dlopen(runtime_path, RTLD_NOW), *memory;
	int mode = 0;

	if (!runtime)
		return 2;
	printf("\"before\": %d", CALL(runtime, "cudaMalloc", (void **, size_t), &memory, 4));

	void *library = dlopen(path, RTLD_NOW);
	if (!library)
		return 2;
	printf(", \"after\": %d", CALL(runtime, "cudaMalloc", (void **, size_t), &memory, 4));
	for (size_t i = 0; i < sizeof(uses) / sizeof(*uses); i++)
		if (dlsym(library, uses[i]))
			printf(", \"%s\": %d", uses[i], CALL(library, uses[i], (void)));
	if (!CALL(cuda->handle, "cuModuleGetLoadingMode", (int *), &mode))
		printf(", \"loading\": \"%s\"", mode == 1 ? "eager" : "lazy");
	return 0;
}

int main(int argc, char **argv)
{
	struct libcuda cuda;

	if (argc < 2 || !libcuda_open(&cuda) || !libcuda_can_list(&cuda))
		return 3;
	if (argc == 4 && !strcmp(argv[1], "runtime"))
		return run_beside_runtime(&cuda, argv[2], argv[3]);

	if (argc == 4 && !strcmp(argv[1], "spread"))
		return run_spread(argv[2], argv[3]);

	int status = libcuda_enter(&cuda, 0);
	if (status) {
		printf("\"context\": %d", status);
		return strcmp(argv[1], "machine") ? 0 : 3;
	}
	if (argc == 2)
		return describe_machine(&cuda);

	char *image = read_file(argv[2]);
	if (!strcmp(argv[1], "selection"))
		status = run_selection(&cuda, image);
	else if (!strcmp(argv[1], "calls"))
		status = try_each_call(&cuda, image);
	else
		status = run_module(&cuda, image);
	free(image);
	return status;
}
