#include "base/json.h"

#define MAX_METADATA_VALUES 500000

struct error *json_read(struct reader bytes, size_t flags, size_t *ret_used, json_t **ret)
{
	size_t mark = reader_has_literal(bytes, 0, "\xef\xbb\xbf") ? 3 : 0;
	json_error_t failure;

	bytes = reader_from(bytes, mark);
	*ret = json_loadb((const char *)bytes.data, bytes.size,
			  flags | (ret_used ? JSON_DISABLE_EOF_CHECK : 0), &failure);
	if (*ret && ret_used)
		*ret_used = mark + (size_t)failure.position;
	if (*ret)
		return NULL;

	bool is_cut = json_error_code(&failure) == json_error_premature_end_of_input;
	return error_new(is_cut ? ERROR_TRUNCATED : ERROR_DAMAGED,
			 "line %d, column %d: not JSON: %s", failure.line, failure.column,
			 failure.text);
}

struct error *json_read_metadata(struct reader bytes, json_t **ret)
{
	size_t values = 0;

	for (size_t i = 0; bytes.size > MAX_METADATA_VALUES && i < bytes.size; i++)
		values += bytes.data[i] == ',' || bytes.data[i] == '[' || bytes.data[i] == '{';
	return values > MAX_METADATA_VALUES ?
		       error_new(ERROR_LIMIT, "it has more values than the limit of %d",
				 MAX_METADATA_VALUES) :
		       json_read(bytes, 0, NULL, ret);
}
