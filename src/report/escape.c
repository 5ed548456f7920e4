#include "report/escape.h"

static bool is_invisible(uint32_t point)
{
	return (point >= 0x80 && point <= 0x9f) || point == 0x61c ||
	       (point >= 0x200b && point <= 0x200f) || (point >= 0x2028 && point <= 0x202e) ||
	       (point >= 0x2066 && point <= 0x2069) || point == 0xfeff || point == 0xfffe ||
	       point == 0xffff;
}

static bool markdown_acts_on(const char *start, const char *at)
{
	/* Within a word an underscore is plain, and a colon matters only as a link's or an emoji's.
	 */
	if (*at == '_')
		return at == start || !is_alnum(at[-1]) || !is_alnum(at[1]);
	if (*at == ':')
		return at[1] && at[1] != ' ' && at[1] != ':' && (at == start || at[-1] != ':');
	if (*at == '.')
		return at - start >= 3 && !strncasecmp(at - 3, "www", 3);
	return strchr("\\`*[]|~#$", *at) || (at == start && strchr("+-=", *at));
}

/* A CI runner obeys "::error::" at the start of a line, where wrapping may put any word, and "##["
 * anywhere. */
static bool may_start_command(const char *start, const char *at)
{
	return (starts_with(at, "::") && (at == start || at[-1] == ' ')) || starts_with(at, "##[");
}

static const char *entity_of(char letter)
{
	if (letter == '<')
		return "&lt;";
	return letter == '>' ? "&gt;" : "&amp;";
}

static void escape_ascii(struct text *text, const char *start, const char *at,
			 enum output_format format)
{
	bool is_markup = format == OUTPUT_HTML || format == OUTPUT_JUNIT;
	/* As a spreadsheet would read the cell. */
	bool starts_formula = format == OUTPUT_TSV && at == start && strchr("=+-@\"", *at) && at[1];

	if ((is_markup || format == OUTPUT_MARKDOWN) && strchr("<>&", *at)) {
		text_printf(text, "%s", entity_of(*at));
	} else if (is_markup && (*at == '"' || *at == '\'')) {
		text_printf(text, "&#%d;", *at);
	} else if (format == OUTPUT_MARKDOWN && *at == '@' && (at == start || !is_alnum(at[-1]))) {
		/* No backslash stops a mention on GitHub; a space of no width does. */
		text_printf(text, "@&#8203;");
	} else if (starts_formula || (!is_markup && may_start_command(start, at))) {
		text_printf(text, "\\x%02x", *at);
	} else if (format == OUTPUT_GITHUB && *at == '%') {
		text_printf(text, "%%25");
	} else {
		if ((format == OUTPUT_TSV && *at == '\\') ||
		    (format == OUTPUT_MARKDOWN && markdown_acts_on(start, at)))
			text_add(text, "\\", 1);
		text_add(text, at, 1);
	}
}

void escape_into(struct text *text, const char *raw, enum output_format format)
{
	for (const char *at = raw; *at;) {
		uint32_t point = 0;
		size_t length = utf8_length(at, &point);

		if (!length || point < ' ' || point == 0x7f)
			text_printf(text, "\\x%02x", (uint8_t)*at);
		else if (is_invisible(point))
			text_printf(text, "\\u%04x", point);
		else if (length == 1)
			escape_ascii(text, raw, at, format);
		else
			text_add(text, at, length);
		at += MAX(length, 1);
	}
}

void escape_print(FILE *out, const char *raw, enum output_format format)
{
	SCOPED(text_deinit) struct text text = { 0 };

	escape_into(&text, raw, format);
	fputs(text_string(&text), out);
}
