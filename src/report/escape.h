/* Every byte that is printed for people passes through here, so a name from the input is only ever
 * text. */
#pragma once

#include <stdio.h>

#include "base/text.h"

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_JSON,
	OUTPUT_TSV,
	OUTPUT_MARKDOWN,
	OUTPUT_HTML,
	OUTPUT_JUNIT,
	OUTPUT_GITHUB,
	OUTPUT_COUNT
};

/* Control characters, direction overrides and bytes that are not UTF-8 show as \xNN or \uNNNN in
 * every format. */
void escape_into(struct text *text, const char *raw, enum output_format format);
void escape_print(FILE *out, const char *raw, enum output_format format);
