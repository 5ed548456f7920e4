/* The release gate: runs the rules over the stacks, applies the waivers, and merges what is left.
 */
#pragma once

#include "audit/override.h"
#include "audit/waiver.h"
#include "base/workers.h"
#include "faults/judge.h"
#include "result/totals.h"
#include "stack/variants.h"

struct check_options {
	const struct arch_list *archs; /* or NULL */
	override_list overrides;
	bool exact, per_file, strict, accept_jit, consistent;
	bool has_targets, writes_baseline;
	const struct driver *min_driver; /* or NULL */
	name_list required_files; /* globs */
	uint64_t max_size; /* or 0 */
	struct rule_set selected; /* empty for all */
	bool fails_on_warning, warns_only;
	const char *settings_path; /* or NULL */
	const char
		*unread; /* something other than a scanned file that was not understood, or NULL */
};

struct check {
	const struct check_options *options;
	struct waivers *waivers;
	const struct stacks *stacks;
	finding_list parts; /* as the rules reported them, and as a baseline keeps them */
	finding_list findings;
	bool *override_was_used;
	unsigned toolkit_for_all; /* the last that a list of "all" was expanded for */
	struct file_overrides overrides; /* of the file that the rules are at */
	struct index variant_questions; /* that check_best_variant() has answered */
	VEC(const struct stack_file *) best_variants; /* for each of those */
	struct arena arena;
};

/* Reads what the rules will need of a file's bytes, while they are at hand. Any thread may call it.
 */
void check_read_bytes(const struct check_options *options, const target_list *targets,
		      struct file *file, struct workers *workers);

/* Runs the rules. It borrows all three. */
void check_init(struct check *check, const struct check_options *options, struct waivers *waivers,
		const struct stacks *stacks);
void check_deinit(struct check *check);

/* Whether the options make the rule apply at all. */
bool check_runs_rule(const struct check_options *options, enum rule rule);
/* Whether the finding keeps the gate from passing. */
bool check_fails_on(const struct check *check, const struct finding *finding);
bool check_has_failure(const struct check *check);
bool check_is_undecided(const struct check *check);
