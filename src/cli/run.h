/* What every command needs: its output, its targets, its inputs, and the status that it will end
 * with. */
#pragma once

#include "api/feed.h"
#include "cli/options.h"
#include "report/page.h"
#include "target/arch_list.h"

struct run {
	const struct options *options;
	struct page page;
	enum exit_status status;

	target_list targets;
	struct machine machine; /* this one, if `probed` */
	bool probed;

	struct root_list roots;
	struct feed feed;
	bool feeding;
	/* The latest result, which lasts until the next. */
	struct assessment assessment;
	struct package *package;
	bool assessed;
	bool reports_problems; /* the command prints files' problems itself */
	size_t problems_seen;
	uint64_t examined;

	bool shows_progress, progress_visible;
	uint64_t next_progress_ms;
};

/* A command's error is bad usage, or something that stopped it altogether. */
typedef struct error *command_function(struct run *run);
command_function command_scan, command_list, command_extract, command_check, command_diff,
	command_size, command_archs, command_machine;

void run_init(struct run *run, const struct options *options);
void run_deinit(struct run *run);
/* Undecided outranks a finding. */
void run_raise(struct run *run, enum exit_status status);
/* A line on standard error, after "fatscan: ". */
void run_warn(struct run *run, const char *format, ...) PRINTF_LIKE(2);
/* Takes the progress line away, before anything else is printed. */
void run_clear_progress(struct run *run);

/* From the operands, --files-from, --pid and --deps. */
MUST_CHECK struct error *run_gather_roots(struct run *run);
void run_start(struct run *run, enum depth depth);
/* Leaves a file in `assessment` or a package in `package`. False at the end. */
bool run_next(struct run *run);
struct workers *run_workers(struct run *run);
/* Raises the status for the verdicts in a finished tally. */
void run_judge(struct run *run, const struct tally *tally);

/* From --on, --machine and --env. With @may_probe, this machine's when there is no other. */
MUST_CHECK struct error *run_gather_targets(struct run *run, bool may_probe);
/* Adds what a file describes to @machine; what it lacks is warned of. */
void run_read_machine(struct run *run, const char *path, struct machine *machine);
void run_probe(struct run *run);

MUST_CHECK struct error *run_toolkit(const struct run *run, unsigned *ret);
MUST_CHECK struct error *run_arch_list(const struct run *run, const char *text,
				       struct arch_list *ret);
/* All the values of an option, as one list. */
void words_join(const word_list *words, struct text *ret);
