#include "audit/rules.h"

#define ANY_VARIANT .any_variant_will_do = true
#define BUILDERS .is_for_builder = true

const char *const severity_names[SEVERITY_COUNT] = { "error", "warning", "note" };

/* clang-format off */
static const struct rule_facts rule_table[RULE_FIRST_FAULT] = {
	[RULE_ARCH_MISSING] = { "arch-missing", SEVERITY_ERROR, NEEDS_LIST, rule_list, ANY_VARIANT },
	[RULE_PTX_MISSING] = { "ptx-missing", SEVERITY_ERROR, NEEDS_LIST, rule_list, ANY_VARIANT },
	[RULE_ARCH_EXTRA] = { "arch-extra", SEVERITY_ERROR, NEEDS_EXACT_LIST, rule_list },
	[RULE_ARCH_SUFFIX] = { "arch-suffix", SEVERITY_WARNING, NEEDS_LIST, rule_list, ANY_VARIANT },
	[RULE_EMBEDDED_ARCH] = { "embedded-arch", SEVERITY_WARNING, NEEDS_LIST, rule_embedded_arch, ANY_VARIANT },
	[RULE_STUB_KERNEL] = { "stub-kernel", SEVERITY_WARNING, NEEDS_SELECTING, rule_stub_kernel },
	[RULE_LOAD_FAILS] = { "load-fails", SEVERITY_ERROR, NEEDS_TARGETS, rule_load },
	[RULE_LOAD_PARTIAL] = { "load-partial", SEVERITY_ERROR, NEEDS_TARGETS_PER_CONTAINER, rule_load },
	[RULE_MIN_DRIVER] = { "min-driver", SEVERITY_ERROR, NEEDS_MIN_DRIVER, rule_min_driver },
	[RULE_JIT_DRIVER] = { "jit-driver", SEVERITY_NOTE, NEEDS_NOTHING, rule_jit_driver, ANY_VARIANT, BUILDERS },
	[RULE_CONSISTENT] = { "consistent", SEVERITY_ERROR, NEEDS_CONSISTENT, NULL, rule_consistent },
	[RULE_MAX_SIZE] = { "max-size", SEVERITY_ERROR, NEEDS_MAX_SIZE, NULL, rule_max_size },
	[RULE_FILE_REQUIRED] = { "file-required", SEVERITY_ERROR, NEEDS_REQUIRED_FILES, NULL, rule_file_required },
	[RULE_NO_DEVICE_CODE] = { "no-device-code", SEVERITY_ERROR, NEEDS_ANY_QUESTION, NULL, rule_no_device_code },
	[RULE_DEVICE_LINK_MISSING] = { "device-link-missing", SEVERITY_ERROR, NEEDS_NOTHING, rule_device_link_missing },
	[RULE_PTX_WITHOUT_KERNELS] = { "ptx-without-kernels", SEVERITY_ERROR, NEEDS_NOTHING, rule_ptx_without_kernels, ANY_VARIANT, BUILDERS },
	[RULE_PTX_TARGET] = { "ptx-target", SEVERITY_WARNING, NEEDS_NOTHING, rule_ptx_target, BUILDERS },
	[RULE_DEBUG_CODE] = { "debug-code", SEVERITY_WARNING, NEEDS_NOTHING, rule_debug_code, BUILDERS },
	[RULE_DEFAULT_ARCH] = { "default-arch", SEVERITY_WARNING, NEEDS_NO_LIST, rule_default_arch, ANY_VARIANT, BUILDERS },
	[RULE_DEFAULT_ARCH_SOURCE] = { "default-arch-source", SEVERITY_WARNING, NEEDS_NOTHING, rule_default_arch_source, BUILDERS },
	[RULE_STRANDED_SOURCE] = { "stranded-source", SEVERITY_ERROR, NEEDS_NO_LIST_OR_TARGET, rule_stranded_source, BUILDERS },
	[RULE_NO_PTX] = { "no-ptx", SEVERITY_WARNING, NEEDS_NO_LIST, rule_no_ptx, ANY_VARIANT, BUILDERS },
	[RULE_VARIANT_NAME] = { "variant-name", SEVERITY_WARNING, NEEDS_NOTHING, rule_variant_name, BUILDERS },
	[RULE_PACKAGE_DRIVER] = { "package-driver", SEVERITY_ERROR, NEEDS_NOTHING, rule_package_driver, ANY_VARIANT },
	[RULE_PACKAGE_TOOLKIT] = { "package-toolkit", SEVERITY_ERROR, NEEDS_NOTHING, rule_package_toolkit, ANY_VARIANT },
	[RULE_PACKAGE_ARCH] = { "package-arch", SEVERITY_ERROR, NEEDS_NOTHING, rule_package_arch, ANY_VARIANT },
	[RULE_PACKAGE_NEEDS] = { "package-needs", SEVERITY_WARNING, NEEDS_NOTHING, NULL, rule_package_needs },
	[RULE_PACKAGE_DRIVER_LIBRARY] = { "package-driver-library", SEVERITY_WARNING, NEEDS_NOTHING, rule_package_driver_library },
	[RULE_PACKAGE_MAJORS] = { "package-majors", SEVERITY_WARNING, NEEDS_NOTHING, NULL, rule_package_majors },
	[RULE_PACKAGE_RPATH] = { "package-rpath", SEVERITY_WARNING, NEEDS_NOTHING, rule_package_rpath },
	[RULE_UNREADABLE] = { "unreadable", SEVERITY_ERROR, RUNS_ALWAYS, rule_unreadable },
	[RULE_UNDECIDED] = { "undecided", SEVERITY_ERROR, RUNS_ALWAYS, rule_undecided, ANY_VARIANT },
};
/* clang-format on */

struct rule_facts rule_facts(enum rule rule)
{
	if (rule < RULE_FIRST_FAULT)
		return rule_table[rule];

	struct named_kind kind = named_kind_at(rule - RULE_FIRST_FAULT);
	return (struct rule_facts){ kind.name,
				    kind.weight == ANSWER_FAILS ? SEVERITY_ERROR : SEVERITY_WARNING,
				    kind.needs_target ? NEEDS_TARGETS : NEEDS_NOTHING,
				    .of_whole = rule_faults };
}

struct error *rule_from_name(const char *name, enum rule *ret)
{
	const char *nearest = rule_facts(0).name;

	each_rule(rule) {
		*ret = rule;
		if (!strcasecmp(name, rule_facts(rule).name))
			return NULL;
		nearest = nearer_word(name, nearest, rule_facts(rule).name);
	}
	return error_new(
		ERROR_USAGE,
		"unknown rule \"%.40s\"; the nearest is %s, and fatscan-check(1) lists them all",
		name, nearest);
}

struct error *rules_from_names(const char *names, struct rule_set *rules)
{
	AUTO(free) char *copy = memory_string(names);
	bool has_named = false;

	for (char *rest = copy, *name; (name = strsep(&rest, ",; \t\r\n"));) {
		enum rule rule = 0;

		if (!*name)
			continue;
		TRY(rule_from_name(name, &rule));
		has_named = rules->has_any = rules->has[rule] = true;
	}
	return has_named ? NULL : error_new(ERROR_USAGE, "it names no rule");
}
