#include "package/pins.h"

#include <strings.h>

#include "base/json.h"
#include "input/lines.h"
#include "model/package_version.h"
#include "model/requirement.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define VERSION_LETTERS NAME_LETTERS "+!"
#define MAX_WORDS 5
#define LONGEST_LINE (64 * KIB)

struct parser {
	struct pins *pins;
	unsigned line;
	enum { IN_PROSE, IN_PIP_TABLE, IN_CONDA_TABLE } table;
	unsigned first_range; /* the number of its line; or 0 */
	struct label range;
	size_t other_lines; /* that are no requirement, row, option or comment */
};

static bool is_name(const char *word)
{
	return (is_alnum(*word) || *word == '_') && !word[strspn(word, NAME_LETTERS)] &&
	       strlen(word) < sizeof(struct label);
}

static bool is_version(const char *word)
{
	return is_digit(*word) && !word[strspn(word, VERSION_LETTERS)] &&
	       strlen(word) < sizeof(struct label);
}

static void set_python(struct pins *pins, const char *version)
{
	unsigned minor;

	if (skip_prefix(&version, "3.") && skip_number(&version, &minor) &&
	    !pins->platform.python.text[0])
		pins->platform.python = label_printf("3.%u", minor);
}

/* conda lists the packages that pip has put there, and pip those of conda: then conda's word
 * stands. */
static struct error *add_pin(struct parser *parser, const char *name, const char *version,
			     const char *conda_build)
{
	struct pins *pins = parser->pins;
	struct pin *pin = index_text_item(&pins->names, &pins->all, name_normalised(name).text);

	if (pins->all.count > MAX_PINS)
		return error_new(ERROR_LIMIT, "it has more than the limit of 10,000 pins");
	if (pin->name && pin->version && version &&
	    package_version_compare(pin->version, version) && !pins->is_excerpt && !conda_build &&
	    !pin->conda_build)
		return error_new(
			ERROR_UNSUPPORTED,
			"line %u: it pins %s to both %s and %s; if that is for different Pythons, name one with --python",
			parser->line, name, pin->version, version);
	if (conda_build && same_text(name, "python") && version)
		set_python(pins, version);
	if (!pin->name || conda_build)
		*pin = (struct pin){ arena_string(&pins->arena, name),
				     arena_string(&pins->arena, version),
				     arena_string(&pins->arena, conda_build) };
	return NULL;
}

static size_t split_words(char *line, char *words[MAX_WORDS])
{
	size_t count = 0;

	for (char *word; count < MAX_WORDS && (word = strsep(&line, " \t|,;"));)
		if (*word)
			words[count++] = word;
	return count;
}

/* A name alone may be a title, so one with a range takes its place. */
static void note_range(struct parser *parser, const char *range)
{
	if ((parser->first_range && strpbrk(parser->range.text, "<>=~")) ||
	    (parser->line == 1 && !strpbrk(range, "<>=~")))
		return;
	parser->first_range = parser->line;
	parser->range = label_printf("%s", range);
}

static const char *build_of_conda(const char *build)
{
	return same_text(build, "pypi_0") ? NULL : build;
}

static struct error *read_row(struct parser *parser, char *line, bool is_of_conda)
{
	char *words[MAX_WORDS];
	size_t count = split_words(line, words);

	if (count >= 2 && (!strcasecmp(words[0], "Package") || !strcasecmp(words[0], "Name")) &&
	    !strcasecmp(words[1], "Version"))
		parser->table = count > 2 && !strcasecmp(words[2], "Build") &&
						!strcasecmp(words[0], "Name") ?
					IN_CONDA_TABLE :
					IN_PIP_TABLE;
	else if (count >= 2 && is_name(words[0]) && is_version(words[1]) &&
		 (parser->table || is_of_conda))
		return add_pin(parser, words[0],
			       parser->table == IN_PIP_TABLE && count > 2 && strchr(words[2], '/') ?
				       NULL :
				       words[1],
			       (is_of_conda || parser->table == IN_CONDA_TABLE) && count > 2 ?
				       build_of_conda(words[2]) :
				       NULL);
	else if (count == 1 && is_name(words[0]) && !parser->table)
		note_range(parser, words[0]);
	else if (count && is_alnum(*words[0]))
		parser->other_lines++;
	return NULL;
}

/* "name=1.2=build", as conda exports it. */
static struct error *read_conda_export(struct parser *parser, char *line)
{
	const char *name = strsep(&line, "="), *version = strsep(&line, "=");

	if (is_name(name) && version && is_version(version) && line)
		return add_pin(parser, name, version, build_of_conda(line));
	parser->other_lines++;
	return NULL;
}

static struct error *read_requirement(struct parser *parser, char *line)
{
	char *hashes = strstr(line, "--hash"), *comment = strstr(line, " #");

	line[MIN(hashes ? (size_t)(hashes - line) : strlen(line),
		 comment ? (size_t)(comment - line) : strcspn(line, "\\"))] = '\0';

	struct requirement requirement = requirement_parse(trim(line));
	const char *version = specifiers_pin(requirement.versions.text);
	const char *after_name = skip_spaces(line + strspn(line, NAME_LETTERS));

	if (requirement_holds(&requirement, &parser->pins->platform) == TRUTH_NO)
		return NULL;
	if (*after_name == '@' || (version && is_version(version)))
		return add_pin(parser, requirement.name.text, *after_name == '@' ? NULL : version,
			       NULL);
	note_range(parser,
		   label_printf("%s%s", requirement.name.text, requirement.versions.text).text);
	return NULL;
}

/* "-e git+https://host/repo.git#egg=name", or a folder. */
static struct error *read_editable(struct parser *parser, const char *place)
{
	const char *egg = strstr(place, "egg=");

	return add_pin(parser,
		       label_printf("%.*s",
				    (int)MIN(strcspn(egg ? egg + strlen("egg=") : place, "& "), 90),
				    egg ? egg + strlen("egg=") : place)
			       .text,
		       NULL, NULL);
}

static void read_platform(struct pins *pins, const char *line)
{
	if (skip_prefix(&line, "Python version: "))
		set_python(pins, line);
	if (skip_prefix(&line, "Python platform: ")) {
		pins->platform.is_windows = starts_with(line, "Windows");
		pins->platform.machine =
			strstr(line, "aarch64") ? "aarch64" : pins->platform.machine;
	}
}

/* "PyTorch version: 2.5.1+cu118", or an index such as "--extra-index-url https://host/whl/cu118".
 */
static void read_torch_build(struct pins *pins, const char *line)
{
	const char *mark = starts_with(line, "PyTorch version") ? "+" : "/whl/";
	const char *build = *line == '-' || *mark == '+' ? strstr(line, mark) : NULL;

	if (!build || starts_with(line, "-e"))
		return;
	build += strlen(mark);
	if (starts_with(build, "cpu") || (starts_with(build, "cu") && is_digit(build[2])))
		pins->torch_build =
			label_printf("%.*s", (int)MIN(strspn(build, "cpu0123456789"), 8), build);
}

static struct error *read_line(struct parser *parser, char *line)
{
	const char *rest = line += strspn(line, "> \t");

	read_platform(parser->pins, line);
	read_torch_build(parser->pins, line);
	if (skip_prefix(&rest, "[conda] "))
		return read_row(parser, line + (rest - line), true);
	if (skip_prefix(&rest, "[pip3] ") || skip_prefix(&rest, "[pip] "))
		parser->pins->is_excerpt = true;
	else if (skip_prefix(&rest, "-e "))
		return same_text(skip_spaces(rest), ".") ? NULL :
							   read_editable(parser, skip_spaces(rest));
	else if (starts_with(rest, "-r ") || starts_with(rest, "-c "))
		return error_new(
			ERROR_UNSUPPORTED,
			"line %u: it includes another file; \"uv pip compile\" makes one list of both",
			parser->line);
	else if (skip_prefix(&rest, "#") && !starts_with(skip_spaces(rest), "Name "))
		return NULL;
	else if (!skip_prefix(&rest, "- "))
		skip_prefix(&rest, "* ");
	line += skip_spaces(rest) - line;

	const char *after_name = line + strspn(line, NAME_LETTERS), *sign = skip_spaces(after_name);

	if (!is_alnum(*line) && *line != '_' && *line != '|')
		return NULL;
	if (*after_name == '=' && is_digit(after_name[1]))
		return read_conda_export(parser, line);
	if (starts_with(sign, "==") || starts_with(sign, "@ ") || *after_name == '[' ||
	    (*sign && strchr("<>~!", *sign) && (sign[1] == '=' || is_digit(sign[1]))))
		return read_requirement(parser, line);
	return read_row(parser, line, false);
}

static struct error *read_pips_report(struct parser *parser, const char *text)
{
	AUTO(json_decref) json_t *root = NULL;

	TRY(json_read(reader_of(text, strlen(text)), 0, NULL, &root));

	const json_t *environment = json_object_get(root, "environment");

	read_platform(parser->pins, label_printf("Python version: %s",
						 json_text(environment, "python_version") ?
							 json_text(environment, "python_version") :
							 "")
					    .text);
	read_platform(
		parser->pins,
		label_printf("Python platform: %s %s",
			     same_text(json_text(environment, "platform_system"), "Windows") ?
				     "Windows" :
				     "",
			     same_text(json_text(environment, "platform_machine"), "aarch64") ?
				     "aarch64" :
				     "")
			.text);
	json_each(item, json_is_array(root) ? root : json_object_get(root, "install")) {
		const json_t *metadata =
			json_is_array(root) ? item : json_object_get(item, "metadata");
		const char *name = json_text(metadata, "name"),
			   *version = json_text(metadata, "version");

		if (!name || !version || !is_name(name) || !is_version(version))
			return error_new(ERROR_DAMAGED,
					 "one of its packages has no name and version");
		TRY(add_pin(parser, name,
			    json_is_true(json_object_get(item, "is_direct")) ? NULL : version,
			    build_of_conda(json_text(item, "build_string"))));
	}
	return NULL;
}

struct error *pins_parse(const char *text, struct pins *pins)
{
	struct parser parser = { pins };
	AUTO(free) char *copy = memory_string(text);

	pins->installer =
		strstr(text, "autogenerated by uv") || strstr(text, "uv export") ? "uv" : "pip";
	if ((*skip_spaces(text) == '{' && strstr(text, "\"pip_version\"")) ||
	    (starts_with(skip_spaces(text), "[") && *skip_spaces(skip_spaces(text) + 1) == '{' &&
	     strstr(text, "\"version\"")))
		return read_pips_report(&parser, text);
	for (char *rest = copy, *line; (line = text_next_line(&rest));) {
		parser.line++;
		if (strlen(line) <= LONGEST_LINE)
			TRY(read_line(&parser, line));
		else
			parser.other_lines++;
	}
	/* In prose, a word alone on its line is no requirement. */
	if (parser.first_range && !pins->is_excerpt &&
	    (strpbrk(parser.range.text, "<>=~") ? parser.other_lines <= pins->all.count + 1 :
						  !parser.other_lines && pins->all.count))
		return error_new(
			ERROR_UNSUPPORTED,
			"line %u: \"%s\" is a range, and not a pin; \"uv pip compile\" or \"pip freeze\" gives the versions that it comes to",
			parser.first_range, parser.range.text);
	return NULL;
}

void pins_deinit(struct pins *pins)
{
	vec_deinit(&pins->all);
	index_deinit(&pins->names);
	arena_deinit(&pins->arena);
}
