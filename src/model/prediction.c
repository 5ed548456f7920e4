#include "model/prediction.h"

const char *const outcome_names[OUTCOME_COUNT] = { "native", "jit", "fails", "unknown", "unused" };

const char *const reason_names[REASON_COUNT] = {
	[REASON_NO_IMAGE] = "no-image",
	[REASON_PTX_TOO_NEW] = "ptx-too-new",
	[REASON_PTX_TARGET] = "ptx-target",
	[REASON_SASS_TOO_NEW] = "sass-too-new",
	[REASON_ZSTD] = "zstd-unsupported",
	[REASON_JIT_DISABLED] = "jit-disabled",
	[REASON_ARCH_MISMATCH] = "arch-mismatch",
	[REASON_RUNTIME_TOO_NEW] = "runtime-too-new",
	[REASON_DRIVER_FUNCTION] = "driver-function",
	[REASON_GPU_DROPPED] = "gpu-dropped",
	[REASON_GPU_TOO_NEW] = "gpu-too-new",
	[REASON_DEVICE_LINK_MISSING] = "device-link-missing",
	[REASON_DAMAGED] = "damaged",
	[REASON_UNKNOWN_IMAGE] = "unknown-image",
	[REASON_GROUP] = "grouped-image",
	[REASON_DOUBTFUL_FIT] = "doubtful-fit",
	[REASON_NEWER_THAN_TABLES] = "newer-than-tables",
	[REASON_SHARED_INPUTS] = "shared-inputs",
	[REASON_NEWER_TOOLKIT] = "newer-toolkit",
	[REASON_LINK_STUB] = "link-stub",
	[REASON_NOTHING_TO_LOAD] = "nothing-to-load",
};

const char *const assumption_names[ASSUMPTION_COUNT] = {
	[ASSUME_NO_SECOND_TRY] = "no-second-try",
	[ASSUME_SUFFIX_SKIPPED] = "suffix-skipped",
	[ASSUME_DOUBTFUL_LOADS_TOO] = "doubtful-loads-too",
	[ASSUME_ORIN_ISOLATED] = "orin-isolated",
	[ASSUME_ORIN_SHARES] = "orin-shares",
	[ASSUME_THOR_ALIAS] = "thor-alias",
	[ASSUME_UNCHOSEN_ZSTD] = "unchosen-zstd",
	[ASSUME_SETTING_ERROR] = "setting-error",
	[ASSUME_NO_DEVICE] = "no-device",
	[ASSUME_RUNTIME_VERSION] = "runtime-version",
	[ASSUME_NO_OTHER_LINK] = "no-other-link",
	[ASSUME_COMPAT_BRANCH] = "compat-branch",
};

const char *const verdict_names[VERDICT_COUNT] = { "native",  "jit",   "partial",
						   "unknown", "fails", "none" };
const char *const scope_names[SCOPE_COUNT] = { "container", "file", "process" };
const char *const gap_names[GAP_COUNT] = { "skips-gpu", "needs-driver", "stops-earlier",
					   "starts-later", "specialised" };
const char *const trial_state_names[TRIAL_STATE_COUNT] = { "not-tried", "answered", "crashed",
							   "hung" };
const char *const agreement_names[AGREEMENT_COUNT] = { "not-tried",   "agrees",	 "disagrees",
						       "cannot-tell", "settled", "no-answer" };
