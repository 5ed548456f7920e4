/* Requirements by pip's grammar, and the tables and exports of pip and conda. Every line that would
 * install something is a pin, or is refused. */
#include "input/lines.h"
#include "model/package_version.h"
#include "model/requirement.h"
#include "model/target.h"
#include "package/pins.h"

#define MAX_WORDS 5
#define LONGEST_LINE (64 * KIB)

struct parser {
	struct pins_reader reader;
	enum { IN_PROSE, IN_PIP_TABLE, IN_CONDA_TABLE, IN_CHANNELS, IN_CONDA_FILE } place;
	const char *channel; /* the first that an environment.yml names */
	unsigned first_range; /* the number of its line; or 0 */
	struct label range;
	bool range_is_certain; /* it has a specifier, or names a package with GPU code */
	size_t other_lines; /* that are no requirement, row, option or comment */
};

static size_t split_words(char *line, char *words[MAX_WORDS])
{
	size_t count = 0;

	for (char *word; count < MAX_WORDS && (word = strsep(&line, " \t|,;"));)
		if (*word)
			words[count++] = word;
	return count;
}

static void note_range(struct parser *parser, const char *name, const char *specifiers)
{
	bool is_certain = *specifiers || parser->reader.is_package(parser->reader.context, name);
	bool is_title = parser->reader.line == 1 && !is_certain &&
			(to_lower(*name) != *name || strstr(name, "requirements"));

	if (is_title || (parser->first_range && (parser->range_is_certain || !is_certain)))
		return;
	parser->first_range = parser->reader.line;
	parser->range = label_printf("%.45s%.45s", name, specifiers);
	parser->range_is_certain = is_certain;
}

static struct error *add_conda_pin(struct parser *parser, const char *name, const char *version,
				   const char *build, const char *channel)
{
	bool is_of_pip = same_text(build, "pypi_0");

	return pins_add(&parser->reader,
			(struct pin){ name, version, .conda_build = is_of_pip ? NULL : build,
				      .index = is_of_pip ? NULL : channel });
}

static struct error *read_row(struct parser *parser, char *line, bool is_of_conda)
{
	char *words[MAX_WORDS];
	size_t count = split_words(line, words);
	bool is_in_table = parser->place == IN_PIP_TABLE || parser->place == IN_CONDA_TABLE;

	if (count >= 2 && (!strcasecmp(words[0], "Package") || !strcasecmp(words[0], "Name")) &&
	    !strcasecmp(words[1], "Version"))
		parser->place = count > 2 && !strcasecmp(words[2], "Build") &&
						!strcasecmp(words[0], "Name") ?
					IN_CONDA_TABLE :
					IN_PIP_TABLE;
	else if (count < 2 || !is_package_name(words[0]) || !is_package_version(words[1]) ||
		 !(is_in_table || is_of_conda))
		parser->other_lines += count && is_alnum(*words[0]);
	else if (count > 2 && (is_of_conda || parser->place == IN_CONDA_TABLE))
		return add_conda_pin(parser, words[0], words[1], words[2],
				     count > 3 ? words[3] : NULL);
	else
		return pins_add(&parser->reader,
				(struct pin){ words[0], words[1],
					      .is_direct = count > 2 && strpbrk(words[2], "/\\") });
	return NULL;
}

/* "name=1.2=build", as conda exports it. Without the build, it may be any of several files. */
static struct error *read_conda_export(struct parser *parser, char *line)
{
	char *channel = strstr(line, "::") ? strsep(&line, ":") : NULL;
	const char *name = strsep(&line, "="), *version = line ? strsep(&line, "=") : NULL;

	name += *name == ':';
	if (is_package_name(name) && version && is_package_version(version) && line &&
	    !strchr(line, '*'))
		return add_conda_pin(parser, name, version, trim(line),
				     channel ? channel : parser->channel);
	note_range(parser, name, label_printf("=%.40s", version ? version : "").text);
	return NULL;
}

/* "NAME-VERSION-BUILD.conda" */
static struct error *read_conda_address(struct parser *parser, const char *url, struct label file)
{
	const char *hash = strchr(url, '#');

	*strstr(file.text, ends_with(file.text, ".conda") ? ".conda" : ".tar.bz2") = '\0';
	char *build = strrchr(file.text, '-');
	if (build)
		*build++ = '\0';
	char *version = strrchr(file.text, '-');
	if (!version)
		return error_new(ERROR_UNSUPPORTED,
				 "line %u: its file is not named as a conda package is",
				 parser->reader.line);
	*version++ = '\0';
	AUTO(free) char *address = memory_printf("%.*s", (int)strcspn(url, "#"), url);
	hash = hash && (skip_prefix(&hash, "#sha256:") ||
			(skip_prefix(&hash, "#") && strlen(hash) == 64)) ?
		       hash :
		       NULL;
	if (strstr(url, "/linux-aarch64/"))
		parser->reader.pins->platform.machine = cpu_names[CPU_AARCH64];
	return pins_add(&parser->reader,
			(struct pin){ file.text, version, .conda_build = build, .url = address,
				      .hashes = { &hash, hash != NULL } });
}

/* The last part of an address's path, which holds no password. */
static struct label file_in(const char *place)
{
	const char *host = strstr(place, "://");
	AUTO(free) char *path = memory_string(
		host ? host + strlen("://") + strcspn(host + strlen("://"), "/") : place);

	path[strcspn(path, "@#?; ")] = '\0';
	while (ends_with(path, "/"))
		path[strlen(path) - 1] = '\0';
	return label_of(base_name(path), SIZE_MAX);
}

/* A wheel, a repository or a folder. @name is NULL if only the place is given. */
static struct error *read_place(struct parser *parser, const char *name, const char *place)
{
	struct label file = file_in(place), own = file, version = { 0 };
	const char *egg = strstr(place, "egg="), *hash = strstr(place, "#sha256=");
	AUTO(free) char *url = memory_printf("%.*s", (int)strcspn(place, "#; "), place);

	if (!name && (same_text(url, ".") || starts_with(url, ".[")))
		return NULL;
	if (ends_with(file.text, ".conda") || ends_with(file.text, ".tar.bz2"))
		return read_conda_address(parser, place, file);
	if (ends_with(file.text, ".whl") && strchr(file.text, '-')) {
		const char *rest = strchr(file.text, '-') + 1;

		own = label_of(file.text, strcspn(file.text, "-"));
		version = label_of(rest, strcspn(rest, "-%"));
	} else if (egg) {
		own = label_of(egg + strlen("egg="), strspn(egg + strlen("egg="), NAME_LETTERS));
	} else if (ends_with(own.text, ".git")) {
		own.text[strlen(own.text) - strlen(".git")] = '\0';
	}
	if (!name && !is_package_name(own.text))
		own = label_printf("line-%u", parser->reader.line);
	struct label sha256 = label_of(hash ? hash + strlen("#sha256=") : "", 64);
	return pins_add(&parser->reader,
			(struct pin){ name ? name : own.text,
				      is_package_version(version.text) ? version.text : NULL,
				      .url = version.text[0] ? url : NULL,
				      .hashes = { &(const char *){ sha256.text }, hash != NULL },
				      .is_direct = true });
}

/* Cuts them from the line. */
static void take_hashes(char *line, name_list *ret)
{
	char *options = strstr(line, " --");

	if (options)
		*options++ = '\0';
	for (char *word; (word = strsep(&options, " \t="));)
		if (starts_with(word, "sha256:"))
			*vec_push(ret) = word + strlen("sha256:");
}

static struct error *read_requirement(struct parser *parser, char *line)
{
	SCOPED(vec_deinit) name_list hashes = { 0 };

	take_hashes(line, &hashes);
	struct requirement requirement = requirement_parse(trim(line));
	struct label name = label_of(line, strspn(line, NAME_LETTERS));
	const char *version = specifiers_pin(requirement.versions.text), *at = strchr(line, '@');

	if (requirement_holds(&requirement, &parser->reader.pins->platform) == TRUTH_NO)
		return NULL;
	if (at && (size_t)(at - line) < strcspn(line, ";=<>"))
		return read_place(parser, requirement.name.text, skip_spaces(at + 1));
	if (version && is_package_version(version))
		return pins_add(&parser->reader,
				(struct pin){ requirement.name.text, version,
					      .extras = requirement.extras.text[0] ?
								requirement.extras.text :
								NULL,
					      .hashes = hashes });
	note_range(parser, name.text, requirement.versions.text);
	return NULL;
}

/* Steps over "-i", "--index-url " or "--index-url=". */
static bool skip_option(const char **line, const char *letter, const char *name)
{
	const char *at = *line;

	if (!(skip_prefix(&at, name) && strchr(" \t=", *at)) &&
	    !(letter && at == *line && skip_prefix(&at, letter)))
		return false;
	*line = at + strspn(at, " \t=");
	return true;
}

static struct error *read_option(struct parser *parser, const char *line)
{
	struct pins *pins = parser->reader.pins;
	const char *option = NULL;

	if (skip_option(&line, "-e", "--editable"))
		return read_place(parser, NULL, line);
	if (skip_option(&line, "-r", "--requirement") || skip_option(&line, "-c", "--constraint"))
		return error_new(
			ERROR_UNSUPPORTED,
			"line %u: it includes another file; \"uv pip compile\" makes one list of both",
			parser->reader.line);
	if (skip_option(&line, NULL, "--no-index")) {
		pins->index = "";
		*vec_push(&pins->index_options) = "--no-index";
	} else if (skip_option(&line, "-i", "--index-url")) {
		option = "--index-url";
	} else if (skip_option(&line, NULL, "--extra-index-url")) {
		option = "--extra-index-url";
	} else if (skip_option(&line, "-f", "--find-links")) {
		option = "--find-links";
	}
	if (!option)
		return NULL;
	const char *address = arena_text(&pins->arena, line, strcspn(line, " \t"));
	*(same_text(option, "--index-url") ? &pins->index : vec_push(&pins->other_indexes)) =
		address;
	*vec_push(&pins->index_options) = arena_printf(&pins->arena, "%s=%s", option, address);
	return NULL;
}

static void read_comment(struct pins *pins, const char *comment)
{
	for (const char *const *lead =
		     (const char *const[]){ "pip-compile with Python ", "--python-version ",
					    "--python-version=", NULL };
	     *lead; lead++)
		if (strstr(comment, *lead))
			pins_set_python(pins, strstr(comment, *lead) + strlen(*lead));
	if (strstr(comment, "autogenerated by uv") || strstr(comment, "uv export"))
		pins->installer = "uv";
	pins->platform.is_windows |=
		strstr(comment, "--python-platform windows") || strstr(comment, "platform: win-64");
}

/* In prose, an address or a path that stands alone is no requirement. */
static bool is_place(const char *line)
{
	struct label file = file_in(line);
	bool is_one_word =
		!line[strcspn(line, " \t")] || *skip_spaces(line + strcspn(line, " \t")) == ';';

	for (const char *const *ending =
		     (const char *const[]){ ".whl", ".conda", ".tar.bz2", ".tar.gz", ".zip", NULL };
	     *ending && is_one_word; ending++)
		if (ends_with(file.text, *ending))
			return true;
	return is_one_word && (starts_with(line, "git+") || starts_with(line, "file:") ||
			       starts_with(line, "./") || starts_with(line, "../"));
}

/* The keys of an environment.yml. Tells whether the line is one of them, or a channel. */
static bool read_conda_file(struct parser *parser, const char *line, bool is_item)
{
	if (same_text(line, "channels:") || same_text(line, "dependencies:"))
		parser->place = *line == 'c' ? IN_CHANNELS : IN_CONDA_FILE;
	else if (parser->place == IN_CONDA_FILE && same_text(line, "pip:"))
		parser->place = IN_PROSE;
	else if (parser->place == IN_CHANNELS && is_item)
		parser->channel = parser->channel ? parser->channel :
						    arena_string(&parser->reader.pins->arena, line);
	else
		return same_text(line, "@EXPLICIT") || starts_with(line, "name: ") ||
		       starts_with(line, "prefix: ");
	return true;
}

static struct error *read_entry(struct parser *parser, char *line)
{
	const char *after_name = line + strspn(line, NAME_LETTERS), *sign = skip_spaces(after_name);

	if (*line == '-' && (is_letter(line[1]) || (line[1] == '-' && is_letter(line[2]))))
		return parser->reader.pins->is_report ? NULL : read_option(parser, line);
	if (is_place(line) && *sign != '@')
		return read_place(parser, NULL, line);
	if (!is_alnum(*line) && *line != '_' && *line != '|')
		return NULL;
	if ((*after_name == '=' && is_digit(after_name[1])) ||
	    (starts_with(after_name, "::") && is_alnum(after_name[2]) &&
	     parser->place == IN_CONDA_FILE))
		return read_conda_export(parser, line);
	sign = *sign == '(' ? skip_spaces(sign + 1) : sign;
	if (starts_with(sign, "==") || *after_name == '[' || (*sign == '@' && strstr(sign, ":/")) ||
	    (*sign == ';' && strpbrk(sign, "\"'")) ||
	    (*sign && strchr("<>~!", *sign) &&
	     (sign[1] == '=' || is_digit(*skip_spaces(sign + 1)))) ||
	    (!*after_name && parser->place != IN_PIP_TABLE && parser->place != IN_CONDA_TABLE &&
	     is_package_name(line)))
		return read_requirement(parser, line);
	return read_row(parser, line, false);
}

static struct error *read_line(struct parser *parser, char *line)
{
	const char *rest = line += strspn(line, "> \t");

	if (skip_prefix(&rest, "[conda] "))
		return read_row(parser, line + (rest - line), true);
	if (skip_prefix(&rest, "[pip3] ") || skip_prefix(&rest, "[pip] ")) {
		parser->reader.pins->is_report = true;
	} else if (skip_prefix(&rest, "#") && !starts_with(skip_spaces(rest), "Name ")) {
		read_comment(parser->reader.pins, rest);
		return NULL;
	} else if (pins_read_labelled(&parser->reader, line, parser->place != IN_PROSE)) {
		return NULL;
	}
	bool is_item = skip_prefix(&rest, "- ") || skip_prefix(&rest, "* ");
	line += skip_spaces(rest) - line;
	for (char *at = line; (at = strchr(at, '#')); at++)
		if (at > line && is_space(at[-1])) {
			*at = '\0';
			break;
		}
	line = trim(line);
	return read_conda_file(parser, line, is_item) ? NULL : read_entry(parser, line);
}

static struct error *read_lines(struct parser *parser, char *rest)
{
	SCOPED(text_deinit) struct text joined = { 0 };

	for (char *line; (line = text_next_line(&rest));) {
		parser->reader.line++;
		line = trim(line);
		if (!*line && joined.size && rest)
			continue;
		bool goes_on = ends_with(line, "\\") && *line != '#';
		text_printf(&joined, "%.*s%s", (int)MIN(strlen(line) - goes_on, LONGEST_LINE), line,
			    goes_on ? " " : "");
		if (goes_on && rest && *rest && joined.size < LONGEST_LINE)
			continue;
		if (joined.size && joined.size < LONGEST_LINE)
			TRY(read_line(parser, joined.data));
		else
			parser->other_lines += joined.size > 0;
		joined.size = 0;
	}
	return joined.size ? read_line(parser, joined.data) : NULL;
}

struct error *pins_parse(const char *text,
			 bool (*is_package)(const void *context, const char *name),
			 const void *context, struct pins *pins)
{
	struct parser parser = { { pins, is_package, context } };
	AUTO(free) char *copy = memory_string(text);

	pins->installer = "pip";
	if (pins_are_json(text))
		return pins_read_json(&parser.reader, text);
	struct error *error = read_lines(&parser, copy);
	if (!error)
		error = pins_add_labelled(&parser.reader);
	vec_deinit(&parser.reader.of_labels);
	TRY(error);
	/* In prose, a word alone on its line is no requirement. */
	if (parser.first_range && !pins->is_report &&
	    (parser.range_is_certain ? parser.other_lines <= pins->all.count + 1 :
				       !parser.other_lines && pins->all.count))
		return error_new(
			ERROR_UNSUPPORTED,
			"line %u: \"%s\" is a range, and not a pin; \"uv pip compile\", \"pip freeze\" or \"conda list\" gives the versions that it comes to",
			parser.first_range, parser.range.text);
	return NULL;
}
