/* A settings file's keys as options, and its overrides. */
#pragma once

#include "command/job.h"

/* Finds and reads the file, if there is one, and gives the options whatever no flag has given. */
MUST_CHECK struct error *settings_read(struct options *options, struct config *config);
MUST_CHECK struct error *settings_read_overrides(struct job *job, override_list *ret);
