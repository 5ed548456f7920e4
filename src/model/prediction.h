/*
 * What predict/ says of one file, as plain data. The name tables give each enum's spelling in
 * reports, which is part of the interface.
 */
#pragma once

#include "cuda/status.h"
#include "model/file.h"
#include "model/target.h"

/* Of one container. */
enum outcome {
	OUTCOME_NATIVE,
	OUTCOME_JIT,
	OUTCOME_FAILS,
	OUTCOME_UNKNOWN,
	OUTCOME_UNUSED,
	OUTCOME_COUNT
};

enum reason {
	REASON_NONE,
	/* Why a container or file fails. */
	REASON_NO_IMAGE,
	REASON_PTX_TOO_NEW,
	REASON_PTX_TARGET,
	REASON_SASS_TOO_NEW,
	REASON_ZSTD,
	REASON_GROUP, /* on a driver before 580, this is only a doubt */
	REASON_JIT_DISABLED,
	REASON_ARCH_MISMATCH,
	REASON_RUNTIME_TOO_NEW,
	REASON_DRIVER_FUNCTION,
	REASON_GPU_DROPPED,
	REASON_GPU_TOO_NEW,
	REASON_DEVICE_LINK_MISSING,
	/* Why it is unknown. */
	REASON_DAMAGED,
	REASON_UNKNOWN_IMAGE,
	REASON_DOUBTFUL_FIT,
	REASON_NEWER_THAN_TABLES,
	REASON_SHARED_INPUTS,
	REASON_NEWER_TOOLKIT,
	/* Why a container is unused. */
	REASON_LINK_STUB,
	REASON_NOTHING_TO_LOAD,
	REASON_COUNT
};

/* A step of the prediction that no document or report confirms, or that reports dispute. */
enum assumption {
	ASSUME_NOTHING,
	ASSUME_NO_SECOND_TRY,
	ASSUME_SUFFIX_SKIPPED,
	ASSUME_DOUBTFUL_LOADS_TOO,
	ASSUME_ORIN_ISOLATED,
	ASSUME_ORIN_SHARES,
	ASSUME_THOR_ALIAS,
	ASSUME_UNCHOSEN_ZSTD,
	ASSUME_SETTING_ERROR,
	ASSUME_NO_DEVICE,
	ASSUME_RUNTIME_VERSION,
	ASSUME_NO_OTHER_LINK,
	ASSUME_COMPAT_BRANCH,
	ASSUMPTION_COUNT
};

/* Why the driver does not consider an image. */
enum miss {
	MISS_NONE,
	MISS_NEVER_LOADED, /* LTO IR and the like */
	MISS_JIT_FORCED,
	MISS_NEWER_GPU,
	MISS_ONE_GPU, /* it has an "a" suffix */
	MISS_ONE_FAMILY,
	MISS_JETSON,
	MISS_OLDER_GENERATION,
	MISS_COUNT
};

/* What the driver does with one container. */
struct load {
	enum outcome outcome;
	enum reason reason;
	enum assumption assumption;
	enum cuda_status status;
	int image; /* the one that was picked, or -1; it is `input`'s if that is set */
	const struct container *input; /* the -rdc input that decided a device link's outcome */
	bool is_left_out; /* of an input: the driver links the others without it (rule 11) */
};

/* From best to worst, as variants are ranked. */
enum verdict_kind {
	VERDICT_NATIVE,
	VERDICT_JIT,
	VERDICT_PARTIAL,
	VERDICT_UNKNOWN,
	VERDICT_FAILS,
	VERDICT_NONE,
	VERDICT_COUNT
};

/* What a failure takes down (rule 26). */
enum scope { SCOPE_CONTAINER, SCOPE_FILE, SCOPE_PROCESS, SCOPE_COUNT };

/* Why a container leaves a GPU out, the one most likely to be a mistake first. */
enum gap {
	GAP_SKIPS,
	GAP_NEEDS_DRIVER,
	GAP_STOPS_EARLIER,
	GAP_STARTS_LATER,
	GAP_SPECIALISED,
	GAP_COUNT
};

/* Containers that are alike in all that decides a load. A library of thousands has a few dozen
 * shapes. */
struct shape {
	const struct container *example;
	size_t count;
	bool counts; /* towards the verdict, even if its error does not spread */
};

/* A file, made ready for many targets. It borrows the file. */
struct profile {
	const struct file *file;
	VEC(struct shape) shapes;
	uint32_t *shape_of; /* for each container */
	unsigned link_count;
	bool by_embedded; /* nothing registered has kernels */
	bool has_kernels; /* something counts towards its verdicts */
	unsigned oldest_toolkit,
		newest_toolkit; /* of what nvcc linked in; else of what is embedded */
	const char *driver_function; /* the newest that it imports, or NULL */
	unsigned driver_function_since;
};

/* The facts about one file's containers on one target. */
struct verdict {
	enum verdict_kind kind;
	enum scope scope;
	struct load
		cause; /* what decided it: the failure, the unknown, or the least favourable load */
	const struct container *culprit; /* NULL for a gate or a problem of the whole file */
	size_t outcomes[OUTCOME_COUNT]; /* of the containers that count */
	size_t gaps[GAP_COUNT];
};

/* Sets of GPUs by their verdict on the newest driver. Drivers are CUDA versions; 0 is none. */
struct coverage {
	uint64_t native, jit, partial, unknown;
	/* The oldest driver on which some GPU loads the file. For a file without kernels, the
	 * oldest on which it harms no GPU. */
	unsigned floor;
	unsigned jit_floor; /* the same for the GPUs that need its PTX */
	bool floor_is_lower_bound; /* only embedded code shows it */
	uint16_t floor_of[ARCH_LATER + 1];
};

enum trial_state { TRIAL_NOT_TRIED, TRIAL_ANSWERED, TRIAL_CRASHED, TRIAL_HUNG, TRIAL_STATE_COUNT };

enum agreement {
	AGREEMENT_NOT_TRIED,
	AGREEMENT_AGREES,
	AGREEMENT_DISAGREES,
	AGREEMENT_CANNOT_TELL, /* the bytes alone are not what the program loads (rule 11) */
	AGREEMENT_SETTLED, /* the prediction was "unknown" */
	AGREEMENT_NO_ANSWER, /* the driver crashed, hung, or failed for a cause of its own */
	AGREEMENT_COUNT
};

/* What a real driver said when it was handed a container (rule 32). */
struct trial {
	enum trial_state state;
	unsigned status; /* the driver's error code; 0 if it loaded */
	const char *log; /* the JIT compiler's, or NULL */
	struct load predicted;
	enum agreement agreement;
	size_t stands_for; /* how many embedded containers that are like it, itself included; else 0
			    */
};

/* How --verify goes about it. */
struct trial_options {
	unsigned timeout_s, jobs;
	bool tries_all; /* of like embedded containers, and not only one */
};

extern const char *const outcome_names[OUTCOME_COUNT];
extern const char *const reason_names[REASON_COUNT];
extern const char *const assumption_names[ASSUMPTION_COUNT];
extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const scope_names[SCOPE_COUNT];
extern const char *const gap_names[GAP_COUNT];
extern const char *const trial_state_names[TRIAL_STATE_COUNT];
extern const char *const agreement_names[AGREEMENT_COUNT];

static inline struct load load_of(enum outcome outcome, enum reason reason, enum cuda_status status)
{
	return (struct load){ .outcome = outcome, .reason = reason, .status = status, .image = -1 };
}

static inline bool load_succeeds(struct load load)
{
	return load.outcome == OUTCOME_NATIVE || load.outcome == OUTCOME_JIT;
}

/* There is code for the GPU, and the driver will not have it. */
static inline bool load_is_refused(struct load load)
{
	return load.outcome == OUTCOME_FAILS && load.reason != REASON_NO_IMAGE;
}

/* Whether a shape's load is part of its file's verdict. */
static inline bool load_counts(const struct shape *shape, struct load load)
{
	return shape->counts || load.is_left_out;
}

/* The container whose images decided. */
static inline const struct container *load_container_of(struct load load,
							const struct container *container)
{
	return load.input ? load.input : container;
}

/* NULL if none was picked. */
static inline const struct image *load_image_of(struct load load, const struct container *container)
{
	container = load_container_of(load, container);
	return container && load.image >= 0 ? &container->images[load.image] : NULL;
}

static inline size_t shape_number(const struct profile *profile, const struct container *container)
{
	return profile->shape_of[container - profile->file->containers.at];
}

static inline bool container_counts(const struct profile *profile,
				    const struct container *container)
{
	return profile->shapes.at[shape_number(profile, container)].counts;
}

static inline size_t verdict_loaded(const struct verdict *verdict)
{
	return verdict->outcomes[OUTCOME_NATIVE] + verdict->outcomes[OUTCOME_JIT];
}

static inline size_t verdict_counted(const struct verdict *verdict)
{
	return verdict_loaded(verdict) + verdict->outcomes[OUTCOME_FAILS] +
	       verdict->outcomes[OUTCOME_UNKNOWN];
}

static inline bool verdict_has_failure(const struct verdict *verdict)
{
	return verdict->kind == VERDICT_FAILS || verdict->kind == VERDICT_PARTIAL;
}

static inline uint64_t coverage_served(const struct coverage *coverage)
{
	return coverage->native | coverage->jit | coverage->partial;
}

/* The containers of a file that were tried on one target; NULL if the driver was not asked. */
static inline const struct trial *file_trials(const struct file *file, size_t target)
{
	return file->measured.trials ? file->measured.trials + target * file->containers.count :
				       NULL;
}
