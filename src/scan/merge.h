/*
 * Holds back what was found in an image's layers until its record has come, and then hands out what
 * the merged file system shows, under its paths there. Everything else passes straight through.
 */
#pragma once

#include "scan/result.h"

/* All zeros is an empty one. */
struct merger {
	VEC(struct scan_result) held, ready;
	size_t ready_taken;
};

/* Takes over @result. */
void merger_add(struct merger *merger, struct scan_result *result);
bool merger_next(struct merger *merger, struct scan_result *ret);
void merger_deinit(struct merger *merger);
