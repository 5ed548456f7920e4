#include "model/package_version.h"

#include "cuda/version.h"

#define MAX_NUMBERS 8
#define SEPARATORS "-_."

enum phase { PHASE_DEVELOPMENT, PHASE_ALPHA, PHASE_BETA, PHASE_CANDIDATE, PHASE_FINAL };

struct version {
	bool is_valid;
	unsigned epoch;
	unsigned numbers[MAX_NUMBERS];
	size_t count;
	enum phase phase;
	unsigned in_phase;
	unsigned post; /* plus one; 0 for none */
	unsigned development; /* UINT_MAX for none */
	const char *local; /* what follows the '+'; empty for none */
};

/* Steps over an optional separator, one of @words, and an optional number. */
static bool skip_segment(const char **text, const char *const *words, unsigned *ret_number)
{
	const char *at = *text + (**text && strchr(SEPARATORS, **text));

	while (*words && !skip_prefix(&at, *words))
		words++;
	if (!*words)
		return false;
	*ret_number = 0;
	at += *at && strchr(SEPARATORS, *at) && is_digit(at[1]);
	skip_number(&at, ret_number);
	*text = at;
	return true;
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void read_suffixes(const char *at, struct version *version)
{
	if (skip_segment(&at, WORDS("alpha", "a"), &version->in_phase))
		version->phase = PHASE_ALPHA;
	else if (skip_segment(&at, WORDS("beta", "b"), &version->in_phase))
		version->phase = PHASE_BETA;
	else if (skip_segment(&at, WORDS("preview", "pre", "rc", "c"), &version->in_phase))
		version->phase = PHASE_CANDIDATE;
	if (*at == '-' && is_digit(at[1]) ?
		    skip_prefix(&at, "-") && skip_number(&at, &version->post) :
		    skip_segment(&at, WORDS("post", "rev", "r"), &version->post))
		version->post++;
	if (skip_segment(&at, WORDS("dev"), &version->development) &&
	    version->phase == PHASE_FINAL && !version->post)
		version->phase = PHASE_DEVELOPMENT;
	version->local = *at == '+' ? at + 1 : "";
	version->is_valid = !*at || *at == '+';
}

static struct version parse(const char *text)
{
	struct version version = { .phase = PHASE_FINAL, .development = UINT32_MAX, .local = "" };
	const char *at = skip_spaces(text);

	skip_prefix(&at, "v");
	if (at[strspn(at, "0123456789")] == '!' && skip_number(&at, &version.epoch))
		at++;
	while (version.count < MAX_NUMBERS && skip_number(&at, &version.numbers[version.count])) {
		version.count++;
		if (*at != '.' || !is_digit(at[1]))
			break;
		at++;
	}
	if (version.count)
		read_suffixes(at, &version);
	return version;
}

static int compare_releases(const struct version *a, const struct version *b, size_t count)
{
	int order = COMPARE(a->epoch, b->epoch);

	for (size_t i = 0; !order && i < count; i++)
		order = COMPARE(a->numbers[i], b->numbers[i]);
	return order;
}

/* Without their local parts. */
static int compare_public(const struct version *a, const struct version *b)
{
	const unsigned x[] = { a->phase, a->in_phase, a->post, a->development },
		       y[] = { b->phase, b->in_phase, b->post, b->development };
	int order = compare_releases(a, b, MAX_NUMBERS);

	for (size_t i = 0; !order && i < COUNT_OF(x); i++)
		order = COMPARE(x[i], y[i]);
	return order;
}

int package_version_compare(const char *a, const char *b)
{
	struct version x = parse(a ? a : ""), y = parse(b ? b : "");

	if (!x.is_valid || !y.is_valid)
		return x.is_valid != y.is_valid ? x.is_valid - y.is_valid : text_compare(a, b);
	return compare_public(&x, &y) ? compare_public(&x, &y) : strverscmp(x.local, y.local);
}

static bool is_prerelease(const struct version *version)
{
	return version->phase != PHASE_FINAL || version->development != UINT32_MAX;
}

static bool is_equal(const struct version *own, const struct version *named, bool as_prefix)
{
	if (as_prefix)
		return !compare_releases(own, named, named->count);
	return !compare_public(own, named) &&
	       (!*named->local || !strcasecmp(own->local, named->local));
}

static bool clause_holds(const char *version, char *clause)
{
	size_t size = strspn(clause, "<>=!~");
	struct label operator= label_of(clause, MIN(size, 3));
	char *text = trim(clause + size);
	bool is_prefix = ends_with(text, "*") || same_text(operator.text, "=");

	if (same_text(operator.text, "==="))
		return !strcasecmp(version, text);
	text[strlen(text) - (ends_with(text, ".*") ? 2 : ends_with(text, "*"))] = '\0';
	if (!*text)
		return true;

	struct version own = parse(version), named = parse(text);
	int order = compare_public(&own, &named);
	bool is_same_release = !compare_releases(&own, &named, MAX_NUMBERS);
	if (!own.is_valid || !named.is_valid)
		return same_text(version, text) != same_text(operator.text, "!=");
	if (same_text(operator.text, "~="))
		return order >= 0 && !compare_releases(&own, &named, named.count - 1);
	if (same_text(operator.text, "<"))
		return order < 0 &&
		       !(is_same_release && is_prerelease(&own) && !is_prerelease(&named));
	if (same_text(operator.text, ">"))
		return order > 0 &&
		       !(is_same_release && own.post && !named.post && !is_prerelease(&named));
	if (same_text(operator.text, "<=") || same_text(operator.text, ">="))
		return *operator.text == '<' ? order <= 0 : order >= 0;
	return is_equal(&own, &named, is_prefix) != same_text(operator.text, "!=");
}

bool package_version_is_in(const char *version, const char *specifiers)
{
	AUTO(free) char *copy = memory_string(specifiers);

	for (char *rest = copy, *alternative; (alternative = strsep(&rest, "|"));) {
		bool holds = true;

		for (char *clause; holds && (clause = strsep(&alternative, ","));)
			holds = clause_holds(version ? version : "", trim(clause));
		if (holds)
			return true;
	}
	return false;
}

unsigned package_version_minor_release(const char *version)
{
	struct version parsed = parse(version ? version : "");

	return parsed.count ? VERSION(MIN(parsed.numbers[0], 9999), MIN(parsed.numbers[1], 99)) : 0;
}

struct label specifiers_lower_bound(const char *specifiers)
{
	for (const char *at = specifiers; *at; at += strcspn(at, ",|"), at += *at != '\0') {
		const char *number = at + strspn(at, ">=~ ");

		if (is_digit(*number))
			return label_printf("%.*s",
					    (int)MIN(strspn(number, "0123456789."), 60) -
						    (number[strspn(number, "0123456789.")] == '*'),
					    number);
	}
	return (struct label){ 0 };
}

const char *specifiers_pin(const char *specifiers)
{
	return starts_with(specifiers, "==") && !strpbrk(specifiers, ",|*") ?
		       specifiers + strspn(specifiers, "=") :
		       NULL;
}
