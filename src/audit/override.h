/* The overrides of a settings file: another list, or waived rules, for some files, sources or
 * kernels. */
#pragma once

#include "audit/rule.h"
#include "target/arch_list.h"

/* It takes what matches one pattern of each kind that it has. */
struct override {
	unsigned line;
	const char *label; /* "override at line 7" */
	name_list paths, sources, kernels;
	const char *reason; /* may be NULL */
	struct arch_list list; /* its `text` is NULL if it has none */
	uint64_t gpus; /* that the list serves */
	struct rule_set *waived_rules; /* or NULL */
};

typedef VEC(struct override) override_list;

/* To tell it from the others in a message. */
const char *override_first_pattern(const struct override *override);
void override_list_deinit(override_list *overrides);

/* Which overrides take a file, and each of its containers. */
struct file_overrides {
	const struct file *file;
	VEC(const struct override *)
	taking; /* those of the file, and then those of each container */
	size_t *ends; /* where each of those runs ends; NULL if there are no overrides */
};

void file_overrides_init(struct file_overrides *found, const override_list *overrides,
			 const struct file *file);
void file_overrides_deinit(struct file_overrides *found);

/* Each gives the last that applies, or NULL. A NULL @container stands for the file as a whole. */
const struct override *override_with_list(const struct file_overrides *found,
					  const struct container *container);
const struct override *override_waiving(const struct file_overrides *found,
					const struct container *container, enum rule rule);
