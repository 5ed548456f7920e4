#include "loader/torch.h"

#include "cuda/version.h"
#include "model/package_version.h"

static const char *const nothing[] = { NULL }, *const compilers[] = { "nvrtc", "nvJitLink", NULL };
static const char *const in_2_10[] = { "cublas",       "cudnn",	     "nvrtc",	   "cudart",
				       "cupti",	       "cufft",	     "curand",	   "nvJitLink",
				       "cusparse",     "cusparseLt", "cusolver",   "nccl",
				       "nvshmem_host", "cufile",     "nvToolsExt", NULL };
static const char *const in_2_11[] = { "cublasLt",  "cublas",	    "cudnn",	  "nvrtc",
				       "cudart",    "cupti",	    "cufft",	  "curand",
				       "nvJitLink", "cusparse",	    "cusparseLt", "cusolver",
				       "nccl",	    "nvshmem_host", "cufile",	  "nvToolsExt",
				       NULL };

static const struct torch_preloads rows[] = {
	{ 0, .stems = nothing },
	{ VERSION(2, 6), .needs_runtime_of_wheel = true, .stops_at_missing = true, compilers },
	{ VERSION(2, 9), .stops_at_missing = true, compilers },
	{ VERSION(2, 10), .stops_at_missing = true, in_2_10 },
	{ VERSION(2, 11), .stops_at_missing = true, in_2_11 },
	{ VERSION(2, 14), .stems = in_2_11 },
};

const struct torch_preloads *torch_preloads_of(const struct package *torch)
{
	unsigned release = package_version_minor_release(torch ? torch->version : NULL);
	const struct torch_preloads *row = &rows[COUNT_OF(rows) - 1];

	while (row->first_release > release)
		row--;
	return row;
}

const struct torch_preloads *torch_preloads_after_failure(void)
{
	return &rows[COUNT_OF(rows) - 1];
}
