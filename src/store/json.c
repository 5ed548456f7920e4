#include "store/json.h"

#include "cuda/release.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define HEX_DIGITS "0123456789abcdef"

static bool is_utf8(const char *text)
{
	uint32_t point;

	for (size_t length; *text; text += length)
		if (!(length = utf8_length(text, &point)))
			return false;
	return true;
}

json_t *store_string(const char *text)
{
	SCOPED(text_deinit) struct text clean = { 0 };
	uint32_t point;

	if (!text)
		return json_null();
	if (is_utf8(text))
		return json_string_nocheck(text);
	while (*text) {
		size_t length = utf8_length(text, &point);

		text_add(&clean, length ? text : REPLACEMENT,
			 length ? length : strlen(REPLACEMENT));
		text += MAX(length, 1);
	}
	return json_string_nocheck(text_string(&clean));
}

json_t *store_strings(const name_list *names)
{
	json_t *array = json_array();

	vec_each(name, names)
		store_append(array, store_string(*name));
	return array;
}

json_t *store_number_or_null(uint64_t number)
{
	return number ? json_integer((json_int_t)number) : json_null();
}

void store_append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value))
		memory_exhausted();
}

json_t *store_version(unsigned version)
{
	return version ? json_string(version_label(version).text) : json_null();
}

json_t *store_cc(unsigned sm)
{
	return sm ? json_string(cc_label(sm).text) : json_null();
}

json_t *store_gpus(uint64_t gpus)
{
	json_t *array = json_array();

	for (size_t row = 0; row < arch_count; row++)
		if (gpus & ARCH_BIT(row))
			store_append(array, store_cc(arch_table[row].sm));
	if (gpus & ARCH_BIT(ARCH_LATER))
		store_append(array, json_string("later"));
	return array;
}

json_t *store_branch(unsigned cuda)
{
	return release_find(cuda) ?
		       json_string(label_printf("%u", release_find(cuda)->branch).text) :
		       json_null();
}

void store_set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new_nocheck(object, key, value))
		memory_exhausted();
}

void store_path(json_t *object, const char *key, const char *path)
{
	SCOPED(text_deinit) struct text hex = { 0 };

	store_set_string(object, key, path);
	if (is_utf8(path))
		return;
	for (; *path; path++)
		text_printf(&hex, "%02x", (uint8_t)*path);
	store_set_string(object, label_printf("%s_hex", key).text, hex.data);
}

void store_set_if(json_t *object, const char *key, bool holds)
{
	if (holds)
		store_set_bool(object, key, true);
}

void store_set_unless_empty(json_t *object, const char *key, json_t *value)
{
	if (json_array_size(value) || json_object_size(value) || json_string_length(value))
		store_set(object, key, value);
	else
		json_decref(value);
}

json_t *store_document(void)
{
	return json_pack("{s:i, s:s}", "schema", SCHEMA_VERSION, "fatscan", FATSCAN_RELEASE);
}

static int collect(const char *piece, size_t size, void *buffer)
{
	text_add(buffer, piece, size);
	return 0;
}

void store_dump(json_t *value, size_t flags, struct text *ret)
{
	if (json_dump_callback(value, collect, ret, flags | JSON_ENCODE_ANY))
		memory_exhausted();
	json_decref(value);
}

void store_print(json_t *document, FILE *out)
{
	SCOPED(text_deinit) struct text text = { 0 };

	store_dump(document, JSON_INDENT(2), &text);
	fprintf(out, "%s\n", text.data);
}

struct error *store_parse(struct reader bytes, size_t *ret_used, json_t **ret)
{
	AUTO(json_decref) json_t *root = NULL;

	TRY(json_read(bytes, JSON_REJECT_DUPLICATES, ret_used, &root));

	json_int_t schema = json_integer_value(json_object_get(root, "schema"));
	if (schema < 1)
		return error_new(ERROR_DAMAGED,
				 "it is JSON, but has no \"schema\" number as fatscan writes it");
	if (schema > SCHEMA_VERSION)
		return error_new(ERROR_UNSUPPORTED,
				 "it has schema %" JSON_INTEGER_FORMAT
				 ", and this fatscan reads up to %d; use a newer one",
				 schema, SCHEMA_VERSION);

	*ret = TAKE(root);
	return NULL;
}

void fields_reject(struct fields *fields, const char *key, const char *expected)
{
	if (!fields->error)
		fields->error = error_new(ERROR_DAMAGED, "\"%s\" should be %s", key, expected);
}

static const json_t *field(struct fields *fields, const json_t *object, const char *key,
			   json_type type, const char *expected)
{
	const json_t *value = json_object_get(object, key);

	if (!value || json_is_null(value))
		return NULL;
	if (json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value)))
		return value;
	fields_reject(fields, key, expected);
	return NULL;
}

const char *field_string(struct fields *fields, const json_t *object, const char *key)
{
	return arena_string(fields->arena,
			    json_string_value(field(fields, object, key, JSON_STRING, "a string")));
}

const char *field_path(struct fields *fields, const json_t *object, const char *key)
{
	const char *path = field_string(fields, object, key),
		   *hex = field_string(fields, object, label_printf("%s_hex", key).text);

	if (!path) {
		fields_reject(fields, key, "a string");
		return "";
	}
	if (!hex || hex[strspn(hex, HEX_DIGITS)])
		return path;

	char *bytes = arena_zeroed(fields->arena, strlen(hex) / 2 + 1, 1);
	for (size_t i = 0; hex[i] && hex[i + 1]; i += 2)
		bytes[i / 2] = (char)strtoul((const char[]){ hex[i], hex[i + 1], '\0' }, NULL, 16);
	return bytes;
}

uint64_t field_number(struct fields *fields, const json_t *object, const char *key)
{
	json_int_t number =
		json_integer_value(field(fields, object, key, JSON_INTEGER, "a number"));

	if (number >= 0 && number < (json_int_t)1 << 44)
		return (uint64_t)number;
	fields_reject(fields, key, "a size or count");
	return 0;
}

bool field_bool(struct fields *fields, const json_t *object, const char *key)
{
	const json_t *value = field(fields, object, key, JSON_TRUE, "true or false");

	return json_is_true(value);
}

unsigned field_version(struct fields *fields, const json_t *object, const char *key)
{
	const char *text = json_string_value(field(fields, object, key, JSON_STRING, "a string"));
	unsigned version = version_parse(text);

	if (text && !version)
		fields_reject(fields, key, "a version such as \"12.4\"");
	return version;
}

int field_name(struct fields *fields, const json_t *object, const char *key,
	       const char *const *names, size_t count, int fallback)
{
	const char *text = json_string_value(field(fields, object, key, JSON_STRING, "a string"));
	int index = text ? name_index(names, count, text) : fallback;

	if (index < 0)
		fields_reject(fields, key, "one of the names in fatscan-json(5)");
	return MAX(index, 0);
}

const json_t *field_array(struct fields *fields, const json_t *object, const char *key)
{
	const json_t *array = field(fields, object, key, JSON_ARRAY, "an array");

	if (!array)
		fields_reject(fields, key, "an array");
	return array;
}

void field_strings(struct fields *fields, const json_t *object, const char *key, name_list *ret)
{
	const json_t *array = field(fields, object, key, JSON_ARRAY, "an array");

	json_each(item, array) {
		if (json_is_string(item))
			*vec_push(ret) = arena_string(fields->arena, json_string_value(item));
		else
			fields_reject(fields, key, "an array of strings");
	}
}
