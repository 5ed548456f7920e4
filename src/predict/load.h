/* What the driver does with one container by itself: filter, rank, then check the winner. */
#pragma once

#include "cuda/status.h"
#include "model/inventory.h"
#include "model/target.h"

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
	/* Why it fails. */
	REASON_NO_IMAGE,
	REASON_PTX_TOO_NEW,
	REASON_SASS_TOO_NEW,
	REASON_ZSTD,
	REASON_JIT_DISABLED,
	REASON_ARCH_MISMATCH,
	REASON_RUNTIME_TOO_NEW,
	REASON_GPU_DROPPED,
	REASON_GPU_TOO_NEW,
	REASON_DEVICE_LINK_MISSING,
	/* Why it is unknown. */
	REASON_DAMAGED,
	REASON_UNKNOWN_IMAGE,
	REASON_GROUP,
	REASON_DOUBTFUL_FIT,
	REASON_NEWER_THAN_TABLES,
	REASON_CONFLICTING_SETTINGS,
	REASON_SHARED_INPUTS,
	REASON_NEWER_TOOLKIT,
	/* Why it is unused. */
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
	ASSUME_NEWER_MAJOR,
	ASSUME_UNCHOSEN_ZSTD,
	ASSUME_SETTING_ERROR,
	ASSUME_NO_DEVICE,
	ASSUME_RUNTIME_VERSION,
	ASSUME_SPREAD,
	ASSUME_NO_SPREAD,
	ASSUME_NO_OTHER_LINK,
	ASSUMPTION_COUNT
};

struct load {
	enum outcome outcome;
	enum reason reason;
	enum assumption assumption;
	enum cuda_status status;
	int image; /* the one that was picked, or -1; it is `input`'s if that is set */
	const struct container *input; /* the -rdc input that decided a device link's outcome */
};

extern const char *const outcome_names[OUTCOME_COUNT];
extern const char *const reason_names[REASON_COUNT];
extern const char *const assumption_names[ASSUMPTION_COUNT];

static inline struct load load_of(enum outcome outcome, enum reason reason, enum cuda_status status)
{
	return (struct load){ .outcome = outcome, .reason = reason, .status = status, .image = -1 };
}

static inline bool load_succeeds(struct load load)
{
	return load.outcome == OUTCOME_NATIVE || load.outcome == OUTCOME_JIT;
}

/* @windows: the container is in a Windows file, whose drivers are numbered differently. */
struct load load_container(const struct container *container, const struct target *target,
			   bool windows);
