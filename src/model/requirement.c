#include "model/requirement.h"

#define OPERATORS "<>=!~"

static struct label plain_name(struct label name)
{
	/* conda's virtual packages start with two underscores. */
	for (char *at = name.text; *at; at++)
		*at = (char)((*at == '_' || *at == '.') && at > name.text + 1 ? '-' :
										to_lower(*at));
	return name;
}

/* The value of conda's KEY=VALUE or KEY="VALUE" within brackets; empty if there is none. */
static struct label option_value(const char *options, const char *key)
{
	const char *at = strstr(options, key);

	if (!at)
		return (struct label){ 0 };
	at = skip_spaces(at + strlen(key));
	if (*at++ != '=')
		return (struct label){ 0 };
	at = skip_spaces(at);
	if (*at == '"' || *at == '\'')
		return label_of(at + 1, strcspn(at + 1, (char[]){ *at, '\0' }));
	return label_of(at, strcspn(at, ",]"));
}

/* Spaces may stand around operators and commas. After any other space comes conda's build string.
 */
static struct label read_versions(const char *at, struct label *ret_build)
{
	struct label versions = { 0 };
	size_t size = 0;

	for (at += strspn(at, " ("); *at && !strchr(";)[", *at) && size + 1 < sizeof(versions.text);
	     at++) {
		bool continues = size && (strchr(OPERATORS ",|", versions.text[size - 1]) ||
					  strchr(",|", *skip_spaces(at)));

		if (*at == ' ' && !continues)
			break;
		if (*at != ' ')
			versions.text[size++] = *at;
	}
	char *build = size ? strchr(versions.text + strspn(versions.text, OPERATORS), '=') : NULL;
	if (build && !strchr(OPERATORS, build[-1]) && !strchr(",|", build[-1])) {
		*ret_build = label_of(build + 1, SIZE_MAX);
		*build = '\0';
	} else if (*at == ' ') {
		*ret_build = label_of(skip_spaces(at), strcspn(skip_spaces(at), " ;)["));
	}
	return versions;
}

struct requirement requirement_parse(const char *text)
{
	const char *at = skip_spaces(text), *channel_end = strstr(at, "::"),
		   *marker = strchr(at, ';');
	struct requirement requirement = { .is_conditional = marker && strstr(marker, "extra"),
					   .marker = marker ? marker + 1 : NULL };

	if (channel_end && (size_t)(channel_end - at) < strcspn(at, " [;"))
		at = channel_end + strlen("::");

	size_t size = strcspn(at, " [(;@" OPERATORS);
	requirement.name = plain_name(label_of(at, size));
	at = skip_spaces(at + size);
	if (*at == '[' && !memchr(at, '=', strcspn(at, "]"))) {
		size = strcspn(at, "]");
		requirement.extras = plain_name(label_of(at + 1, size - 1));
		at += size + (at[size] == ']');
	}
	requirement.versions = read_versions(at, &requirement.build);

	const char *options = strchr(at, '[');
	if (options && (!marker || options < marker)) {
		struct label versions = option_value(options, "version");

		requirement.is_conditional |= option_value(options, "when").text[0] != '\0';
		if (versions.text[0])
			requirement.versions = read_versions(versions.text, &requirement.build);
	}
	return requirement;
}

bool requirement_has_extra(const struct requirement *requirement, const char *extra)
{
	for (const char *at = requirement->extras.text; *at; at += strspn(at, ", ")) {
		size_t size = strcspn(at, ", ");

		if (size == strlen(extra) && !strncasecmp(at, extra, size))
			return true;
		at += size;
	}
	return false;
}

enum truth requirement_holds(const struct requirement *requirement, const struct platform *platform)
{
	if (!requirement->marker)
		return requirement->is_conditional ? TRUTH_NO : TRUTH_YES;
	return marker_holds(requirement->marker, platform, "");
}

bool requirement_holds_under(const struct requirement *requirement, const struct platform *platform,
			     const char *extras)
{
	AUTO(free) char *copy = memory_string(extras);

	if (!*extras)
		return requirement_holds(requirement, platform) != TRUTH_NO;
	for (char *rest = copy, *extra;
	     requirement->is_conditional && (extra = strsep(&rest, ", "));)
		if (*extra && marker_holds(requirement->marker, platform, extra) != TRUTH_NO)
			return true;
	return false;
}

struct label requirement_extra(const struct requirement *requirement)
{
	const char *at = requirement->marker ? strstr(requirement->marker, "extra") : NULL;

	at = at ? strpbrk(at, "\"'") : NULL;
	return at ? label_printf("%.*s", (int)MIN(strcspn(at + 1, "\"'"), 60), at + 1) :
		    (struct label){ 0 };
}
