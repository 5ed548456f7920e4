/*
 * The scanner's results, with each image's layers merged, and each saved report replaced by what it
 * describes.
 */
#pragma once

#include "scan/merge.h"
#include "scan/scanner.h"
#include "store/report.h"

struct feed {
	struct scanner *scanner;
	struct merger merger;
	bool keeps_plain_files;
	struct report_reader report;
	struct file *report_file; /* the report being read */
	uint64_t examined_in_reports;
	size_t reports_passed_over; /* in directories, where they may be stale or half written */
};

void feed_init(struct feed *feed, const struct root_list *roots,
	       const struct scan_options *options);
/* As scanner_next(), but no result is an image's record. */
bool feed_next(struct feed *feed, unsigned patience_ms, struct scan_result *ret);
uint64_t feed_examined(const struct feed *feed);
void feed_deinit(struct feed *feed);
