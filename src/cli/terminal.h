/* The tool as a job's host: its output streams, its progress line, and this machine's driver. */
#pragma once

#include "command/job.h"
#include "probe/trial.h"

struct terminal {
	bool shows_progress, is_progress_visible;
	uint64_t next_progress_ms;
	struct trials trials;
};

/* Sets the job's host and page. Its options have been prepared. */
void terminal_init(struct terminal *terminal, struct job *job);
void terminal_deinit(struct terminal *terminal);
