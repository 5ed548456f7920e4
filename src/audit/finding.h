/* The rules of `fatscan check`, and what they find. A finding is data; report/ puts it into words.
 */
#pragma once

#include "predict/assessment.h"

enum rule {
	RULE_ARCH_MISSING,
	RULE_PTX_MISSING,
	RULE_ARCH_EXTRA,
	RULE_LOAD_FAILS,
	RULE_LOAD_PARTIAL,
	RULE_MIN_DRIVER,
	RULE_JIT_DRIVER,
	RULE_CONSISTENT,
	RULE_NO_DEVICE_CODE,
	RULE_DEVICE_LINK_MISSING,
	RULE_PTX_WITHOUT_KERNELS,
	RULE_PACKAGE_DRIVER,
	RULE_PACKAGE_TOOLKIT,
	RULE_PACKAGE_ARCH,
	RULE_DEBUG_CODE,
	RULE_DEFAULT_ARCH,
	RULE_NO_PTX,
	RULE_UNREADABLE,
	RULE_UNDECIDED,
	RULE_COUNT
};

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_COUNT };

extern const char *const rule_names[RULE_COUNT];
extern const char *const severity_names[SEVERITY_COUNT];

/* What a rule saw. It points into a file, and so lasts only while the finding is put into words. */
struct evidence {
	const struct assessment *assessment;
	const struct judgement *judgement;
	const struct container *const *containers; /* `container_count` of them, or NULL */
	const char *text; /* a claim, a problem, or another file's path */
	uint64_t gpus;
	unsigned found, promised; /* versions */
	bool of_runtime; /* `found` is the shared runtime's version */
	bool by_ptx; /* `found` is the driver that PTX needs */
};

struct finding {
	enum rule rule;
	enum severity severity;
	const char *path;
	const char *key; /* the path as a baseline has it */
	const char *shown_path; /* without the folders that lead to its package */
	const char *source;
	const char *subject; /* words, separated by spaces: architectures, a target, a version */
	size_t container_count;
	uint64_t gpus;
	const char *variant_key;
	const char *waived_by; /* the --ignore pattern, or "baseline" */
	/* In words. */
	const char *message, *fix;
	struct kernel_list kernels; /* the first of the stranded ones, demangled */
	size_t kernel_count;
};
