#include "audit/path_key.h"

#include "base/path.h"

static bool ends_part(char c)
{
	return !c || c == '/' || c == '!';
}

static size_t part_size(const char *text)
{
	return strcspn(text, "/!");
}

/* The length of something at @at that is to be dropped, or 0. @part is where this part of the path
 * began. */
static size_t volatile_size(const char *part, const char *at)
{
	const char *rest = at;
	size_t hex = strspn(at + 1, "0123456789abcdef");

	/* A package's own name: demo-1.2-py3-none-any.whl! */
	if (*at == '-' && is_digit(at[1]) && at[part_size(at)] == '!')
		return part_size(at);
	/* .cpython-312-x86_64-linux-gnu, .cp312-win_amd64, .pypy310-pp73-x86_64-linux-gnu, .abi3 */
	if (((skip_prefix(&rest, ".cpython-") || skip_prefix(&rest, ".cp") ||
	      skip_prefix(&rest, ".pypy")) &&
	     is_digit(*rest)) ||
	    starts_with(at, ".abi3."))
		return 1 + strcspn(at + 1, "./!");
	/* The hash that auditwheel and delvewheel add. */
	if ((*at == '-' || *at == '.') && hex >= 8 && (at[1 + hex] == '.' || at[1 + hex] == '-'))
		return 1 + hex;
	/* libdemo.so.1.2, libdemo-1.2.so, cucim.kit.cuslide@21.10.01.so, demo-1.2.data */
	if (strchr("-@.", *at) && at > part && is_digit(at[1])) {
		size_t size = 1 + strspn(at + 1, "0123456789.");

		size -= at[size - 1] == '.';
		if ((ends_part(at[size]) || at[size] == '.') &&
		    (*at != '-' || memchr(at, '.', size)))
			return size;
	}
	return 0;
}

static char *without_volatile_parts(const char *inner_path, bool as_glob)
{
	const char *packages = strstr(inner_path, "site-packages/");
	const char *part = packages ? packages + strlen("site-packages/") : inner_path;
	struct text key = { 0 };

	text_add(&key, "", 0);
	for (const char *at = part; *at;) {
		size_t dropped = volatile_size(part, at);

		if (as_glob && dropped && !ends_with(key.data, "*"))
			text_add(&key, "*", 1);
		if (as_glob && !dropped && strchr(GLOB_LETTERS, *at))
			text_add(&key, "\\", 1);
		if (!dropped)
			text_add(&key, at, 1);
		if (ends_part(*at))
			part = at + 1;
		at += MAX(dropped, 1);
	}
	return key.data;
}

char *path_key(const char *inner_path)
{
	return without_volatile_parts(inner_path, false);
}

char *path_key_as_glob(const char *inner_path)
{
	return without_volatile_parts(inner_path, true);
}
