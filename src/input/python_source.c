#include "input/python_source.h"

#include "base/index.h"
#include "cuda/library.h"
#include "fatbin/anchor.h"

#define MAX_NAMED_LIBRARIES 1000
#define SHORTEST_NAME_START 6
#define MAX_TABLE_SIZE 4096

/* What opens a library, or tells Windows where to look. */
static const struct anchored_word loader_calls[] = {
	{ "CDLL", 0 },	      { "LoadLibrary", 3 },   { "load_lib", 3 },
	{ "dynamic_lib", 6 }, { "dll_directory", 3 },
};

enum { ANCHOR_SHARED_OBJECT = COUNT_OF(loader_calls), ANCHOR_DLL };

static bool is_name_letter(int c)
{
	return is_alnum(c) || c == '_';
}

static bool has_library_ending_at(struct reader text, size_t at)
{
	return (reader_has_literal(text, at, ".so") && !is_name_letter(reader_u8(text, at + 3))) ||
	       (reader_has_literal(text, at, ".dll") && !is_name_letter(reader_u8(text, at + 4)));
}

static bool finds(struct reader source, bool endings_too)
{
	struct anchors anchors = { 0 };

	anchors_add_words(&anchors, loader_calls, COUNT_OF(loader_calls));
	anchors_add(&anchors, ANCHOR_SHARED_OBJECT, ".so");
	anchors_add(&anchors, ANCHOR_DLL, ".dl");
	for (size_t at = 0; (at = anchors_find(&anchors, source, at)) != NOT_FOUND; at++) {
		if (endings_too && has_library_ending_at(source, at))
			return true;
		if (anchored_word_is_at(loader_calls, COUNT_OF(loader_calls), source, at))
			return true;
	}
	return false;
}

bool python_source_may_name_library(struct reader source)
{
	return finds(source, true) ||
	       reader_find_by_rare_byte(source, 0, "nvcc", 4, 1) != NOT_FOUND;
}

struct source_reader {
	struct index words;
	bool calls_loader;
};

static void add_word(struct source_reader *reader, struct label word)
{
	if (word.text[0] && reader->words.keys.count < MAX_NAMED_LIBRARIES)
		index_add_text(&reader->words, word.text, NULL);
}

/* "cublas", "cuda_runtime" or "nvidia.cublas.lib" */
static void add_nvidias_folder(struct source_reader *reader, const char *word)
{
	skip_prefix(&word, "nvidia.");

	const struct nvidia_library *library =
		library_of_word(label_printf("%.*s", (int)strcspn(word, "."), word).text);
	if (library && reader->calls_loader)
		add_word(reader, library_short_name(library));
}

/*
 * @goes_on: a field of a format follows, as in f"libcore{version}.so".
 * @is_prose: it stands among other words, as in "NVRTC version", and so is no folder.
 */
static void read_word(struct source_reader *reader, struct reader text, bool goes_on, bool is_prose)
{
	struct label word = label_printf("%.*s", (int)MIN(text.size, sizeof(word) - 8), text.data);
	size_t stem = strcspn(word.text, ".");
	bool has_ending = false,
	     is_lib = starts_with(word.text, "lib") && stem >= SHORTEST_NAME_START;

	for (size_t at = stem; at < text.size; at++)
		has_ending |= has_library_ending_at(text, at);
	if (has_ending)
		add_word(reader, library_word(word.text));
	else if (is_lib && goes_on && !word.text[stem])
		add_word(reader, label_printf("%.80s*", library_word(word.text).text));
	else if (is_lib)
		add_word(reader, library_word(label_printf("%.*s.so", (int)stem, word.text).text));
	else if (same_text(word.text, "nvcc"))
		add_word(reader, word);
	else if (!is_prose)
		add_nvidias_folder(reader, word.text);
}

static size_t word_end(struct reader text, size_t at)
{
	while (is_name_letter(reader_u8(text, at)) ||
	       (reader_u8(text, at) && strchr(".+-", reader_u8(text, at))))
		at++;
	return at;
}

static void read_string(struct source_reader *reader, struct reader text)
{
	bool is_prose = reader_find_literal(text, 0, " ") != NOT_FOUND;

	for (size_t at = 0, end; at < text.size; at = end + 1) {
		end = word_end(text, at);
		if (end > at)
			read_word(reader, reader_slice(text, at, end - at),
				  reader_u8(text, end) == '{' || reader_u8(text, end) == '%',
				  is_prose);
	}
}

/* Gives where the code goes on after the string that starts at @at. */
static size_t read_literal(struct source_reader *reader, struct reader source, size_t at)
{
	const char quote = (char)reader_u8(source, at), triple[] = { quote, quote, quote };
	size_t end = at + 1;

	if (reader_has(source, at, triple, sizeof(triple)))
		return MIN(reader_find(source, at + 3, triple, sizeof(triple)), source.size) + 3;
	while (end < source.size && reader_u8(source, end) != (uint8_t)quote &&
	       reader_u8(source, end) != '\n')
		end += 1 + (reader_u8(source, end) == '\\');
	read_string(reader, reader_slice(source, at + 1, end - at - 1));
	return end + 1;
}

/* torch lists its makers' builds as { "12.6": { "x86_64": {50, 60}, ... }, ... }. */
static void read_other_builds(struct reader source, struct layout_file *ret)
{
	size_t start = reader_find_literal(source, 0, "\nPYTORCH_RELEASES_CODE_CC");
	struct reader table =
		reader_from(source, MIN(reader_find_literal(source, MIN(start, source.size), "= {"),
					source.size));
	SCOPED(text_deinit) struct text build = { 0 };
	struct label cuda = { 0 };
	int depth = 0;

	for (size_t at = strlen("= "), end; at < MIN(table.size, MAX_TABLE_SIZE); at = end) {
		int letter = reader_u8(table, at);

		end = MAX(word_end(table, at), at + 1);
		if (letter == '}' && depth == 3)
			*vec_push(&ret->other_builds) =
				arena_printf(&ret->arena, "%s %s", cuda.text, text_string(&build));
		build.size *= letter != '}';
		depth += (letter == '{') - (letter == '}');
		if (!depth)
			return;
		if (is_alnum(letter) && depth == 1)
			cuda = label_printf("%.*s", (int)MIN(end - at, 10), table.data + at);
		else if (is_alnum(letter))
			text_join(&build, " ", "%.*s", (int)MIN(end - at, 10), table.data + at);
	}
}

void python_source_read(struct reader source, struct layout_file *ret)
{
	struct source_reader reader = { .calls_loader = finds(source, false) };

	for (size_t at = 0; at < source.size;) {
		int letter = reader_u8(source, at);
		size_t end = MAX(word_end(source, at), at + 1);

		if (letter == '#')
			end = MIN(reader_find_literal(source, at, "\n"), source.size);
		else if (letter == '"' || letter == '\'')
			end = read_literal(&reader, source, at);
		else if (reader_has_literal(source, at, "nvidia."))
			read_word(&reader, reader_slice(source, at, end - at), false, false);
		at = end;
	}
	vec_each(word, &reader.words.keys)
		*vec_push(&ret->values) = arena_string(&ret->arena, word->bytes);
	index_deinit(&reader.words);
	read_other_builds(source, ret);
}
