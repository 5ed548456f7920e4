#include "base/text.h"

#include <stdio.h>

void text_add(struct text *text, const void *data, size_t size)
{
	if (text->capacity - text->size <= size) {
		text->capacity = (text->size + size) * 2 + 32;
		text->data = realloc(text->data, text->capacity);
		if (!text->data)
			memory_exhausted();
	}
	if (size)
		memcpy(text->data + text->size, data, size);
	text->size += size;
	text->data[text->size] = '\0';
}

static void text_vprintf(struct text *text, const char *format, va_list arguments)
{
	AUTO(free) char *piece = memory_vprintf(format, arguments);

	text_add(text, piece, strlen(piece));
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(text, format, arguments);
	va_end(arguments);
}

void text_join(struct text *text, const char *separator, const char *format, ...)
{
	va_list arguments;

	if (text->size)
		text_add(text, separator, strlen(separator));
	va_start(arguments, format);
	text_vprintf(text, format, arguments);
	va_end(arguments);
}

void text_deinit(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

struct label label_printf(const char *format, ...)
{
	struct label label;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(label.text, sizeof(label.text), format, arguments);
	va_end(arguments);
	return label;
}

struct label label_of(const char *text, size_t most)
{
	struct label label;
	size_t size = strnlen(text, MIN(most, sizeof(label.text) - 1));

	memcpy(label.text, text, size);
	label.text[size] = '\0';
	return label;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t size = strlen(text), suffix_size = strlen(suffix);

	return size >= suffix_size && !strcmp(text + size - suffix_size, suffix);
}

bool skip_prefix(const char **text, const char *prefix)
{
	const char *at = *text;

	for (; *prefix; prefix++, at++)
		if (to_lower(*at) != to_lower(*prefix))
			return false;
	*text = at;
	return true;
}

bool skip_number(const char **text, unsigned *ret)
{
	const char *at = *text;
	unsigned value = 0;

	for (; is_digit(*at); at++) {
		if (at - *text == 9)
			return false;
		value = value * 10 + (unsigned)(*at - '0');
	}
	if (at == *text)
		return false;
	*text = at;
	*ret = value;
	return true;
}

const char *skip_spaces(const char *text)
{
	while (is_space(*text))
		text++;
	return text;
}

char *trim(char *text)
{
	size_t size = strlen(text);

	while (size && is_space(text[size - 1]))
		text[--size] = '\0';
	return text + (skip_spaces(text) - text);
}

const char *base_name(const char *path)
{
	const char *name = path + strlen(path);

	/* A separator at the very end is part of the name. */
	if (name > path)
		name--;
	while (name > path && name[-1] != '/' && name[-1] != '!')
		name--;
	return name;
}

int name_index(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (same_text(names[i], name))
			return (int)i;
	return -1;
}

size_t utf8_length(const char *text, uint32_t *ret_code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t point = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);

	if ((bytes[0] & 0xc0) == 0x80 || bytes[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3f);
	}
	if (point < smallest[length] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
		return 0;
	*ret_code_point = point;
	return length;
}

unsigned edit_distance(const char *a, const char *b)
{
	size_t a_size = strnlen(a, 63), b_size = strnlen(b, 63);
	unsigned row[64] = { 0 };

	for (size_t j = 0; j <= b_size; j++)
		row[j] = (unsigned)j;
	for (size_t i = 0; i < a_size; i++) {
		unsigned diagonal = row[0]++;

		for (size_t j = 1; j <= b_size; j++) {
			unsigned substituted = diagonal + (a[i] != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(substituted, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[b_size];
}

int text_compare(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : !!a - !!b;
}

int names_compare(const void *a, const void *b)
{
	return text_compare(*(const char *const *)a, *(const char *const *)b);
}

const char *nearer_word(const char *typed, const char *best, const char *other)
{
	return best && edit_distance(typed, best) <= edit_distance(typed, other) ? best : other;
}

struct label label_in_lower_case(struct label label)
{
	for (char *at = label.text; *at; at++)
		*at = (char)to_lower(*at);
	return label;
}

static int plain_letter(char c)
{
	return c == '_' || c == '.' ? '-' : to_lower(c);
}

bool names_are_alike(const char *a, const char *b)
{
	if (!a || !b)
		return false;
	for (; *a && plain_letter(*a) == plain_letter(*b); a++)
		b++;
	return !*a && !*b;
}

struct label name_normalised(const char *name)
{
	struct label label = { 0 };

	for (size_t i = 0; name && name[i] && i + 1 < sizeof(label.text); i++)
		label.text[i] = (char)plain_letter(name[i]);
	return label;
}
