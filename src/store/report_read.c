/* Reads back the facts of a report. Its verdicts are not read: they are made afresh, by today's
 * rules. */
#include <inttypes.h>

#include "store/report.h"

struct error *report_open(const struct source *source, struct report_reader *ret)
{
	SCOPED(window_deinit) struct window window = { .source = source };
	AUTO(json_decref) json_t *root = NULL;
	struct reader bytes;

	if (source->size > MAX_REPORT_SIZE)
		return error_new(ERROR_LIMIT, "a report of %" PRIu64 " bytes; the limit is 256 MiB",
				 source->size);
	TRY(window_view(&window, 0, source->size, &bytes));
	TRY(store_parse(bytes, NULL, &root));
	if (!json_is_array(json_object_get(root, "files")) || json_object_get(root, "whole"))
		return error_new(ERROR_UNSUPPORTED,
				 "it is not a report of files, as \"fatscan --json\" writes one");
	*ret = (struct report_reader){ .root = TAKE(root) };
	return NULL;
}

static struct arch read_arch(struct fields *fields, const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key)),
		   *number = text ? strchr(text, '_') : NULL;
	struct arch arch = { 0 };
	char *end = NULL;

	if (number && is_digit(number[1])) {
		arch.sm = (unsigned)strtoul(number + 1, &end, 10);
		arch.suffix = *end;
	}
	if (!end || (*end && !same_text(end, "a") && !same_text(end, "f")))
		fields_reject(fields, key, "an architecture such as \"sm_90a\"");
	return arch;
}

static struct image read_image(struct fields *fields, const json_t *object)
{
	struct image image = {
		.kind = field_enum(fields, object, "kind", image_kind_names, -1),
		.codec = field_enum(fields, object, "compression", codec_names, -1),
		.ptx_isa = field_version(fields, object, "ptx_isa"),
		.toolkit = field_version(fields, object, "toolkit"),
		.toolkit_inferred = field_bool(fields, object, "toolkit_inferred"),
		.stored_size = field_number(fields, object, "stored_size"),
		.unpacked_size = field_number(fields, object, "unpacked_size"),
		.header_size = (uint32_t)field_number(fields, object, "header_size"),
		.debug = field_bool(fields, object, "debug"),
		.options = field_string(fields, object, "options"),
		.identifier = field_string(fields, object, "identifier"),
		.grouped = field_bool(fields, object, "grouped"),
		.raw_kind = (unsigned)field_number(fields, object, "raw_kind"),
		.obfuscated = field_bool(fields, object, "obfuscated"),
		.damaged = field_bool(fields, object, "damaged"),
	};

	if (image.kind != IMAGE_UNKNOWN)
		image.arch = read_arch(fields, object, "arch");
	if (json_object_get(object, "cubin_arch"))
		image.elf_sm = read_arch(fields, object, "cubin_arch").sm;
	return image;
}

static struct kernel_list *read_kernels(struct fields *fields, const json_t *array)
{
	struct kernel_list *list = arena_zeroed(fields->arena, 1, sizeof(*list));

	list->symbols = arena_zeroed(fields->arena, json_array_size(array), sizeof(*list->symbols));
	for (; list->count < json_array_size(array); list->count++)
		list->symbols[list->count] =
			field_path(fields, json_array_get(array, list->count), "symbol");
	return list;
}

static struct container read_container(struct fields *fields, const json_t *object,
				       size_t container_count)
{
	const json_t *images = field_array(fields, object, "images"),
		     *has_kernels = json_object_get(object, "has_kernels");
	uint64_t link = field_number(fields, object, "device_link"), contents = 0;
	struct container container = {
		.section = field_string(fields, object, "section"),
		.member = field_string(fields, object, "member"),
		.source = field_string(fields, object, "source"),
		.offset = field_number(fields, object, "offset"),
		.size = field_number(fields, object, "size"),
		.origin = field_enum(fields, object, "origin", origin_names, -1),
		.has_kernels = field_bool(fields, object, "has_kernels") ? ANSWER_YES :
			       json_is_false(has_kernels)		 ? ANSWER_NO :
									   ANSWER_UNKNOWN,
		.device_link = (unsigned)link,
		.bare = field_bool(fields, object, "bare"),
		.managed = field_bool(fields, object, "managed"),
		.damaged = field_bool(fields, object, "damaged"),
		.images =
			arena_zeroed(fields->arena, json_array_size(images), sizeof(struct image)),
		.image_count = json_array_size(images),
	};

	if (link > container_count)
		fields_reject(fields, "device_link", "at most the number of containers");
	each_image(image, &container) {
		*image = read_image(fields,
				    json_array_get(images, (size_t)(image - container.images)));
		contents += image->header_size + image->stored_size;
	}
	container.size = MAX(container.size, contents);
	if (json_is_array(json_object_get(object, "kernels")))
		container.kernels = read_kernels(fields, json_object_get(object, "kernels"));
	return container;
}

static void read_facts(struct fields *fields, const json_t *object, struct file *file)
{
	const json_t *runtime = json_object_get(object, "runtime"),
		     *problems = field_array(fields, object, "problems");

	file->format = field_enum(fields, object, "format", file_format_names, FORMAT_ELF);
	file->machine = field_string(fields, object, "host_arch");
	file->size = field_number(fields, object, "size");
	file->linked = field_bool(fields, object, "linked");
	file->device_link_missing = field_bool(fields, object, "device_link_missing");
	file->links_nvrtc = field_bool(fields, object, "links_nvrtc");
	file->links_nvjitlink = field_bool(fields, object, "links_nvjitlink");
	file->runtime = (struct runtime){
		.linkage = field_enum(fields, runtime, "linkage", linkage_names, LINKAGE_NONE),
		.library = field_string(fields, runtime, "library"),
		.version = field_version(fields, runtime, "version"),
		.inferred = field_bool(fields, runtime, "inferred"),
	};
	for (size_t i = 0; i < json_array_size(problems); i++) {
		const json_t *problem = json_array_get(problems, i);

		file_add_problem(file, error_new(field_enum(fields, problem, "kind",
							    error_kind_names, ERROR_DAMAGED),
						 "%s", field_path(fields, problem, "message")));
	}
}

static void read_place(struct fields *fields, const json_t *object, struct file *file)
{
	const char *path = field_path(fields, object, "path");

	file->path = *path ? path : file->path;

	const char *root =
		json_object_get(object, "root") ? field_path(fields, object, "root") : file->path;
	file->root_size = starts_with(file->path, root) ? strlen(root) : strlen(file->path);
	file->reach = field_enum(fields, object, "reach", reach_names, REACH_NAMED);
}

/* The next entry of the array @key, counted in @read; NULL at the end. */
static const json_t *next_entry(const struct report_reader *reader, const char *key, size_t *read)
{
	const json_t *object = json_array_get(json_object_get(reader->root, key), *read);

	if (object)
		++*read;
	return object;
}

struct file *report_next_file(struct report_reader *reader, const char *report_path)
{
	const json_t *object = next_entry(reader, "files", &reader->files_read);

	if (!object)
		return NULL;

	struct file *file = file_new(report_path);
	struct fields fields = { .arena = &file->arena };

	read_place(&fields, object, file);

	const json_t *containers = field_array(&fields, object, "containers");
	read_facts(&fields, object, file);
	for (size_t i = 0; i < json_array_size(containers) && !fields.error; i++) {
		struct container container = read_container(&fields, json_array_get(containers, i),
							    json_array_size(containers));

		file->record_count += 1 + container.image_count;
		if (file->record_count > 2 * (size_t)MAX_IMAGES_PER_FILE)
			fields_reject(&fields, "containers", "within the limit on images");
		if (!fields.error)
			*vec_push(&file->containers) = container;
	}
	file_add_problem(file, error_at(fields.error, "file %zu of report %s", reader->files_read,
					report_path));
	return file;
}

struct file *report_next_plain_file(struct report_reader *reader, const char *report_path)
{
	const json_t *object = next_entry(reader, "plain_files", &reader->plain_files_read);

	if (!object)
		return NULL;

	struct file *file = file_new(report_path);
	struct fields fields = { .arena = &file->arena };

	read_place(&fields, object, file);
	file_add_problem(file, error_at(fields.error, "plain file %zu of report %s",
					reader->plain_files_read, report_path));
	return file;
}

struct error *report_next_package(struct report_reader *reader, struct package **ret)
{
	const json_t *object = next_entry(reader, "packages", &reader->packages_read);

	*ret = NULL;
	if (!object)
		return NULL;

	struct package *package = package_new("");
	struct fields fields = { .arena = &package->arena };

	package->path = field_path(&fields, object, "path");
	package->format =
		field_enum(&fields, object, "format", package_format_names, PACKAGE_ARCHIVE);
	package->name = field_string(&fields, object, "name");
	package->version = field_string(&fields, object, "version");
	for (enum claim_kind kind = 0; kind < CLAIM_KIND_COUNT; kind++) {
		const json_t *claims = json_object_get(object, claim_kind_names[kind]);

		for (size_t i = 0; i < json_array_size(claims); i++)
			package_add_claim(package, kind,
					  json_string_value(json_array_get(claims, i)));
	}
	if (fields.error)
		package_free(package);
	else
		*ret = package;
	return error_at(fields.error, "package %zu", reader->packages_read);
}

uint64_t report_examined(const struct report_reader *reader)
{
	json_int_t examined = json_integer_value(json_object_get(reader->root, "examined"));

	return MAX((uint64_t)(examined & 0xffffffffff),
		   json_array_size(json_object_get(reader->root, "files")));
}

void report_close(struct report_reader *reader)
{
	json_decref(reader->root);
	*reader = (struct report_reader){ 0 };
}
