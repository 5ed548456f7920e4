#include <endian.h>
#include <nettle/base64.h>

#include "package/record.h"
#include "package/repeats.h"
#include "predict/profile.h"
#include "store/report.h"

static void remove_keys(json_t *object, const char *names)
{
	AUTO(free) char *copy = memory_string(names);

	for (char *rest = copy, *key; (key = strsep(&rest, " "));)
		json_object_del(object, key);
}

/* A reader takes a key that is absent for null, false, zero or empty. These three say something by
 * being empty. */
static json_t *without_defaults(json_t *object)
{
	const char *key;
	json_t *value;
	void *next;

	json_object_foreach_safe(object, next, key, value)
	{
		bool is_empty = json_is_false(value) ||
				(json_is_integer(value) && !json_integer_value(value)) ||
				(json_is_array(value) && !json_array_size(value)) ||
				(json_is_object(value) && !json_object_size(value));
		bool speaks = same_text(key, "has_kernels") || same_text(key, "exports") ||
			      same_text(key, "lacks");

		if (json_is_null(value) || (is_empty && !speaks))
			json_object_del(object, key);
	}
	return object;
}

/* Joins the images that follow one another and differ only in their architecture. */
static json_t *joined_images(const json_t *images)
{
	json_t *joined = json_array(), *last = NULL;

	json_each(image, images) {
		AUTO(free) char *arch =
			memory_string(json_text(image, "arch") ? json_text(image, "arch") : "");

		remove_keys(without_defaults(image),
			    "stored_size header_size options identifier debug toolkit_inferred");
		if (!same_text(json_text(image, "kind"), image_kind_names[IMAGE_PTX]))
			json_object_del(image, "unpacked_size");
		if (last)
			store_set_string(image, "arch", json_text(last, "arch"));
		if (last && json_equal(last, image)) {
			AUTO(free) char *both =
				memory_printf("%s %s", json_text(last, "arch"), arch);

			store_set_string(last, "arch", both);
			continue;
		}
		store_set_string(image, "arch", arch);
		store_append(joined, last = json_incref(image));
	}
	return joined;
}

/* One container stands for each shape, with the sizes of them all. */
static json_t *containers_json(const struct file *file)
{
	SCOPED(profile_deinit) struct profile profile;
	SCOPED(arena_deinit) struct arena arena = { 0 };
	json_t *array = json_array();

	profile_init(&profile, file);

	struct container *sums = arena_zeroed(&arena, profile.shapes.count, sizeof(*sums));

	vec_each(container, &file->containers) {
		struct container *sum = &sums[shape_number(&profile, container)];

		if (!sum->images) {
			*sum = *container;
			sum->images = arena_copy(&arena, container->images,
						 container->image_count * sizeof(struct image));
			continue;
		}
		sum->size += container->size;
		for (size_t i = 0; i < sum->image_count; i++)
			sum->images[i].unpacked_size += container->images[i].unpacked_size;
	}
	for (size_t i = 0; i < profile.shapes.count; i++) {
		sums[i].repeats = (uint32_t)profile.shapes.at[i].count - 1;
		sums[i].source = container_source(&sums[i]) && !file_library_name(file).library ?
					 base_name(container_source(&sums[i])) :
					 NULL;

		json_t *object = store_container(&sums[i], false);

		store_set(object, "images", joined_images(json_object_get(object, "images")));
		remove_keys(object, "section offset member kernel_examples");
		store_append(array, without_defaults(object));
	}
	return array;
}

static json_t *export_keys_json(const struct links *links)
{
	AUTO(free) uint64_t *keys = memory_zeroed(links->exports.count + 1, sizeof(*keys));
	size_t size = links->exports.count * sizeof(*keys);
	AUTO(free) char *text = memory_zeroed(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);

	for (size_t i = 0; i < links->exports.count; i++)
		keys[i] = htole64(links->exports.at[i]);
	base64_encode_raw(text, size, (const uint8_t *)keys);
	return store_string(text);
}

static const char *inner_path(const struct file *file, const char *path)
{
	return path + MIN(strlen(file->owner->path) + 1, strlen(path));
}

static json_t *file_json(const struct file *file, const struct links_writer *writer,
			 bool is_compact)
{
	json_t *object = store_file(writer, file), *links = json_object_get(object, "links"),
	       *aliases = json_array();

	vec_each(alias, &file->aliases)
		store_append(aliases, store_string(inner_path(file, *alias)));
	remove_keys(
		object,
		"path_hex root root_hex reach archive archive_hex device_code_size layer link_target");
	store_path(object, "path", inner_path(file, file->path));
	store_set(object, "aliases", aliases);
	store_set(object, "containers", containers_json(file));
	if (!is_compact && file->links.exports_known && !file->links.exports_are_absent) {
		remove_keys(links, "exports versioned_exports");
		if (file->links.soname || !file->links.is_python_module)
			store_set(links, "export_keys", export_keys_json(&file->links));
	}
	if (!file->links.is_program)
		remove_keys(links, "binds_lazily data_imports");
	without_defaults(json_object_get(object, "runtime"));
	without_defaults(links);
	return without_defaults(object);
}

/* The first three keys stand in this order, so that a catalog can be indexed without being parsed.
 */
static json_t *head_json(const struct record *record, const struct package *package)
{
	json_t *object = json_object(), *rest = store_package(package);

	store_set_string(object, "name", package->name);
	store_set_string(object, "version", package->version);
	store_set_bool(object, "uses_gpu", record->uses_gpu);
	store_set_string(rest, "path", base_name(package->path));
	remove_keys(rest, "classifiers");
	json_object_update_missing_new(object, rest);
	store_set_string(object, "platform", record->platform);
	store_set(object, "pythons", store_strings(&record->pythons));
	store_set(object, "platforms", store_strings(&record->platforms));
	store_set(object, "glibc", store_version(record->glibc));
	store_set(object, "hashes", store_strings(&record->hashes));
	store_set(object, "builds", store_strings(&record->builds));
	return without_defaults(object);
}

json_t *record_again(const struct record *record, const struct links_writer *writer)
{
	json_t *object = head_json(record, record->package), *files = json_array();

	vec_each(file, &record->files)
		store_append(files, file_json(*file, writer, record->package->is_compact));
	if (record->package->is_compact)
		repeats_leave_out(files);
	store_set(object, "files", files);
	return object;
}

/* A wheel's tag, "cp312-cp312-manylinux_2_28_x86_64", names its Python unless its ABI is stable. */
static void add_pythons(const struct package *package, struct record *record, struct arena *arena)
{
	vec_each(claim, &package->claims) {
		const char *at = claim->text;
		unsigned minor;

		if (claim->kind == CLAIM_TAG && !record->pythons.count && skip_prefix(&at, "cp3") &&
		    skip_number(&at, &minor) && starts_with(at, "-cp"))
			*vec_push(&record->pythons) = arena_printf(arena, "3.%u", minor);
	}
}

static bool may_supply_others(const struct file *file)
{
	return file->links.soname && !file->links.is_python_module &&
	       starts_with(file->links.soname, "lib") && !strstr(file->path, ".libs/");
}

/* setuptools has programs for Windows in it, and is installed everywhere. */
static bool is_for_any_platform(const struct package *package)
{
	vec_each(claim, &package->claims)
		if (claim->kind == CLAIM_TAG && ends_with(claim->text, "-any"))
			return true;
	return false;
}

/* Another package may load what is kept, and then needs all that this brings along. */
static void add_needed_files(struct record *record, const struct stack_file *const *files,
			     size_t count)
{
	SCOPED(index_deinit) struct index kept = { 0 };
	SCOPED(index_deinit) struct index names = { 0 };
	SCOPED(vec_deinit) VEC(struct file *) by_name = { 0 };

	vec_each(file, &record->files)
		index_add_text(&kept, base_name((*file)->path), NULL);
	for (size_t i = 0; i < count; i++)
		*(struct file **)index_text_item(&names, &by_name,
						 base_name(files[i]->file->path)) =
			(struct file *)files[i]->file;
	for (size_t i = 0, number; i < record->files.count; i++) {
		const struct file *file = record->files.at[i];

		vec_each(need, &file->links.needs)
			if (index_find_text(&names, *need, &number) && number < by_name.count &&
			    index_add_text(&kept, *need, NULL))
				*vec_push(&record->files) = by_name.at[number];
	}
}

/* The largest binary tells a package's platform. */
json_t *record_of_package(const struct package *package, const struct stack_file *const *files,
			  size_t count, const struct links_writer *writer)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	struct record record = { .package = (struct package *)package };
	const struct file *largest = NULL;

	for (size_t i = 0; i < count; i++)
		if (files[i]->file->linked && (!largest || files[i]->file->size > largest->size))
			largest = files[i]->file;
	for (size_t i = 0; i < count; i++) {
		const struct stack_file *file = files[i];

		record.uses_gpu |= stack_file_counts(file) && !file->library &&
				   (file->profile.has_kernels || file->uses_gpu);
		if (file->file == largest || stack_file_counts(file) ||
		    file->file->compiler_release || link_graph_load_of(file->graph, file->file) ||
		    may_supply_others(file->file))
			*vec_push(&record.files) = (struct file *)file->file;
	}
	add_needed_files(&record, files, count);
	if (largest && !is_for_any_platform(package))
		record.platform = arena_string(
			&arena, platform_name(&(struct platform){ .machine = largest->machine,
								  .is_windows = largest->format ==
										FORMAT_PE })
					.text);
	add_pythons(package, &record, &arena);

	json_t *object = record_again(&record, writer);

	vec_deinit(&record.files);
	vec_deinit(&record.pythons);
	return object;
}
