/* Commands to paste, for an environment's own installer and Python. */
#pragma once

#include "loader/environment.h"
#include "model/fix.h"

/* NULL if the edits are no command, or if it cannot be said safely. @environment may be NULL. */
const char *command_of_edits(const edit_list *edits, const struct environment *environment,
			     struct arena *arena);
