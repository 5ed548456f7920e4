/* A fleet's table under a line of headings: CSV, TSV, Markdown, or nvidia-smi's own CSV. */
#pragma once

#include "target/mention.h"

enum column {
	COLUMN_HOST,
	COLUMN_GPU,
	COLUMN_CAPABILITY,
	COLUMN_DRIVER,
	COLUMN_CUDA,
	COLUMN_QUANTITY,
	COLUMN_COUNT
};

struct machine_table {
	char separator; /* 0 until headings have been read */
	unsigned places[COLUMN_COUNT]; /* counting from 1; 0 for a column that it lacks */
};

struct table_row {
	struct label host;
	bool is_note; /* no machine is lost by its trouble */
	const char *trouble; /* why it gives no target, or NULL */
};

/* Tells whether the line holds headings, which then replace any before them. */
bool machine_table_read_headings(struct machine_table *table, const char *line);
/* Tells whether the line is a row of the table, and then replaces @mentions with its own. */
bool machine_table_read_row(const struct machine_table *table, const char *line,
			    struct mentions *mentions, struct table_row *ret);
