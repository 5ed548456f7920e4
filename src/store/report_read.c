/* Reads back the facts of a report. Its verdicts are not read: they are made afresh, by today's
 * rules. */
#include <inttypes.h>

#include "store/report.h"

#include "base/path.h"
#include "store/run.h"

/* Release 1.1 kept the files that LD_LIBRARY_PATH led to, in the variable's order, and not the
 * variable. */
static json_t *systems_of_old_report(const json_t *root)
{
	json_t *folders = json_array();

	json_each(file, json_object_get(root, "library_path_files")) {
		const char *path = json_string_value(json_object_get(file, "path"));
		AUTO(free) char *folder = path_folder(path ? path : "");

		store_append(folders, store_string(folder));
	}
	return json_pack("[{s:o}]", "library_path", folders);
}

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
	if (!json_object_get(root, "systems"))
		store_set(root, "systems", systems_of_old_report(root));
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
		.current_abi = field_bool(fields, object, "current_abi"),
		.is_specific = field_bool(fields, object, "arch_specific"),
	};

	if (image.kind != IMAGE_UNKNOWN)
		image.arch = read_arch(fields, object, "arch");
	if (json_object_get(object, "cubin_arch"))
		image.elf_sm = read_arch(fields, object, "cubin_arch").sm;
	if (json_object_get(object, "ptx_target"))
		image.ptx_target = read_arch(fields, object, "ptx_target");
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

static enum has_kernels read_has_kernels(struct fields *fields, const json_t *object)
{
	if (field_bool(fields, object, "has_kernels"))
		return KERNELS_PRESENT;
	return json_is_false(json_object_get(object, "has_kernels")) ? KERNELS_NONE :
								       KERNELS_UNKNOWN;
}

struct container field_container(struct fields *fields, const json_t *object,
				 size_t container_count)
{
	const json_t *images = field_array(fields, object, "images");
	uint64_t link = field_number(fields, object, "device_link"), contents = 0;
	struct container container = {
		.section = field_string(fields, object, "section"),
		.member = field_string(fields, object, "member"),
		.source = field_string(fields, object, "source"),
		.offset = field_number(fields, object, "offset"),
		.size = field_number(fields, object, "size"),
		.origin = field_enum(fields, object, "origin", origin_names, -1),
		.has_kernels = read_has_kernels(fields, object),
		.intent = field_enum(fields, object, "intent", intent_names, INTENT_NOT_ASKED),
		.device_link = (unsigned)link,
		.repeats = (uint32_t)field_number(fields, object, "repeats"),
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
	if (json_is_array(json_object_get(object, "kernel_examples")))
		container.some_kernels =
			read_kernels(fields, json_object_get(object, "kernel_examples"));
	return container;
}

static void read_compat(struct fields *fields, const json_t *object, struct compat_note *note)
{
	SCOPED(vec_deinit) name_list branches = { 0 };

	note->cuda = field_version(fields, object, "cuda");
	field_strings(fields, object, "drivers", &branches);
	vec_each(branch, &branches)
		skip_number(branch, vec_push(&note->branches));
	vec_freeze(&note->branches, fields->arena);
}

void field_file(struct fields *fields, const json_t *object, struct file *file)
{
	const json_t *runtime = json_object_get(object, "runtime");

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
	file->compiler_release = field_version(fields, object, "compiler_release");
	field_links(fields, json_object_get(object, "links"), &file->links);
	read_compat(fields, json_object_get(object, "forward_compatibility"), &file->compat);
}

/* Before release 1.2, only the path told of its archives. */
static size_t read_archive_size(struct fields *fields, const json_t *object, const char *path)
{
	const char *mark = strrchr(path, '!');

	if (json_object_get(object, "archive"))
		return MIN(strlen(field_path(fields, object, "archive")), strlen(path));
	if (json_object_get(json_object_get(object, "links"), "needed_versions"))
		return 0;
	return mark ? (size_t)(mark + 1 - path) : 0;
}

static void read_place(struct fields *fields, const json_t *object, struct file *file)
{
	const char *path = field_path(fields, object, "path");

	file->path = *path ? path : file->path;

	const char *root =
		json_object_get(object, "root") ? field_path(fields, object, "root") : file->path;
	file->place.root_size = starts_with(file->path, root) ? strlen(root) : strlen(file->path);
	file->place.reach = field_enum(fields, object, "reach", reach_names, REACH_NAMED);
	if (json_object_get(object, "layer"))
		file->place.layer = (unsigned)field_number(fields, object, "layer") + 1;
	file->place.archive_size = read_archive_size(fields, object, file->path);
	file->digest = field_string(fields, object, "digest");
	file->link_target = field_string(fields, object, "link_target");
	field_strings(fields, object, "aliases", &file->aliases);
}

static void read_plain_file(struct fields *fields, const json_t *object, struct scan_result *ret)
{
	ret->file = file_new("");
	ret->file->place.argument = ret->place.argument;
	ret->file->is_from_report = true;
	fields->arena = &ret->file->arena;
	read_place(fields, object, ret->file);
	field_file(fields, object, ret->file);
}

static void read_file(struct fields *fields, const json_t *object, struct scan_result *ret)
{
	read_plain_file(fields, object, ret);

	struct file *file = ret->file;
	const json_t *containers = field_array(fields, object, "containers"),
		     *problems = field_array(fields, object, "problems");
	json_each(problem, problems)
		file_add_problem(file, error_new(field_enum(fields, problem, "kind",
							    error_kind_names, ERROR_DAMAGED),
						 "%s", field_path(fields, problem, "message")));
	for (size_t i = 0; i < json_array_size(containers) && !fields->error; i++) {
		struct container container = field_container(fields, json_array_get(containers, i),
							     json_array_size(containers));

		file->record_count += 1 + container.image_count;
		if (file->record_count > 2 * (size_t)MAX_IMAGES_PER_FILE)
			fields_reject(fields, "containers", "within the limit on images");
		if (!fields->error)
			*vec_push(&file->containers) = container;
	}
}

static void read_supplier(struct fields *fields, const json_t *object, struct scan_result *ret)
{
	(json_object_get(object, "containers") ? read_file : read_plain_file)(fields, object, ret);
	ret->file->place.is_supplier = true;
}

void field_package(struct fields *fields, const json_t *object, struct package *package)
{
	fields->arena = &package->arena;
	package->is_from_report = true;
	package->path = field_path(fields, object, "path");
	package->format =
		field_enum(fields, object, "format", package_format_names, PACKAGE_ARCHIVE);
	package->name = field_string(fields, object, "name");
	package->version = field_string(fields, object, "version");
	package->size = field_number(fields, object, "size");
	const json_t *project = json_object_get(object, "project");

	package->build = field_string(fields, object, "build");
	package->is_unread = field_bool(fields, object, "unread");
	package->is_compact = field_bool(fields, object, "compact");
	package->is_declared = field_bool(fields, object, "declared");
	package->stands_for_any_release = field_bool(fields, object, "any_release");
	package->project = (struct project){ field_string(fields, project, "tool"),
					     field_string(fields, project, "folder"),
					     field_string(fields, project, "oldest_python") };
	package->installer = field_string(fields, object, "installer");
	package->source_folder = field_string(fields, object, "source_folder");
	package->run = field_run(fields, json_object_get(object, "run"));
	field_strings(fields, object, "named_libraries", &package->named_libraries);
	for (enum claim_kind kind = 0; kind < CLAIM_KIND_COUNT; kind++)
		json_each(claim, json_object_get(object, claim_kind_names[kind]))
			package_add_claim(package, kind, json_string_value(claim));
}

static void read_package(struct fields *fields, const json_t *object, struct scan_result *ret)
{
	field_package(fields, object, *vec_push(&ret->packages) = package_new(""));
}

static void read_installed_package(struct fields *fields, const json_t *object,
				   struct scan_result *ret)
{
	const json_t *sizes = json_object_get(object, "file_sizes"),
		     *digests = json_object_get(object, "file_digests");
	SCOPED(vec_deinit) name_list paths = { 0 };

	read_package(fields, object, ret);
	ret->packages.at[0]->is_installed = true;
	field_strings(fields, object, "files", &paths);
	for (size_t i = 0; i < paths.count; i++)
		package_add_file(ret->packages.at[0],
				 (struct listed_file){
					 paths.at[i],
					 (uint64_t)json_integer_value(json_array_get(sizes, i)),
					 json_string_value(json_array_get(digests, i)) });
}

static void read_layout_file(struct fields *fields, const json_t *object, struct scan_result *ret)
{
	struct layout_file *file = ret->layout_file = layout_file_new("", LAYOUT_SOURCE);

	fields->arena = &file->arena;
	file->is_from_report = true;
	file->path = field_path(fields, object, "path");
	file->kind = field_enum(fields, object, "kind", layout_kind_names, -1);
	field_strings(fields, object, "values", &file->values);
	file->python_home = field_string(fields, object, "python_home");
	file->python_version = field_string(fields, object, "python_version");
	file->includes_base = field_bool(fields, object, "includes_base");
}

static void read_system(struct fields *fields, const json_t *object, struct scan_result *ret)
{
	struct system *system = ret->system = system_new();

	fields->arena = &system->arena;
	system->kind = field_enum(fields, object, "kind", system_kind_names, SYSTEM_UNKNOWN);
	system->is_one_installation = field_bool(fields, object, "together");
	system->is_stated = field_bool(fields, object, "stated");
	if (json_object_get(object, "root"))
		system->root = field_path(fields, object, "root");
	field_strings(fields, object, "folders", &system->folders);
	field_strings(fields, object, "library_path", &system->library_path);
	field_strings(fields, object, "preloads", &system->preloads);
	system->cuda_path = field_string(fields, object, "cuda_path");
	system->lacks_nvcc = field_bool(fields, object, "lacks_nvcc");
	json_each(link, json_object_get(object, "folder_links"))
		*vec_push(&system->folder_links) =
			(struct folder_link){ field_path(fields, link, "path"),
					      field_path(fields, link, "target") };
}

static void read_rootfs(struct fields *fields, const json_t *object, struct scan_result *ret)
{
	struct rootfs *rootfs = ret->rootfs = rootfs_new("");

	fields->arena = &rootfs->arena;
	rootfs->path = field_path(fields, object, "path");
	rootfs->name = field_string(fields, object, "name");
	rootfs->platform = field_string(fields, object, "platform");
	rootfs->has_other_platforms = field_bool(fields, object, "other_platforms");
	rootfs->is_apptainers = field_bool(fields, object, "apptainer");
	rootfs->hidden_code_size = field_number(fields, object, "hidden_device_code_size");
	field_strings(fields, object, "variables", &rootfs->variables);
	field_strings(fields, object, "loader_folders", &rootfs->loader_folders);
	json_each(layer, json_object_get(object, "layers"))
		*vec_push(&rootfs->layers) =
			(struct rootfs_layer){ field_path(fields, layer, "name"),
					       field_string(fields, layer, "created_by") };
	json_each(link, json_object_get(object, "folder_links"))
		*vec_push(&rootfs->folder_links) =
			(struct folder_link){ field_path(fields, link, "path"),
					      field_path(fields, link, "target") };
}

static const struct part {
	const char *key, *noun;
	void (*read)(struct fields *fields, const json_t *object, struct scan_result *ret);
	bool is_for_stacks; /* a reader of files one by one has no use for it */
} parts[] = {
	{ "files", "file", read_file },
	{ "plain_files", "plain file", read_plain_file, true },
	{ "library_path_files", "file on the library path", read_supplier, true },
	{ "system_files", "file of the system", read_supplier, true },
	{ "layout_files", "layout file", read_layout_file, true },
	{ "systems", "system", read_system, true },
	{ "packages", "package", read_package },
	{ "installed_packages", "installed package", read_installed_package, true },
	{ "root_file_systems", "root file system", read_rootfs, true },
};

static void record_damage(struct error *error, const struct file *report,
			  struct scan_result *result)
{
	if (!result->file) {
		scan_result_deinit(result);
		*result = (struct scan_result){ file_new(report->path), .place = report->place };
		result->file->place = report->place;
	}
	if (!*result->file->path)
		result->file->path = arena_string(&result->file->arena, report->path);
	result->file->place.is_supplier = false;
	file_add_problem(result->file, error);
}

bool report_next(struct report_reader *reader, const struct file *report, bool keeps_plain_files,
		 struct scan_result *ret)
{
	for (; reader->part < COUNT_OF(parts); reader->part++, reader->entry = 0) {
		const struct part *part = &parts[reader->part];
		const json_t *object =
			json_array_get(json_object_get(reader->root, part->key), reader->entry++);
		struct fields fields = { 0 };

		if (!object || (part->is_for_stacks && !keeps_plain_files))
			continue;
		*ret = (struct scan_result){ .place = report->place };
		part->read(&fields, object, ret);
		if (fields.error)
			record_damage(error_at(fields.error, "%s %zu of report %s", part->noun,
					       reader->entry, report->path),
				      report, ret);
		return true;
	}
	return false;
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
