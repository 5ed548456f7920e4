/*
 * Errors are returned values: NULL is success, and the caller owns anything else.
 * A message says where, what was expected and what was found.
 */
#pragma once

#include "base/memory.h"

#define MUST_CHECK __attribute__((warn_unused_result))

enum error_kind {
	ERROR_UNREADABLE, /* the system refused: no such file, no permission, no space */
	ERROR_TRUNCATED,
	ERROR_DAMAGED,
	ERROR_UNSUPPORTED, /* sound, perhaps, but not in a form that we read */
	ERROR_LIMIT,
	ERROR_USAGE,
	ERROR_KIND_COUNT
};

extern const char *const error_kind_names[ERROR_KIND_COUNT];

struct error {
	enum error_kind kind;
	char *message;
};

MUST_CHECK struct error *error_new(enum error_kind kind, const char *format, ...) PRINTF_LIKE(2)
	__attribute__((returns_nonnull));
/* "cannot ACTION: " and the text of errno. */
MUST_CHECK struct error *error_from_errno(const char *action) __attribute__((returns_nonnull));
/* Puts "PLACE: " before the message. NULL stays NULL. */
MUST_CHECK struct error *error_at(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_free(struct error *error);
DEFINE_AUTO(error_free)

/* For callers that only need to know: frees the error, and tells whether there was none. */
static inline bool succeeded(struct error *error)
{
	bool none = !error;

	error_free(error);
	return none;
}

#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (tried_)                    \
			return tried_;         \
	} while (0)
