/* The release gate: runs the rules over files and packages as they come, and collects the findings.
 */
#pragma once

#include "audit/finding.h"
#include "audit/waiver.h"
#include "base/workers.h"
#include "model/package.h"
#include "predict/tally.h"
#include "target/arch_list.h"

struct check_options {
	const struct arch_list *archs; /* or NULL */
	bool exact, per_file, strict, accept_jit, consistent;
	bool has_targets, writes_baseline;
	const struct driver *min_driver; /* or NULL */
	uint32_t selected; /* a bit for each rule; 0 for all */
	struct waivers *waivers;
	/* Fills in the finding's message, fix and kernels from @arena. */
	void (*describe)(struct finding *finding, const struct evidence *evidence,
			 struct arena *arena);
};

/* What the package rules need of a file, kept until its package's record comes. */
struct packaged_file {
	struct finding place; /* its path and keys */
	struct runtime runtime;
	unsigned toolkit;
	unsigned code_floor; /* the driver that its code needs, whatever its GPUs need */
	struct coverage coverage;
	arch_entries archs;
	bool has_kernels;
};

struct check {
	struct check_options options;
	struct workers *workers;
	struct tally tally;
	unsigned toolkit_for_all; /* the last that a list of "all" was expanded for */
	VEC(struct finding) findings;
	VEC(struct packaged_file) packaged;
	struct index variant_keys;
	VEC(struct variants {
		size_t file_count;
		uint64_t on_min_driver; /* the GPUs that one of them serves there */
	}) variants;
	struct arena arena;
};

void check_init(struct check *check, const struct check_options *options, size_t target_count);
void check_file(struct check *check, const struct assessment *assessment);
void check_package(struct check *check, const struct package *package);
/* Something other than a scanned file was not understood. */
void check_add_unread(struct check *check, const char *text);
/* Runs the rules that need every file, drops what a sibling variant makes good, and applies the
 * waivers. */
void check_finish(struct check *check);
void check_deinit(struct check *check);

/* Whether the options make the rule apply at all. */
bool check_runs_rule(const struct check *check, enum rule rule);
/* Findings that are not waived. */
size_t check_count(const struct check *check, enum severity severity);
bool check_is_undecided(const struct check *check);

/* For the files of rules. @finding starts as check_place() gave it; its strings are copied. */
struct finding check_place(struct check *check, const struct assessment *assessment);
struct finding check_place_at(struct check *check, const char *path, const char *inner_path);
void check_report(struct check *check, struct finding finding, enum rule rule,
		  const struct evidence *evidence);
void rules_arch(struct check *check, const struct assessment *assessment,
		const struct finding *place);
void rules_driver(struct check *check, const struct assessment *assessment,
		  const struct finding *place);
uint64_t rules_served_on(const struct assessment *assessment, const struct driver *driver);
void rules_build(struct check *check, const struct assessment *assessment,
		 const struct finding *place);
void rules_remember_packaged(struct check *check, const struct assessment *assessment,
			     const struct finding *place);
/* Every architecture that the containers with kernels have, the inputs of device links included. */
void rules_collect_archs(const struct assessment *assessment, arch_entries *ret);
