/*
 * Scans the inputs on all cores, and hands out the results in the inputs' order. A file that was
 * only come across is handed out only if it has device code or a problem, or compiles code at run
 * time.
 */
#pragma once

#include "input/input.h"
#include "scan/file.h"

/* One of the two is set, and the caller frees it. */
struct scan_result {
	struct file *file;
	struct package *package;
	bool is_report; /* the file is a saved report, which the scanner leaves unread */
};

struct scanner;

/* Borrows @roots. */
struct scanner *scanner_new(const struct root_list *roots, const struct scan_options *options);
/* Waits for the next result, or for at most @patience_ms if that is not 0, after which @ret is left
 * empty. False at the end. */
bool scanner_next(struct scanner *scanner, unsigned patience_ms, struct scan_result *ret);
uint64_t scanner_examined(const struct scanner *scanner);
/* For the caller's own parallel work on a file. */
struct workers *scanner_workers(struct scanner *scanner);
void scanner_free(struct scanner *scanner);
