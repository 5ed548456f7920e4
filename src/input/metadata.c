#include "input/metadata.h"

#include <fnmatch.h>
#include <jansson.h>

#include "base/text.h"

#define MAX_CLAIMS 10000

DEFINE_AUTO(json_decref)

static void add_claim(struct package *package, enum claim_kind kind, const char *text)
{
	if (package->claims.count < MAX_CLAIMS)
		package_add_claim(package, kind, text);
}

static void read_field(struct package *package, const char *name, char *value)
{
	if (!strcasecmp(name, "Name") || !strcasecmp(name, "Package"))
		package->name = arena_string(&package->arena, value);
	else if (!strcasecmp(name, "Version"))
		package->version = arena_string(&package->arena, value);
	else if (!strcasecmp(name, "Tag") && package->format == PACKAGE_WHEEL)
		add_claim(package, CLAIM_TAG, value);
	else if (!strcasecmp(name, "Requires-Dist"))
		add_claim(package, CLAIM_REQUIRES, value);
	else if (!strcasecmp(name, "Classifier") && strstr(value, "NVIDIA CUDA"))
		add_claim(package, CLAIM_CLASSIFIER, value);
	else if (!strcasecmp(name, "Depends"))
		for (char *item; (item = strsep(&value, ","));)
			add_claim(package, CLAIM_REQUIRES, trim(item));
}

/* Mail-style fields, up to the blank line before the description. A line that starts with a space
 * continues a field. */
static struct error *read_fields(struct package *package, struct reader bytes)
{
	SCOPED(text_deinit) struct text copy = { 0 };

	text_add(&copy, bytes.data, bytes.size);

	char *rest = copy.data + (reader_has_literal(bytes, 0, "\xef\xbb\xbf") ? 3 : 0);
	for (char *line; (line = strsep(&rest, "\n")) && *line && !same_text(line, "\r");) {
		char *name = strsep(&line, ":");

		if (line && !is_space(*name))
			read_field(package, trim(name), trim(line));
	}
	return NULL;
}

static void add_list(struct package *package, enum claim_kind kind, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		add_claim(package, kind, json_string_value(json_array_get(list, i)));
}

static void read_conda_index(struct package *package, json_t *root)
{
	package->name =
		arena_string(&package->arena, json_string_value(json_object_get(root, "name")));
	package->version =
		arena_string(&package->arena, json_string_value(json_object_get(root, "version")));
	add_list(package, CLAIM_REQUIRES, json_object_get(root, "depends"));
	add_list(package, CLAIM_CONSTRAINS, json_object_get(root, "constrains"));
}

static void add_variant(struct package *package, const char *feature, const json_t *value)
{
	if (json_is_string(value))
		add_claim(package, CLAIM_VARIANT,
			  label_printf("%s %s", feature, json_string_value(value)).text);
}

static void read_conda_build(struct package *package, json_t *root)
{
	add_variant(package, "cuda_compiler_version",
		    json_object_get(root, "cuda_compiler_version"));
}

/* PEP 825: {"variants": {LABEL: {"nvidia": {FEATURE: [VALUE...]}}}} */
static void read_wheel_variant(struct package *package, json_t *root)
{
	const char *label, *feature;
	json_t *variant, *values;

	json_object_foreach(json_object_get(root, "variants"), label, variant)
		json_object_foreach(json_object_get(variant, "nvidia"), feature, values)
			for (size_t i = 0; i < json_array_size(values); i++)
				add_variant(package, feature, json_array_get(values, i));
}

static const struct metadata_member {
	const char *pattern;
	enum package_format format;
	void (*read_json)(struct package *, json_t *); /* NULL for mail-style fields */
} members[] = {
	{ "*.dist-info/METADATA", PACKAGE_WHEEL, NULL },
	{ "*.dist-info/WHEEL", PACKAGE_WHEEL, NULL },
	{ "*.dist-info/variant.json", PACKAGE_WHEEL, read_wheel_variant },
	{ "info/index.json", PACKAGE_CONDA, read_conda_index },
	{ "info/hash_input.json", PACKAGE_CONDA, read_conda_build },
	{ "control", PACKAGE_DEB, NULL },
};

static const struct metadata_member *find_member(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(members); i++)
		if (ends_with(name, base_name(members[i].pattern)) &&
		    !fnmatch(members[i].pattern, name, FNM_PATHNAME))
			return &members[i];
	return NULL;
}

bool metadata_is_member(const char *name, bool in_control)
{
	const struct metadata_member *member = find_member(name);

	return member && (member->format == PACKAGE_DEB) == in_control;
}

struct error *metadata_read(struct package *package, const char *name, struct reader bytes)
{
	const struct metadata_member *member = find_member(name);
	json_error_t failure;

	package->format = member->format;
	if (!member->read_json)
		return read_fields(package, bytes);

	AUTO(json_decref) json_t *root =
		json_loadb((const char *)bytes.data, bytes.size, 0, &failure);
	if (!root)
		return error_new(ERROR_DAMAGED, "line %d: not JSON: %s", failure.line,
				 failure.text);
	member->read_json(package, root);
	return NULL;
}
