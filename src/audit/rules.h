/* The functions of the rule table, and what they share. */
#pragma once

#include "audit/check.h"

file_rule rule_list, rule_embedded_arch, rule_stub_kernel, rule_load, rule_min_driver,
	rule_jit_driver, rule_device_link_missing, rule_ptx_without_kernels, rule_ptx_target,
	rule_debug_code, rule_default_arch, rule_default_arch_source, rule_stranded_source,
	rule_no_ptx, rule_variant_name, rule_package_driver, rule_package_toolkit,
	rule_package_arch, rule_package_driver_library, rule_package_rpath, rule_unreadable,
	rule_undecided;
whole_rule rule_consistent, rule_max_size, rule_file_required, rule_no_device_code,
	rule_package_needs, rule_package_majors, rule_faults;

/* A finding starts as one of these, with its rule's severity. */
struct finding finding_in(struct check *check, enum rule rule, const struct stack_file *file);
struct finding finding_of_file(struct check *check, enum rule rule, const struct file *file);
struct finding finding_at(struct check *check, enum rule rule, const char *path);
/* Copies its subject and its list of containers. */
void check_report(struct check *check, const struct finding *finding);

/* set_best_on(), asked once: every file of a set asks the same, and a folder of loose images is a
 * set of thousands. */
const struct stack_file *check_best_variant(struct check *check, const struct variant_set *set,
					    const struct target *target);

/* The parts of rules that others are made of. Each reports only under the @rule that it is given.
 */
void list_report_undecided(struct check *check, const struct stack_file *file);
void package_report_jit_driver(struct check *check, const struct stack_file *file);

/* Whether the file has a gap that arch-missing would report, for each container. The caller frees
 * it. */
bool *list_find_gaps(const struct check_options *options, const struct file_overrides *overrides,
		     const struct profile *profile);
/* The list that a container, or with NULL the file, is held to; NULL if there is none. */
const struct arch_list *list_for(const struct check_options *options,
				 const struct file_overrides *overrides,
				 const struct container *container);
void stub_kernels_find(const struct check_options *options, const struct file_overrides *overrides,
		       struct file *file, struct workers *workers);

/* The GPUs whose SASS loads on the newest driver and not on @driver; @ret_example is one of them
 * there. */
uint64_t gpus_failing_on(const struct stack_file *file, const struct driver *driver,
			 struct target *ret_example);
/* Whether @best, the best of @file's set on the target, is another variant, which loads. */
bool variant_stands_in(const struct stack_file *best, const struct stack_file *file,
		       const struct target *target);
/* The newest driver changes with our tables, and a baseline must outlast that. */
struct label target_as_subject(const struct target *target);
/* "7.5 8.0 later" */
void gpus_as_subject(uint64_t gpus, struct text *ret);
/* The wheel, conda or Debian package that holds the file; NULL if it is installed, or stands alone.
 */
const struct package *archive_of(const struct stack_file *file);
