/* The findings of `fatscan check` in words, as text, Markdown or JUnit XML. */
#pragma once

#include "audit/check.h"
#include "report/words.h"

/* Fit for check_options.describe. */
void describe_finding(struct finding *finding, const struct evidence *evidence,
		      struct arena *arena);
void report_check(struct page *page, const struct check *check, const target_list *targets,
		  bool passed);
/* With @warn_only, only what could not be read or decided counts against the run. */
void report_junit(FILE *out, const struct check *check, bool warn_only);
