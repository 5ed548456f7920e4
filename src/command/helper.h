/*
 * What the tool asks of the Python package that started it: to read a lock file, to fetch, and to
 * run. Each request and each reply is one line of JSON, on a socket. docs/architecture.md lists
 * them.
 */
#pragma once

#include "command/job.h"
#include "package/pinned.h"
#include "store/json.h"

/* An empty request for the task of that name. */
json_t *helper_request(const char *task);
/* It releases @request. The reply's warnings are passed on, and its error is returned. */
MUST_CHECK struct error *helper_ask(struct job *job, json_t *request, json_t **ret);
/* Tries the GPU packages that someone chose, and gives each its `run`. */
MUST_CHECK struct error *job_run_packages(struct job *job);

/* @pins has only its platform set. */
MUST_CHECK struct error *job_read_lock(struct job *job, const struct file *file, struct pins *pins);
struct record_source job_record_source(struct job *job, const struct pins *pins);
/* Adds to the catalog the newest few releases that it lacks, and tells whether the index has more.
 */
MUST_CHECK struct error *job_fetch_releases(struct job *job, const char *name,
					    const struct platform *platform, bool *ret_has_more);
