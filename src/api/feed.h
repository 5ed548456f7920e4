/* The scanner's results, with each saved report replaced by the files and packages that it
 * describes. */
#pragma once

#include "scan/scanner.h"
#include "store/report.h"

struct feed {
	struct scanner *scanner;
	bool keeps_plain_files;
	struct report_reader report;
	struct file *report_file; /* the report being read */
	uint64_t examined_in_reports;
	size_t reports_passed_over; /* in directories, where they may be stale or half written */
};

void feed_init(struct feed *feed, const struct root_list *roots,
	       const struct scan_options *options);
/* As scanner_next(). */
bool feed_next(struct feed *feed, unsigned patience_ms, struct scan_result *ret);
uint64_t feed_examined(const struct feed *feed);
void feed_deinit(struct feed *feed);
