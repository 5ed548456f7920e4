/* The rules of `fatscan check`. Each is a row of one table, and its name is part of the interface.
 */
#pragma once

#include "faults/fault.h"

enum rule {
	RULE_ARCH_MISSING,
	RULE_PTX_MISSING,
	RULE_ARCH_EXTRA,
	RULE_ARCH_SUFFIX,
	RULE_EMBEDDED_ARCH,
	RULE_STUB_KERNEL,
	RULE_LOAD_FAILS,
	RULE_LOAD_PARTIAL,
	RULE_MIN_DRIVER,
	RULE_JIT_DRIVER,
	RULE_CONSISTENT,
	RULE_MAX_SIZE,
	RULE_FILE_REQUIRED,
	RULE_NO_DEVICE_CODE,
	RULE_DEVICE_LINK_MISSING,
	RULE_PTX_WITHOUT_KERNELS,
	RULE_PTX_TARGET,
	RULE_DEBUG_CODE,
	RULE_DEFAULT_ARCH,
	RULE_DEFAULT_ARCH_SOURCE,
	RULE_STRANDED_SOURCE,
	RULE_NO_PTX,
	RULE_VARIANT_NAME,
	RULE_PACKAGE_DRIVER,
	RULE_PACKAGE_TOOLKIT,
	RULE_PACKAGE_ARCH,
	RULE_PACKAGE_NEEDS,
	RULE_PACKAGE_DRIVER_LIBRARY,
	RULE_PACKAGE_MAJORS,
	RULE_PACKAGE_RPATH,
	RULE_UNREADABLE,
	RULE_UNDECIDED,
	/* Each kind of fault is a rule of its own name, but for failing code, which has those of
	   loads. */
	RULE_FIRST_FAULT,
	RULE_NONE = 511
};

/* All zeros is the empty one. */
struct rule_set {
	bool has_any;
	bool has[RULE_NONE + 1];
};

#define each_rule(rule) \
	for (enum rule rule = 0; rule < RULE_FIRST_FAULT + named_kind_count(); rule++)

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_COUNT };

/* What the options must give for a rule to run. */
enum rule_need {
	NEEDS_NOTHING,
	NEEDS_LIST,
	NEEDS_EXACT_LIST,
	NEEDS_NO_LIST, /* it guesses at the intent that a list states */
	NEEDS_NO_LIST_OR_TARGET, /* either would find the same, by what was asked for */
	NEEDS_TARGETS,
	NEEDS_TARGETS_PER_CONTAINER,
	NEEDS_MIN_DRIVER,
	NEEDS_CONSISTENT,
	NEEDS_MAX_SIZE,
	NEEDS_REQUIRED_FILES,
	NEEDS_SELECTING,
	/* --select does not turn these two off: a gate must not pass on what it has not seen. */
	NEEDS_ANY_QUESTION,
	RUNS_ALWAYS,
};

struct check;

typedef void file_rule(struct check *check, const struct stack_file *file, enum rule rule);
typedef void whole_rule(struct check *check, enum rule rule);

struct rule_facts {
	const char *name;
	enum severity severity;
	enum rule_need need;
	file_rule *of_file; /* either may be NULL */
	whole_rule *of_whole;
	/* It asks that a GPU or driver be served, so one variant that does is enough. */
	bool any_variant_will_do;
	bool is_for_builder; /* unless it is selected, it spares other people's packages */
};

extern const char *const severity_names[SEVERITY_COUNT];

struct rule_facts rule_facts(enum rule rule);
/* An unknown name is an error that suggests the nearest. */
MUST_CHECK struct error *rule_from_name(const char *name, enum rule *ret);
/* Adds the rules that a list names to a set of them. */
MUST_CHECK struct error *rules_from_names(const char *names, struct rule_set *rules);
