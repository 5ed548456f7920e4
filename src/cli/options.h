/* The command line, as one table from which both the parser and --help are made. */
#pragma once

#include "base/error.h"
#include "report/escape.h"

enum command_id {
	COMMAND_SCAN,
	COMMAND_LIST,
	COMMAND_EXTRACT,
	COMMAND_CHECK,
	COMMAND_DIFF,
	COMMAND_SIZE,
	COMMAND_ARCHS,
	COMMAND_MACHINE,
	COMMAND_COUNT
};

enum option_id {
	OPTION_ON,
	OPTION_MACHINE,
	OPTION_ENV,
	OPTION_VERIFY,
	OPTION_TIMEOUT,
	OPTION_STRICT,
	OPTION_KERNELS,
	OPTION_OUTPUT,
	OPTION_ARCH,
	OPTION_EXACT,
	OPTION_PER,
	OPTION_ACCEPT_JIT,
	OPTION_MIN_DRIVER,
	OPTION_CONSISTENT,
	OPTION_SELECT,
	OPTION_IGNORE,
	OPTION_WARN_ONLY,
	OPTION_BASELINE,
	OPTION_WRITE_BASELINE,
	OPTION_BY,
	OPTION_DROP,
	OPTION_TOOLKIT,
	OPTION_FILTER,
	OPTION_AS,
	OPTION_FROM,
	OPTION_FILES_FROM,
	OPTION_DEPS,
	OPTION_PID,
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

enum exit_status { EXIT_CLEAN, EXIT_FINDING, EXIT_USAGE, EXIT_UNDECIDED };

typedef VEC(const char *) word_list;

struct options {
	enum command_id command;
	enum output_format format;
	word_list operands;
	word_list values[OPTION_COUNT]; /* every time that each was given; "" for a flag */
};

MUST_CHECK struct error *options_parse(int argc, char **argv, struct options *ret);
void options_deinit(struct options *options);
void options_print_help(enum command_id command, FILE *out);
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
/* For an option that the parser has checked to be a number. */
unsigned option_number(const struct options *options, enum option_id id, unsigned fallback);
