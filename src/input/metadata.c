#include "input/metadata.h"

#include <fnmatch.h>

#include "base/text.h"

#define MAX_CLAIMS 10000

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

/* A line that starts with a space continues a field. */
size_t metadata_read_fields(struct package *package, struct reader bytes)
{
	size_t at = reader_has_literal(bytes, 0, "\xef\xbb\xbf") ? 3 : 0;

	while (at < bytes.size) {
		size_t end = MIN(reader_find_literal(bytes, at, "\n"), bytes.size);
		AUTO(free) char *line =
			memory_printf("%.*s", (int)MIN(end - at, 64 * KIB), bytes.data + at);
		char *value = line, *name = strsep(&value, ":");

		at = end + 1;
		if (!value && (!*name || same_text(name, "\r")))
			break;
		if (value && !is_space(*name))
			read_field(package, trim(name), trim(value));
	}
	return MIN(at, bytes.size);
}

static void add_list(struct package *package, enum claim_kind kind, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		add_claim(package, kind, json_string_value(json_array_get(list, i)));
}

void metadata_read_conda_index(struct package *package, json_t *root)
{
	package->name =
		arena_string(&package->arena, json_string_value(json_object_get(root, "name")));
	package->version =
		arena_string(&package->arena, json_string_value(json_object_get(root, "version")));
	package->build = arena_string(&package->arena, json_text(root, "build"));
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
	{ "info/index.json", PACKAGE_CONDA, metadata_read_conda_index },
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

bool metadata_is_member(const char *name, const char *part)
{
	const struct metadata_member *member = find_member(name);
	bool in_control = part && starts_with(part, "control.tar");

	return member && (member->format == PACKAGE_DEB) == in_control;
}

struct error *metadata_read(struct package *package, const char *name, struct reader bytes)
{
	const struct metadata_member *member = find_member(name);
	AUTO(json_decref) json_t *root = NULL;

	package->format = member->format;
	if (!member->read_json) {
		metadata_read_fields(package, bytes);
		return NULL;
	}
	TRY(json_read_metadata(bytes, &root));
	member->read_json(package, root);
	return NULL;
}
