/*
 * Scans the inputs on all cores, and hands out the results in the inputs' order. Unless the options
 * keep plain files, one that was only come across is handed out only if file_is_plain() denies it.
 */
#pragma once

#include "input/input.h"
#include "scan/file.h"
#include "scan/result.h"

struct scanner;

/* Borrows @roots. */
struct scanner *scanner_new(const struct root_list *roots, const struct scan_options *options);
/* Waits for the next result, or for at most @patience_ms if that is not 0, after which @ret is left
 * empty. False at the end. */
bool scanner_next(struct scanner *scanner, unsigned patience_ms, struct scan_result *ret);
uint64_t scanner_examined(const struct scanner *scanner);
void scanner_free(struct scanner *scanner);
