/* Makes a source, which can be read in any order, of a stream. */
#pragma once

#include "base/workers.h"
#include "input/stream.h"

/*
 * Keeps a small stream in memory, and a large one in a temporary file that has no name. An idle
 * thread of @workers, which may be NULL, writes while this one unpacks.
 */
MUST_CHECK struct error *spool(struct stream *stream, struct workers *workers, struct source **ret);
