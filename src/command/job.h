/*
 * One run of a command: options in, and a document, messages and an exit status out. The tool and
 * the library both run this, and differ only in their host.
 */
#pragma once

#include "command/options.h"
#include "input/input.h"
#include "package/catalog.h"
#include "result/build.h"
#include "scan/file.h"
#include "store/config.h"
#include "words/words.h"

enum exit_status { EXIT_CLEAN, EXIT_FINDING, EXIT_USAGE, EXIT_UNDECIDED };

/* What a job cannot do by itself. Each function but the first may be NULL. */
struct job_caller {
	void (*warn)(void *context, const char *message);
	/* It is called about five times a second while files are read. False stops the job. */
	bool (*goes_on)(void *context, uint64_t examined);
	void (*has_read)(void *context);
	/* These two fork and load libcuda, which the library never does. */
	void (*probe)(unsigned timeout_s, struct machine *ret);
	struct error *(*verify)(void *context, struct file *file, const target_list *targets,
				struct trial_options options, struct workers *workers);
	void *context;
};

struct job {
	struct options options;
	struct config config;
	struct job_caller caller;
	struct page page;
	enum exit_status status;
	int helper; /* the socket to the Python package, if that has started the tool; else 0 */
	const char *default_paths; /* separated by colons; they are scanned if nothing is named */

	target_list targets;
	struct variables variables;
	struct machine machine; /* this one, if `has_probed` */
	bool has_probed;
	bool uses_default_paths;
	struct root_list roots;
	name_list notes;

	/* They outlast the run, for the library's records. */
	struct catalog catalog;
	struct inventory inventory;
	struct stacks stacks;
	struct arena arena;
};

/* Adds the settings file to the options, and checks them all. The format is known after this. */
MUST_CHECK struct error *job_prepare(struct job *job);
/* The caller has set the page's stream, and its colour and width if it has any. */
MUST_CHECK struct error *job_run(struct job *job);
void job_deinit(struct job *job);

/* The rest is for the commands. */

struct error *command_summary(struct job *job), *command_extract(struct job *job),
	*command_check(struct job *job), *command_diff(struct job *job),
	*command_size(struct job *job), *command_archs(struct job *job),
	*command_machine(struct job *job), *command_versions(struct job *job),
	*command_catalog(struct job *job);

/* Undecided outranks a finding. */
void job_raise(struct job *job, enum exit_status status);

void job_raise_for(struct job *job, const struct answer *answer);
void job_warn(struct job *job, const char *format, ...) PRINTF_LIKE(2);
/* Something to know about the inputs: in the document if its format has room for it, and else a
 * warning. */
void job_note(struct job *job, const char *format, ...) PRINTF_LIKE(2);
/* Writes the command's document. It fills in what the job itself knows. */
void job_write(struct job *job, struct results *results);

/* From the operands, --files-from, --pid and --deps. */
MUST_CHECK struct error *job_find_roots(struct job *job);

/* From --on, --machine, --driver, --cpu and --env. With @may_probe, this machine's when there is no
 * other. */
MUST_CHECK struct error *job_find_targets(struct job *job, bool may_probe);
/* Adds what a file describes to @machine; what it lacks is warned of. */
void job_read_machine(struct job *job, const char *path, struct machine *machine);
/* With those that a text describes, if it describes any. */
void job_replace_targets(struct job *job, const char *path, const char *text);
void job_probe(struct job *job);
/* The job's own targets; or where it has none and its format shows some anyway, those, which are
 * left in @usual. */
const target_list *job_shown_targets(const struct job *job, target_list *usual);

MUST_CHECK struct error *job_toolkit(const struct job *job, unsigned *ret);
MUST_CHECK struct error *job_arch_list(const struct job *job, const char *text,
				       struct arch_list *ret);

/* What a command wants of each file's bytes, while they are at hand. It is called on any thread. */
struct byte_reader {
	void (*read)(struct file *file, struct workers *workers, void *context);
	void *context;
	const target_list *targets; /* the images that these pick are opened */
	bool sizes_kernels; /* `read` visits the kernels of every image */
};

/* Scans @roots into a complete inventory. */
MUST_CHECK struct error *job_gather(struct job *job, const struct root_list *roots,
				    struct byte_reader reader, struct inventory *ret);
/* Keeps the text of a named file that may be pins, while its bytes are at hand. */
void file_keep_text(struct file *file);
/* Puts in the place of each list of pins the installation that it stands for, and reports any other
 * text. */
void job_read_texts(struct job *job, struct inventory *inventory);
/* Adds to a finished inventory its system, and the libraries that the loader takes from outside it.
 */
MUST_CHECK struct error *job_add_system(const struct job *job, const struct scan_options *options,
					struct inventory *inventory);
/* Each may be NULL. */
const char *job_system_root(const struct job *job);
const char *job_library_path(const struct job *job);
/* Whether all that was given is one installation. */
bool job_is_together(const struct job *job, const struct inventory *inventory);
/* The options of the scan that every command makes. */
struct scan_options job_scan_options(const struct job *job);
/* Whether to go on, once the host has been told how far the scan is. */
bool job_goes_on(struct job *job, uint64_t examined);
/* Raises the status for a file's problems, and tells of the first few. */
void job_warn_of_problems(struct job *job, const struct file *file, size_t *count);
void job_warn_of_more_problems(struct job *job, size_t count);
/* The same, for every file that the user has asked about. */
void job_warn_of_unread(struct job *job, const struct stacks *stacks);

/* The built-in records and those of --catalog; a second call does nothing. */
MUST_CHECK struct error *job_open_catalog(struct job *job);
void job_build_stacks(struct job *job, const struct inventory *inventory,
		      const target_list *targets, struct stacks *ret);
/* The same, with their fixes. */
void job_judge(struct job *job, const struct inventory *inventory, const target_list *targets,
	       struct stacks *ret);
/* Writes a page of HTML, or whichever document of stacks and their check the format has. */
void job_write_with_page(struct job *job, struct results *results,
			 const target_list *shown_targets);
