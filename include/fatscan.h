/*
 * libfatscan: finds the CUDA device code in files and packages, and predicts what will load.
 * libfatscan(3) is the manual.
 *
 * Records are allocated by the library and are read-only. Each begins with its own size and only
 * ever grows at its end, so reach records through the pointers given, and never by arithmetic.
 * Kinds, outcomes and reasons are strings, spelled as in fatscan-json(5); later releases may add
 * values. What is not known is NULL.
 *
 * The library never prints, forks, loads libcuda or runs what it scans. One scan or job is for one
 * thread at a time; records and targets may be read from any number. If a small allocation fails,
 * it aborts.
 */
#ifndef FATSCAN_H
#define FATSCAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FATSCAN_VERSION "1.3.0"

enum fatscan_status {
	FATSCAN_OK = 0,
	FATSCAN_MISUSE =
		-1, /* a NULL or stale argument, or options that this release does not know */
	FATSCAN_UNREADABLE = -2, /* fatscan_error() or fatscan_job_error() says why */
	FATSCAN_USAGE =
		-3, /* a job's command, option or value is wrong; fatscan_job_error() says how */
	FATSCAN_CANCELLED = -4
};

enum fatscan_flag {
	FATSCAN_NO_SWEEP = 1, /* look only in nvcc's own sections */
	FATSCAN_DEEP = 2 /* unpack every image to its end, to find damage anywhere */
};

/* The one record that the caller allocates: zero it, and set struct_size to its sizeof. */
struct fatscan_options {
	size_t struct_size;
	uint32_t flags;
	uint32_t threads; /* 0 for every core; 1 starts no thread */
};

struct fatscan_image {
	size_t struct_size;
	const char *kind;
	const char *arch; /* "sm_90a", "compute_80" */
	const char *ptx_isa;
	const char *toolkit;
	const char *compression;
	const char *options;
	const char *identifier;
	uint64_t stored_size;
	uint64_t unpacked_size;
	int32_t toolkit_inferred;
	int32_t debug;
};

struct fatscan_container {
	size_t struct_size;
	const char *origin;
	const char *section;
	const char *member; /* of a static library */
	const char *source;
	uint64_t offset;
	uint64_t size;
	const struct fatscan_image *const *images;
	size_t image_count;
	int32_t has_kernels; /* 1, 0, or -1 if not known */
	uint32_t device_link; /* shared by a device link and its inputs; 0 for none */
};

struct fatscan_problem {
	size_t struct_size;
	const char *kind;
	const char *message;
};

/* A file with problems has not been read whole: never take it for one without device code. */
struct fatscan_file {
	size_t struct_size;
	const char *path; /* "pkg.whl!dir/lib.so" within a package */
	const char *format;
	const char *host_arch; /* "x86-64" */
	const char *runtime; /* the CUDA runtime's version, as a lower bound */
	const char *driver_floor; /* the oldest driver branch on which some GPU loads it */
	uint64_t size;
	const struct fatscan_container *const *containers;
	size_t container_count;
	const struct fatscan_problem *const *problems;
	size_t problem_count;
};

struct fatscan_claim {
	size_t struct_size;
	const char *kind; /* "tags", "requires", "constrains", "classifiers" or "variant" */
	const char *text;
};

struct fatscan_package {
	size_t struct_size;
	const char *path;
	const char *format;
	const char *name;
	const char *version;
	const struct fatscan_claim *const *claims;
	size_t claim_count;
};

struct fatscan_kernel {
	size_t struct_size;
	const char *symbol;
	const char *name; /* demangled */
};

struct fatscan_load {
	size_t struct_size;
	const char *outcome;
	const char *reason;
	const char *error;
	int64_t image; /* the index of the image that the driver picks, or -1 */
};

struct fatscan_verdict {
	size_t struct_size;
	const char *verdict;
	const char *error; /* "cudaErrorNoKernelImageForDevice" */
	const char *reason;
	const char *assumption;
	const char *fix_driver; /* the nearest driver branch that fixes it */
	const char *path; /* of the file, or the variants, that decided it */
	const struct fatscan_load *const
		*loads; /* one for each container; none for a set of files */
	size_t load_count;
};

struct fatscan_fix {
	size_t struct_size;
	const char *kind;
	const char *message;
	const char *first_driver; /* of a fix of the kind "driver" */
	const char *last_driver; /* NULL if every later driver will do */
	const char *command;
};

struct fatscan_cause {
	size_t struct_size;
	const char *answer;
	const char *reason;
	const char *message; /* whole sentences, as the tool prints them */
	const char *error; /* "cudaErrorNoKernelImageForDevice" */
	const char *error_text; /* as the user saw it */
	const char *package;
	const char *package_version;
	const char *const *paths; /* the largest file first */
	size_t path_count;
	const struct fatscan_fix *const *fixes;
	size_t fix_count;
};

/* Whether everything that a job scanned loads on one target. */
struct fatscan_answer {
	size_t struct_size;
	const char *answer; /* "loads", "limited", "fails", "unknown" or "none" */
	const char *gpu;
	const char *cc;
	const char *driver;
	const char *oldest_driver; /* on which it does not fail for this GPU */
	uint64_t jit_size; /* of the PTX that the driver may have to compile */
	const struct fatscan_cause *const *causes; /* the weightiest first */
	size_t cause_count;
	/* The answer holds only if the machine has what these ask for. */
	const struct fatscan_cause *const *conditions;
	size_t condition_count;
};

/* What the tool would give. */
struct fatscan_result {
	size_t struct_size;
	const char *document; /* its standard output, with a NUL after it */
	size_t document_size;
	const char *const *messages; /* its standard error, a line each */
	size_t message_count;
	const struct fatscan_answer *const *answers; /* one for each target */
	size_t answer_count;
	int32_t exit_status; /* 0, 1 or 3 */
};

struct fatscan_job;
struct fatscan_scan;
struct fatscan_target;

/* The release of the library that is running, as FATSCAN_VERSION is the header's. */
const char *fatscan_version(void);

/*
 * A job is one run of a command of the tool, through the same code: "scan" for the summary, or
 * "list", "extract", "check", "diff", "size", "archs" or "machine". It never asks this machine's
 * driver.
 */
int fatscan_job_new(const char *command, struct fatscan_job **ret);
/* A path, or whatever else the command takes as an operand. Both of these copy their strings. */
int fatscan_job_add(struct fatscan_job *job, const char *operand);
/* A long option's name, without the dashes. value is NULL for a flag. */
int fatscan_job_set(struct fatscan_job *job, const char *option, const char *value);
/* A job runs once. The result lasts as long as the job. */
int fatscan_job_run(struct fatscan_job *job, const struct fatscan_result **ret);
/* Makes fatscan_job_run() give FATSCAN_CANCELLED soon. Any thread or signal handler may call it. */
void fatscan_job_cancel(struct fatscan_job *job);
/* Why the job's last call gave FATSCAN_USAGE or FATSCAN_UNREADABLE. */
const char *fatscan_job_error(const struct fatscan_job *job);
void fatscan_job_free(struct fatscan_job *job);

/*
 * Starts scanning a file, package, directory or saved report. options may be NULL. A path that
 * cannot be read is no failure here: it comes as a file with a problem.
 */
int fatscan_open(const char *path, const struct fatscan_options *options,
		 struct fatscan_scan **ret);
/* The same for bytes in memory, which must outlast the scan. */
int fatscan_open_memory(const char *name, const void *data, size_t size,
			const struct fatscan_options *options, struct fatscan_scan **ret);
/* Records that it gave out stay valid. NULL is allowed, here and in each function that frees. */
void fatscan_close(struct fatscan_scan *scan);

/*
 * Pulls the next record, and returns 1; or 0 at the end. One of *ret_file and *ret_package is set,
 * and the caller frees it. A package follows its last member. With ret_package NULL, packages are
 * skipped.
 */
int fatscan_next(struct fatscan_scan *scan, const struct fatscan_file **ret_file,
		 const struct fatscan_package **ret_package);
void fatscan_file_free(const struct fatscan_file *file);
void fatscan_package_free(const struct fatscan_package *package);

/* These two work on the file pulled last. What they give is the scan's, and lasts until its next
 * call. */
int fatscan_payload(struct fatscan_scan *scan, const struct fatscan_image *image,
		    const void **ret_data, size_t *ret_size);
int fatscan_kernels(struct fatscan_scan *scan, const struct fatscan_container *container,
		    const struct fatscan_kernel *const **ret_kernels, size_t *ret_count);
/* Why the scan's last call gave FATSCAN_UNREADABLE. */
const char *fatscan_error(const struct fatscan_scan *scan);

/*
 * Parses "GPU[@DRIVER]". environment is NULL, or a NULL-ended list of "CUDA_NAME=VALUE".
 * On FATSCAN_UNREADABLE the reason is written to error, which may be NULL.
 */
int fatscan_target_parse(const char *text, const char *const *environment, char *error,
			 size_t error_size, struct fatscan_target **ret);
void fatscan_target_free(struct fatscan_target *target);

/* The caller frees the verdict, which depends on neither argument. */
int fatscan_predict(const struct fatscan_file *file, const struct fatscan_target *target,
		    const struct fatscan_verdict **ret);
/* The worst verdict among the files, where of a set of variants only the best counts. */
int fatscan_predict_set(const struct fatscan_file *const *files, size_t count,
			const struct fatscan_target *target, const struct fatscan_verdict **ret);
void fatscan_verdict_free(const struct fatscan_verdict *verdict);

#ifdef __cplusplus
}
#endif

#endif
