/* Which of a loaded file's imports nothing defines. */
#pragma once

#include "loader/graph.h"

/* @scope is all that the loader would look in: the file that was opened, and what is loaded with
 * it. */
void symbols_bind(struct loaded_file *loaded, const loaded_list *scope);

/* The symbols that name no library, once all is loaded: anything in the environment may have been
 * opened for all to see. */
void symbols_bind_plain(struct link_graph *graph);
