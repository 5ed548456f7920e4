/* jansson, with our errors. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/reader.h"

DEFINE_AUTO(json_decref)

/* A byte order mark is passed over. With @ret_used, more may follow the value. */
MUST_CHECK struct error *json_read(struct reader bytes, size_t flags, size_t *ret_used,
				   json_t **ret);

/* NULL if the key is absent, or holds no string. */
static inline const char *json_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

#define json_each(item, array)                                                             \
	for (size_t item##_at = 0, item##_goes_on = 1; item##_goes_on; item##_goes_on = 0) \
		for (json_t * item; (item = json_array_get(array, item##_at)); item##_at++)

/* For what a package or an image says of itself. A value takes a hundred times its text in memory,
 * so their number is limited. */
MUST_CHECK struct error *json_read_metadata(struct reader bytes, json_t **ret);
