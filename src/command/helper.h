/*
 * What the tool asks of the Python package that started it: to read a lock file, to fetch, and to
 * run. Each request and each reply is one line of JSON, on a socket. docs/architecture.md lists them.
 */
#pragma once

#include "command/job.h"
#include "store/json.h"

/* An empty request for the task of that name. */
json_t *helper_request(const char *task);
/* It releases @request. The reply's warnings are passed on, and its error is returned. */
MUST_CHECK struct error *helper_ask(struct job *job, json_t *request, json_t **ret);
/* Tries the GPU packages that someone chose, and gives each its `run`. */
MUST_CHECK struct error *job_run_packages(struct job *job);
