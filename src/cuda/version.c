#include "cuda/version.h"

struct label version_label(unsigned version)
{
	return label_printf("%u.%u", version_major(version), version_minor(version));
}

bool version_skip(const char **text, unsigned *ret)
{
	const char *at = *text;
	unsigned major, minor = 0;

	if (!skip_number(&at, &major) || major > 99)
		return false;
	if (at[0] == '.' && is_digit(at[1]) &&
	    !(skip_prefix(&at, ".") && skip_number(&at, &minor) && minor <= 99))
		return false;
	*text = at;
	*ret = VERSION(major, minor);
	return true;
}

unsigned version_parse(const char *text)
{
	unsigned version, patch;

	if (!text || !version_skip(&text, &version))
		return 0;
	if (skip_prefix(&text, ".") && !skip_number(&text, &patch))
		return 0;
	return *text ? 0 : version;
}

unsigned version_from_api(unsigned number)
{
	return number < 100000 ? VERSION(number / 1000, number % 1000 / 10) : 0;
}

unsigned version_from_cubin(unsigned number)
{
	return number >= 10 && number < 1000 ? VERSION(number / 10, number % 10) : 0;
}
