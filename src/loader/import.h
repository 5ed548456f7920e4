/* Imports each package of an environment, as its Python would. */
#pragma once

#include "loader/graph.h"

/* @follows_all: every file is loaded, and not only those that are judged. */
void link_graph_init(struct link_graph *graph, const struct environment *environment,
		     struct file_system *files, bool follows_all);
