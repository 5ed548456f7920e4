/* Text files that people write or paste: read whole, then taken a line at a time. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Reads a file, a pipe, or standard input for "-", of at most @limit bytes. A UTF-8 byte order mark
 * is dropped. */
MUST_CHECK struct error *text_read_file(const char *path, size_t limit, struct text *ret);
/* Cuts the next line off @rest, in place. LF, CRLF and CR all end one. NULL when none is left. */
char *text_next_line(char **rest);
