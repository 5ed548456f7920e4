/* Text files that people write or paste: read whole, then taken a line at a time. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* From UTF-8 or UTF-16, as its byte order mark says, to UTF-8 without one. */
MUST_CHECK struct error *text_decode(struct text *text);
/* Reads and decodes a file, a pipe, or standard input for "-", of at most @limit bytes. */
MUST_CHECK struct error *text_read_file(const char *path, size_t limit, struct text *ret);
/* Cuts the next line off @rest, in place. LF, CRLF and CR all end one. NULL when none is left. */
char *text_next_line(char **rest);
