/* The command line: its words as options, and --help. */
#pragma once

#include "command/options.h"

MUST_CHECK struct error *arguments_parse(int argc, char **argv, struct options *ret);
void arguments_print_help(enum command_id command, FILE *out);
