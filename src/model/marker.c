#include "model/marker.h"

#include "model/package_version.h"

#define MAX_DEPTH 32

struct parser {
	const char *at;
	const struct platform *platform;
	const char *extra;
	unsigned depth;
	bool is_malformed;
};

struct operand {
	struct label text;
	bool is_known, is_version, is_extra;
	bool lacks_patch; /* it is only the minor release */
};

static const char *machine_of(const struct platform *platform)
{
	if (same_text(platform->machine, "x86-64"))
		return platform->is_windows ? "AMD64" : "x86_64";
	return platform->is_windows && same_text(platform->machine, "aarch64") ? "ARM64" :
										 platform->machine;
}

/* NULL if it is not known. */
static const char *value_of(const struct parser *parser, const char *name)
{
	const struct platform *platform = parser->platform;
	const char *const values[][2] = {
		{ "sys_platform", platform->is_windows ? "win32" : "linux" },
		{ "platform_system", platform->is_windows ? "Windows" : "Linux" },
		{ "os_name", platform->is_windows ? "nt" : "posix" },
		{ "platform_machine", machine_of(platform) },
		{ "implementation_name", "cpython" },
		{ "platform_python_implementation", "CPython" },
		{ "python_version", platform->python.text[0] ? platform->python.text : NULL },
		{ "python_full_version", platform->python.text[0] ? platform->python.text : NULL },
		{ "extra", parser->extra },
	};

	for (size_t i = 0; i < COUNT_OF(values); i++)
		if (same_text(name, values[i][0]))
			return values[i][1];
	return NULL;
}

static struct operand read_operand(struct parser *parser)
{
	const char *at = skip_spaces(parser->at);
	bool is_quoted = *at == '"' || *at == '\'';
	size_t size = is_quoted ? strcspn(at + 1, (char[]){ *at, '\0' }) :
				  strspn(at, "abcdefghijklmnopqrstuvwxyz_.");
	struct label word = label_of(at + is_quoted, size);

	parser->is_malformed |= is_quoted ? !at[size + 1] : !size;
	parser->at = parser->is_malformed ? "" : at + size + (is_quoted ? 2 : 0);
	if (is_quoted)
		return (struct operand){ word, true };

	const char *value = value_of(parser, word.text);
	return (struct operand){ label_of(value ? value : "", SIZE_MAX), value,
				 ends_with(word.text, "_version"), same_text(word.text, "extra"),
				 same_text(word.text, "python_full_version") };
}

static bool skip_word(struct parser *parser, const char *word)
{
	const char *at = skip_spaces(parser->at);

	if (!skip_prefix(&at, word) || (is_letter(*word) && (is_letter(*at) || *at == '_')))
		return false;
	parser->at = at;
	return true;
}

static enum truth truth_of(bool holds)
{
	return holds ? TRUTH_YES : TRUTH_NO;
}

/* It is known only if it is the same for every patch release. */
static enum truth holds_for_minor(const char *minor, const char *operator, const char * version)
{
	struct label specifier = label_printf("%s%.80s", operator, version);
	bool first = package_version_is_in(label_printf("%.20s.0", minor).text, specifier.text),
	     last = package_version_is_in(label_printf("%.20s.99", minor).text, specifier.text);
	bool names_a_patch = starts_with(version, label_printf("%.20s.", minor).text) &&
			     !strchr(version, '*') && strchr("=!", *operator);

	return first != last || names_a_patch ? TRUTH_UNKNOWN : truth_of(first);
}

static enum truth read_comparison(struct parser *parser)
{
	struct operand left = read_operand(parser);
	bool is_negated = skip_word(parser, "not"), is_containment = skip_word(parser, "in");
	const char *at = skip_spaces(parser->at);
	struct label operator= label_of(at, MIN(strspn(at, "<>=!~"), 3));

	parser->at = at + strlen(operator.text);
	parser->is_malformed |= is_containment == (operator.text[0] != '\0');

	struct operand right = read_operand(parser);
	if ((left.is_extra || right.is_extra) && !parser->extra)
		return TRUTH_YES;
	if (!left.is_known || !right.is_known)
		return TRUTH_UNKNOWN;
	if (is_containment)
		return truth_of(!strstr(right.text.text, left.text.text) == is_negated);
	if (left.lacks_patch)
		return holds_for_minor(left.text.text, operator.text, right.text.text);
	if (left.is_version || right.is_version)
		return truth_of(package_version_is_in(
			left.text.text,
			label_printf("%s%.80s", operator.text, right.text.text).text));

	bool is_equal = left.is_extra || right.is_extra ?
				names_are_alike(left.text.text, right.text.text) :
				same_text(left.text.text, right.text.text);
	if (operator.text[0] != '=' && operator.text[0] != '!')
		return TRUTH_UNKNOWN;
	return truth_of(is_equal == (operator.text[0] == '='));
}

static enum truth read_alternatives(struct parser *parser) // NOLINT(misc-no-recursion)
{
	enum truth any = TRUTH_NO, all = TRUTH_YES;

	for (parser->is_malformed |= ++parser->depth > MAX_DEPTH; !parser->is_malformed;) {
		bool is_group = skip_word(parser, "(");
		enum truth one = is_group ? read_alternatives(parser) : read_comparison(parser);

		parser->is_malformed |= is_group && !skip_word(parser, ")");
		all = MIN(all, one);
		if (skip_word(parser, "and"))
			continue;
		any = MAX(any, all);
		all = TRUTH_YES;
		if (!skip_word(parser, "or"))
			break;
	}
	parser->depth--;
	return any;
}

enum truth marker_holds(const char *marker, const struct platform *platform, const char *extra)
{
	struct parser parser = { marker, platform, extra };

	if (!marker)
		return TRUTH_YES;

	enum truth truth = read_alternatives(&parser);
	return parser.is_malformed || *skip_spaces(parser.at) ? TRUTH_UNKNOWN : truth;
}
