/* Building and taking apart NUL-terminated text. Nothing here depends on the locale. */
#pragma once

#include <string.h>

#include "base/memory.h"

/* A growing string; all zeros is an empty one. */
struct text {
	char *data;
	size_t size;
	size_t capacity;
};

void text_add(struct text *text, const void *data, size_t size);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
/* As text_printf(), after @separator unless the text is empty. */
void text_join(struct text *text, const char *separator, const char *format, ...) PRINTF_LIKE(3);
void text_deinit(struct text *text);

static inline const char *text_string(const struct text *text)
{
	return text->size ? text->data : "";
}

/* A short string returned by value: use `.text` within the same expression. */
struct label {
	char text[96];
};

struct label label_printf(const char *format, ...) PRINTF_LIKE(1);
/* At most so many bytes of @text. */
struct label label_of(const char *text, size_t most);

struct label label_in_lower_case(struct label label);

static inline bool is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static inline int to_lower(int c)
{
	return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
}

static inline bool is_letter(int c)
{
	return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

static inline bool is_alnum(int c)
{
	return is_digit(c) || is_letter(c);
}

static inline bool is_space(int c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* NULL equals only NULL. */
static inline bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Letter case does not matter, nor which of "-", "_" and "." a name has, as for Python's packages
 * (PEP 503). NULL is like nothing. */
bool names_are_alike(const char *a, const char *b);
/* What all such names share. */
struct label name_normalised(const char *name);
#define WIDE_COLON "\xef\xbc\x9a" /* as East Asian keyboards type it */

bool ends_with(const char *text, const char *suffix);
/* Steps over @prefix, in any letter case, if the text starts with it. */
bool skip_prefix(const char **text, const char *prefix);
/* Steps over a decimal number of one to nine digits. */
bool skip_number(const char **text, unsigned *ret);
const char *skip_spaces(const char *text);
/* Cuts white space from both ends, in place. */
char *trim(char *text);
/* The last part of a path, which may lead into a package. */
const char *base_name(const char *path);
/* NULL sorts first. */
int text_compare(const char *a, const char *b);
/* For qsort(), on an array of strings. */
int names_compare(const void *a, const void *b);
/* The index of @name among @names, or -1. */
int name_index(const char *const *names, size_t count, const char *name);
/* The length of the valid UTF-8 sequence at @text, or 0. */
size_t utf8_length(const char *text, uint32_t *ret_code_point);
/* Insertions, deletions and substitutions between two strings, of which 63 bytes count. */
unsigned edit_distance(const char *a, const char *b);
/* Whichever of two words is nearer to a mistyped one; @best may be NULL, and wins a tie. */
const char *nearer_word(const char *typed, const char *best, const char *other);

#define plural(count) ((count) == 1 ? "" : "s")
