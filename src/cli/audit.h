/* Running the rules over the inputs, and with --format html, making the audit page as well. */
#pragma once

#include "audit/check.h"
#include "cli/run.h"

/* Leaves @check finished. For HTML it prints the page, and otherwise nothing. */
void audit_run(struct run *run, struct check *check);
/* fatscan --format html */
MUST_CHECK struct error *audit_scan(struct run *run);
