/* The commands and their options, as one table. The command line, a settings file and the library
 * all fill it in. */
#pragma once

#include "report/format.h"

enum command_id {
	COMMAND_SCAN,
	COMMAND_LIST,
	COMMAND_EXTRACT,
	COMMAND_CHECK,
	COMMAND_DIFF,
	COMMAND_SIZE,
	COMMAND_ARCHS,
	COMMAND_MACHINE,
	COMMAND_VERSIONS,
	COMMAND_CATALOG,
	COMMAND_COUNT
};

enum option_id {
	OPTION_ON,
	OPTION_MACHINE,
	OPTION_DRIVER,
	OPTION_CPU,
	OPTION_ENV,
	OPTION_SYSTEM,
	OPTION_RUN,
	OPTION_VERIFY,
	OPTION_TIMEOUT,
	OPTION_STRICT,
	OPTION_EACH,
	OPTION_TOGETHER,
	OPTION_MATCH,
	OPTION_KERNELS,
	OPTION_OUTPUT,
	OPTION_ARCH,
	OPTION_EXACT,
	OPTION_PER,
	OPTION_ACCEPT_JIT,
	OPTION_MIN_DRIVER,
	OPTION_REQUIRE,
	OPTION_CONSISTENT,
	OPTION_MAX_SIZE,
	OPTION_SELECT,
	OPTION_IGNORE,
	OPTION_FAIL_ON,
	OPTION_WARN_ONLY,
	OPTION_BASELINE,
	OPTION_WRITE_BASELINE,
	OPTION_CONFIG,
	OPTION_INIT,
	OPTION_BY,
	OPTION_DROP,
	OPTION_TOOLKIT,
	OPTION_FILTER,
	OPTION_AS,
	OPTION_FROM,
	OPTION_IN,
	OPTION_COMPACT,
	OPTION_FILES_FROM,
	OPTION_CATALOG,
	OPTION_PYTHON,
	OPTION_PINS,
	OPTION_FETCH,
	OPTION_DEPS,
	OPTION_PID,
	OPTION_PLATFORM,
	OPTION_NO_SWEEP,
	OPTION_DEEP,
	OPTION_JOBS,
	OPTION_FORMAT,
	OPTION_JSON,
	OPTION_COLOR,
	OPTION_VERBOSE,
	OPTION_QUIET,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_COUNT
};

struct job;

struct command_facts {
	const char *name, *operands, *purpose;
	enum document document;
	/* Its error is bad usage, or something that stopped it altogether. */
	struct error *(*run)(struct job *job);
};

struct option_facts {
	const char *name;
	char letter;
	const char *argument; /* NULL for a flag. One with '|' lists its choices, and "N" is a
				 number. */
	unsigned commands; /* a bit for each that has it */
	const char *help;
};

extern const struct command_facts command_table[COMMAND_COUNT];
extern const struct option_facts option_table[OPTION_COUNT];

struct options {
	enum command_id command;
	enum output_format format; /* set by options_check() */
	name_list operands;
	name_list values[OPTION_COUNT]; /* every time that each was given; "" for a flag */
	unsigned lines[OPTION_COUNT]; /* in the settings file, for those that came from there */
	const char *settings_path;
	struct arena arena;
};

/* -1 if there is no such option. */
int option_find(const char *name);
/* The one of this command's options whose name is nearest. */
const char *option_nearest(const char *name, enum command_id command);
/* What an option takes in this command; empty for a flag. */
struct label option_argument(enum option_id id, enum command_id command);
/* Puts "--name", or the file, line and key, before the message. */
MUST_CHECK struct error *error_in_option(struct error *error, const struct options *options,
					 enum option_id id);
MUST_CHECK struct error *options_check(struct options *options);
void options_deinit(struct options *options);
/* "fatscan" or "fatscan check" */
struct label command_words(enum command_id command);

static inline bool option_given(const struct options *options, enum option_id id)
{
	return options->values[id].count;
}

/* The last value given, or NULL. */
static inline const char *option_value(const struct options *options, enum option_id id)
{
	return option_given(options, id) ? options->values[id].at[options->values[id].count - 1] :
					   NULL;
}

/* For an option whose values the table lists: the index of the one given among @names, or
 * @fallback. */
int option_choice(const struct options *options, enum option_id id, const char *const *names,
		  size_t count, int fallback);
/* For an option that options_check() has found to be a number. */
unsigned option_number(const struct options *options, enum option_id id, unsigned fallback);
/* All of a list's words as one text, in the options' arena. */
const char *options_join(struct options *options, const name_list *words);
