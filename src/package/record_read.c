#include <fnmatch.h>
#include <nettle/base64.h>

#include "package/record.h"
#include "package/repeats.h"
#include "store/report.h"

struct label platform_name(const struct platform *platform)
{
	return label_printf("%s-%s", platform->is_windows ? "windows" : "linux",
			    platform->machine ? platform->machine : cpu_names[CPU_X86_64]);
}

struct platform platform_of_targets(const target_list *targets, const char *python)
{
	enum cpu cpu = targets->count ? CPU_AARCH64 : CPU_X86_64;

	vec_each(target, targets)
		if (target->cpu != CPU_AARCH64)
			cpu = CPU_X86_64;
	return (struct platform){ label_printf("%s", python ? python : ""), cpu_names[cpu] };
}

/* One object stands for the images that differ only in their architecture: "sm_75 sm_80". */
static struct container read_container(struct fields *fields, json_t *object, size_t count)
{
	SCOPED(vec_deinit) name_list others = { 0 };
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	VEC(struct image) images = { 0 };

	if (json_is_object(object) && !json_object_get(object, "images"))
		store_set(object, "images", json_array());
	json_each(image, json_object_get(object, "images")) {
		char *rest = arena_string(&scratch, json_text(image, "arch"));

		if (rest && strchr(rest, ' '))
			store_set_string(image, "arch", strsep(&rest, " "));
		else
			rest = NULL;
		*vec_push(&others) = rest;
	}

	struct container container = field_container(fields, object, count);

	for (size_t i = 0; i < MIN(container.image_count, others.count); i++) {
		*vec_push(&images) = container.images[i];
		for (const char *at = others.at[i]; at && *at && !fields->error;
		     skip_prefix(&at, " ")) {
			struct image *image = vec_push(&images);

			*image = container.images[i];
			at += strcspn(at, "0123456789");
			if (!arch_skip(&at, &image->arch))
				fields_reject(fields, "arch", "a list of architectures");
		}
	}
	container.image_count = images.count;
	vec_freeze(&images, fields->arena);
	container.images = images.at;
	return container;
}

static void read_export_keys(struct fields *fields, const char *text, struct links *links)
{
	size_t size = BASE64_DECODE_LENGTH(strlen(text));
	AUTO(free) uint8_t *bytes = memory_zeroed(size + 1, 1);
	struct base64_decode_ctx decoder;

	base64_decode_init(&decoder);
	if (!base64_decode_update(&decoder, &size, bytes, strlen(text), text) ||
	    !base64_decode_final(&decoder) || size % sizeof(uint64_t)) {
		fields_reject(fields, "export_keys", "numbers of 64 bits, in base 64");
		return;
	}
	links->exports = (__typeof__(links->exports)){ 0 };
	for (size_t at = 0; at < size; at += sizeof(uint64_t))
		*vec_push(&links->exports) = reader_u64(reader_of(bytes, size), at);
	links_freeze_exports(links, fields->arena);
	links->exports_known = true;
}

static void read_file(struct fields *fields, const json_t *object, struct record *record)
{
	struct file *file = *vec_push(&record->files) = file_new("");
	const json_t *containers = json_object_get(object, "containers");
	const char *holder = record->package->path,
		   *keys = json_text(json_object_get(object, "links"), "export_keys");
	SCOPED(vec_deinit) name_list aliases = { 0 };

	fields->arena = &file->arena;
	file->path =
		arena_printf(&file->arena, "%s!%s", holder, field_path(fields, object, "path"));
	file->place = (struct place){ strlen(holder), strlen(holder) + 1, REACH_PACKAGE };
	file->owner = record->package;
	file->is_from_report = true;
	field_file(fields, object, file);
	file->links.facts = FACTS_ALL;
	if (keys)
		read_export_keys(fields, keys, &file->links);
	field_strings(fields, object, "aliases", &aliases);
	vec_each(alias, &aliases)
		*vec_push(&file->aliases) = arena_printf(&file->arena, "%s!%s", holder, *alias);
	json_each(container, containers)
		*vec_push(&file->containers) =
			read_container(fields, container, json_array_size(containers));
}

struct error *record_load(struct record *record)
{
	AUTO(json_decref) json_t *object = NULL;
	struct fields fields = { 0 };

	if (record->package)
		return NULL;
	TRY(json_read(record->line, 0, NULL, &object));
	record->package = package_new("");
	field_package(&fields, object, record->package);
	record->platform = field_string(&fields, object, "platform");
	record->uses_gpu = field_bool(&fields, object, "uses_gpu");
	record->glibc = field_version(&fields, object, "glibc");
	field_strings(&fields, object, "hashes", &record->hashes);
	field_strings(&fields, object, "builds", &record->builds);
	field_strings(&fields, object, "pythons", &record->pythons);
	field_strings(&fields, object, "platforms", &record->platforms);
	if (!record->package->name || !record->package->version)
		fields_reject(&fields, record->package->name ? "version" : "name", "a string");

	const json_t *files = field_array(&fields, object, "files");

	if (record->package->is_compact)
		repeats_restore(json_object_get(object, "files"));
	json_each(file, files)
		read_file(&fields, file, record);
	return fields.error;
}

static bool has_python(const struct record *record, const char *python)
{
	return !*python || !record->pythons.count ||
	       name_index(record->pythons.at, record->pythons.count, python) >= 0;
}

bool record_suits(const struct record *record, const struct platform *platform)
{
	return has_python(record, platform->python.text) &&
	       (!record->platform || same_text(record->platform, platform_name(platform).text));
}

bool record_installs(const struct record *record, const struct platform *platform)
{
	return record_suits(record, platform) && has_python(record, platform->oldest_python.text) &&
	       (!platform->glibc || record->glibc <= platform->glibc);
}

const char *record_build_for(const struct record *record, const struct platform *platform)
{
	const char *minor = platform->python.text;

	vec_each(build, &record->builds)
		if (skip_prefix(&(const char *){ minor }, "3.") &&
		    strstr(*build, label_printf("py3%.4s", minor + 2).text))
			return *build;
	return record->package->build;
}

/* The records of release 1.2 have their build only in their file's name. */
bool record_has_build(const struct record *record, const char *pattern)
{
	AUTO(free) char *of_file = memory_printf("*-%s.[ct]*", pattern);

	vec_each(build, &record->builds)
		if (!fnmatch(pattern, *build, 0))
			return true;
	return !*pattern || !fnmatch(of_file, record->package->path, 0);
}

void record_deinit(struct record *record)
{
	vec_each(file, &record->files)
		file_free(*file);
	vec_deinit(&record->files);
	vec_deinit(&record->pythons);
	vec_deinit(&record->platforms);
	vec_deinit(&record->hashes);
	vec_deinit(&record->builds);
	package_free(record->package);
}
