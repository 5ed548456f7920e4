/* Pins that come as JSON. */
#include "model/target.h"
#include "package/pins.h"
#include "store/json.h"

bool pins_are_json(const char *text)
{
	const char *start = skip_spaces(text);

	return (*start == '{' && strstr(text, "\"pip_version\"")) ||
	       (*start == '[' && *skip_spaces(start + 1) == '{' && strstr(text, "\"version\""));
}

static void read_pips_platform(struct pins *pins, const json_t *environment)
{
	if (json_text(environment, "python_version"))
		pins_set_python(pins, json_text(environment, "python_version"));
	pins->platform.is_windows |=
		same_text(json_text(environment, "platform_system"), "Windows");
	if (same_text(json_text(environment, "platform_machine"), "aarch64"))
		pins->platform.machine = cpu_names[CPU_AARCH64];
}

struct error *pins_read_json(struct pins_reader *reader, const char *text)
{
	AUTO(json_decref) json_t *root = NULL;

	TRY(json_read(reader_of(text, strlen(text)), 0, NULL, &root));
	read_pips_platform(reader->pins, json_object_get(root, "environment"));
	json_each(item, json_is_array(root) ? root : json_object_get(root, "install")) {
		const json_t *metadata =
				     json_is_array(root) ? item : json_object_get(item, "metadata"),
			     *download = json_object_get(item, "download_info");
		const char *hash = json_text(
				   json_object_get(json_object_get(download, "archive_info"),
						   "hashes"),
				   "sha256"),
			   *build = json_text(item, "build_string");
		struct pin pin = {
			json_text(metadata, "name"),
			json_text(metadata, "version"),
			.conda_build = same_text(build, "pypi_0") ? NULL : build,
			.index = build && !same_text(build, "pypi_0") ? json_text(item, "channel") :
									NULL,
			.url = json_text(download, "url"),
			.hashes = { &hash, hash != NULL },
			.is_direct = json_is_true(json_object_get(item, "is_direct")) ||
				     json_text(item, "editable_project_location"),
		};

		if (!pin.name || !pin.version || !is_package_name(pin.name) ||
		    !is_package_version(pin.version))
			return error_new(ERROR_DAMAGED,
					 "one of its packages has no name and version");
		TRY(pins_add(reader, pin));
	}
	return NULL;
}

struct error *pins_of_lock(const json_t *reply, struct pins *pins)
{
	struct pins_reader reader = { pins };
	struct fields fields = { &pins->arena };

	pins->is_whole = true;
	pins->installer = "pip";
	pins->project = (struct project){ field_string(&fields, reply, "tool"),
					  field_string(&fields, reply, "folder"),
					  field_string(&fields, reply, "oldest_python") };
	pins_set_python(pins, field_path(&fields, reply, "python"));
	json_each(item, json_object_get(reply, "pins")) {
		const char *hash = json_text(item, "sha256");

		TRY(pins_add(&reader,
			     (struct pin){ field_path(&fields, item, "name"),
					   json_text(item, "version"),
					   .conda_build = json_text(item, "conda_build"),
					   .index = json_text(item, "index"),
					   .url = json_text(item, "url"),
					   .hashes = { &hash, hash != NULL },
					   .is_direct = field_bool(&fields, item, "is_direct"),
					   .is_pure = field_bool(&fields, item, "is_pure") }));
	}
	return fields.error;
}
