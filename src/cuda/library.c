#include "cuda/library.h"

#include "cuda/family.h"

/* The first row that matches stands. */
/* clang-format off */
const struct nvidia_library nvidia_libraries[] = {
	{ "the driver",  "cuda|nvidia-*|nvcuvid|nvoptix|cudadebugger", ROLE_DRIVER },
	{ "runtime",     "cudart",                 ROLE_CORE,     "cuda-runtime", "cuda-cudart",  { 11, 12, 13 } },
	{ "cuBLAS",      "cublas|cublasLt|nvblas", ROLE_CORE,     "cublas",       "libcublas",    { 11, 12, 13 } },
	{ "cuDNN",       "cudnn|cudnn_*",          ROLE_CORE,     "cudnn",        "cudnn" },
	{ "cuFFT",       "cufft|cufftw",           ROLE_CORE,     "cufft",        "libcufft",     { 10, 11, 12 } },
	{ "cuRAND",      "curand",                 ROLE_CORE,     "curand",       "libcurand",    { 10, 10, 10 } },
	{ "cuSOLVER",    "cusolver|cusolverMg",    ROLE_CORE,     "cusolver",     "libcusolver",  { 11, 11, 12 } },
	{ "cuSPARSE",    "cusparse",               ROLE_CORE,     "cusparse",     "libcusparse",  { 11, 12, 12 } },
	{ "NCCL",        "nccl",                   ROLE_CORE,     "nccl",         "nccl" },
	{ "cuTENSOR",    "cutensor|cutensorM*",    ROLE_CORE,     NULL,           "cutensor" },
	{ "NPP",         "npp*",                   ROLE_CORE,     "npp",          "libnpp",       { 11 } },
	{ "NVRTC",       "nvrtc|nvrtc.alt|nvrtc-builtins*", ROLE_COMPILER, "cuda-nvrtc", "cuda-nvrtc", { 11, 12, 13 } },
	{ "nvJitLink",   "nvJitLink",              ROLE_COMPILER, "nvjitlink",    "libnvjitlink", { 0, 12, 13 } },
	{ "cuSPARSELt",  "cusparseLt",             ROLE_OPTIONAL, "cusparselt",   "cusparselt" },
	{ "NVSHMEM",     "nvshmem*",               ROLE_OPTIONAL, "nvshmem" },
	{ "cuFile",      "cufile|cufile_rdma",     ROLE_OPTIONAL, "cufile",       "libcufile" },
	{ "nvJPEG",      "nvjpeg",                 ROLE_OPTIONAL, "nvjpeg",       "libnvjpeg",    { 11 } },
	{ "TensorRT",    "nvinfer*|nvonnxparser|nvparsers", ROLE_OPTIONAL },
	{ "CUPTI",       "cupti|nvperf_*|checkpoint|pcsamplingutil", ROLE_TOOL, "cuda-cupti", "cuda-cupti" },
	{ "NVTX",        "nvToolsExt|nvtx3interop", ROLE_TOOL,    "nvtx",         "cuda-nvtx" },
};
/* clang-format on */

const size_t nvidia_library_count = COUNT_OF(nvidia_libraries);

#define FIRST_SONAME_CUDA 11
#define VENDOR_HASH_SIZE 8

static bool stem_matches(const char *stem, const char *patterns)
{
	for (const char *pattern = patterns;; pattern++) {
		const char *at = stem;

		while (*at && to_lower(*at) == to_lower(*pattern) && *pattern != '|' &&
		       *pattern != '*')
			at++, pattern++;
		if (*pattern == '*' || (!*at && (!*pattern || *pattern == '|')))
			return true;
		pattern = strchr(pattern, '|');
		if (!pattern)
			return false;
	}
}

static bool cut_vendor_hash(char *stem)
{
	char *dash = strrchr(stem, '-');

	if (!dash || strlen(dash + 1) < VENDOR_HASH_SIZE ||
	    dash[1 + strspn(dash + 1, "0123456789abcdef")])
		return false;
	*dash = '\0';
	return true;
}

/* cublas64_12, cudart64_110, nvrtc64_120_0, nvJitLink_120_0, nvinfer_10 */
static unsigned cut_windows_version(char *stem)
{
	for (char *at = stem; (at = strchr(at, '_')); at++) {
		unsigned number;

		if (!skip_number(&(const char *){ at + 1 }, &number))
			continue;
		*at = '\0';
		if (ends_with(stem, "64"))
			at[-2] = '\0';
		return number >= 100 && number < 1000 ? number / 10 : number;
	}
	return 0;
}

/* Leaves the stem, and tells whether the name is a library's at all. */
static bool cut_ending(struct library_name *name)
{
	char *stem = name->stem.text, *shared = strstr(stem, ".so"), *dot = strrchr(stem, '.');

	if (dot && (!strcasecmp(dot, ".dll") || !strcasecmp(dot, ".lib"))) {
		*dot = '\0';
		name->is_vendored = cut_vendor_hash(stem);
		name->major = cut_windows_version(stem);
		return true;
	}
	if (shared && (!shared[3] || shared[3] == '.')) {
		if (shared[3])
			skip_number(&(const char *){ shared + 4 }, &name->major);
		*shared = '\0';
		name->is_vendored = cut_vendor_hash(stem);
		return true;
	}
	if (!same_text(dot, ".a"))
		return false;
	*dot = '\0';
	return true;
}

struct library_name library_name_parse(const char *file_name)
{
	const char *at = file_name;
	bool has_prefix = skip_prefix(&at, "lib");
	struct library_name name = { .stem = label_of(at, SIZE_MAX) };

	/* Python's modules are named after the libraries that they wrap, but without "lib".
	 * NVSHMEM's plug-ins lack it too, and have a version. */
	if (!cut_ending(&name) || (!has_prefix && ends_with(file_name, ".so")))
		return name;

	char *variety = strstr(name.stem.text, "_static");
	if (variety)
		*variety = '\0';
	/* Every pattern starts with one of these letters. */
	if (!strchr("cCnNpP", name.stem.text[0]))
		return name;
	for (size_t i = 0; i < nvidia_library_count && !name.library; i++)
		if (stem_matches(name.stem.text, nvidia_libraries[i].patterns))
			name.library = &nvidia_libraries[i];
	return name;
}

unsigned library_cuda_major(const struct library_name *name)
{
	unsigned found = 0;

	for (unsigned i = 0; name->library && name->major && i < COUNT_OF(name->library->sonames);
	     i++) {
		if (name->library->sonames[i] != name->major)
			continue;
		if (found)
			return 0;
		found = FIRST_SONAME_CUDA + i;
	}
	return found;
}

bool library_is_essential(const struct nvidia_library *library)
{
	return library && (starts_with(library->patterns, "cudart") ||
			   starts_with(library->patterns, "cublas") ||
			   starts_with(library->patterns, "cudnn"));
}

bool library_is_of_toolkit(const struct nvidia_library *library)
{
	return library && library->role <= ROLE_COMPILER && library_major_under(library, 12);
}

unsigned library_major_under(const struct nvidia_library *library, unsigned cuda_major)
{
	size_t row = cuda_major - FIRST_SONAME_CUDA;

	return row < COUNT_OF(library->sonames) ? library->sonames[row] : 0;
}

struct label library_file_name(const char *stem, unsigned major, bool windows)
{
	bool is_runtime_11 = same_text(stem, "cudart") && major == 11;

	if (windows)
		return label_printf("%.60s64_%u%s.dll", stem, major, is_runtime_11 ? "0" : "");
	return label_printf("lib%.60s.so.%u%s", stem, major, is_runtime_11 ? ".0" : "");
}

bool library_is_libcuda(const char *file_name)
{
	return same_text(file_name, "libcuda.so") || starts_with(file_name, "libcuda.so.");
}

const char *const compiler_names[COMPILER_COUNT] = { NULL, "NVRTC", "nvJitLink", "ptxas" };

enum compiler compiler_of(const char *file_name)
{
	struct library_name name = library_name_parse(file_name);

	if (same_text(file_name, "ptxas") || same_text(file_name, "ptxas.exe") ||
	    starts_with(file_name, "ptxas-"))
		return COMPILER_PTXAS;
	if (!name.library || name.library->role != ROLE_COMPILER ||
	    strstr(name.stem.text, "builtins"))
		return COMPILER_NONE;
	return strncasecmp(name.stem.text, "nvrtc", strlen("nvrtc")) ? COMPILER_NVJITLINK :
								       COMPILER_NVRTC;
}

bool library_is_torch(const char *file_name)
{
	return family_of_library(file_name) == family_of_torch;
}

static struct label first_stem(const struct nvidia_library *library)
{
	return label_printf("%.*s", (int)strcspn(library->patterns, "|*"), library->patterns);
}

struct label library_word(const char *file_name)
{
	const struct nvidia_library *library = library_name_parse(file_name).library;

	skip_prefix(&file_name, "lib");
	return label_in_lower_case(
		library ? first_stem(library) :
			  label_printf("%.*s",
				       (int)MIN(strcspn(file_name, "."), sizeof(struct label) - 1),
				       file_name));
}

const struct nvidia_library *library_of_word(const char *word)
{
	for (size_t i = 0; i < nvidia_library_count; i++) {
		const struct nvidia_library *library = &nvidia_libraries[i];

		if (library->role != ROLE_DRIVER && (!strcasecmp(word, first_stem(library).text) ||
						     names_are_alike(word, library->wheel)))
			return library;
	}
	return NULL;
}

struct label library_short_name(const struct nvidia_library *library)
{
	return label_in_lower_case(first_stem(library));
}

const char *library_opened_later(const struct library_name *name, bool windows)
{
	if (!same_text(name->stem.text, "cudnn"))
		return NULL;
	if (name->major == 8)
		return windows ? "cudnn_ops_infer64_8.dll" : "libcudnn_ops_infer.so.8";
	if (name->major == 9)
		return windows ? "cudnn_ops64_9.dll" : "libcudnn_ops.so.9";
	return NULL;
}

bool library_is_on_every_machine(const char *need)
{
	static const char *const starts[] = {
		"libc.so",	"libm.so",	 "libmvec.so",	"libdl.so",
		"librt.so",	"libpthread.so", "libutil.so",	"libresolv.so",
		"libnsl.so.1",	"libanl.so",	 "libgcc_s.so", "libstdc++.so",
		"libatomic.so", "libz.so.1",	 "ld-linux",	"ld64.so",
	};

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (starts_with(need, starts[i]))
			return true;
	return false;
}
