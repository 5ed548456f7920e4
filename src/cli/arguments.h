/* The command line: its words as options, and --help. */
#pragma once

#include "command/options.h"

MUST_CHECK struct error *arguments_parse(int argc, char **argv, struct options *ret);
/* The command that the first operand may be a slip for, or NULL. */
const char *arguments_mistyped_command(const struct options *options);
void arguments_print_help(enum command_id command, FILE *out);
