#include "base/error.h"

#include <errno.h>
#include <string.h>

const char *const error_kind_names[ERROR_KIND_COUNT] = {
	"unreadable", "truncated", "damaged", "unsupported", "limit", "usage",
};

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	struct error *error = memory_zeroed(1, sizeof(*error));
	va_list arguments;

	va_start(arguments, format);
	error->kind = kind;
	error->message = memory_vprintf(format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_from_errno(const char *action)
{
	char buffer[128];

	return error_new(ERROR_UNREADABLE, "cannot %s: %s", action,
			 strerror_r(errno, buffer, sizeof(buffer)));
}

struct error *error_at(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return NULL;
	va_start(arguments, format);
	AUTO(free) char *place = memory_vprintf(format, arguments);
	va_end(arguments);

	AUTO(free) char *cause = error->message;
	error->message = memory_printf("%s: %s", place, cause);
	return error;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
