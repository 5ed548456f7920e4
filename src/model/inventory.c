#include "model/inventory.h"

#include <inttypes.h>

const char *const image_kind_names[IMAGE_KIND_COUNT] = {
	"sass", "ptx", "lto", "relocatable-ptx", "tile-ir", "unknown",
};
const char *const codec_names[CODEC_COUNT] = { "none", "lz4", "zstd", "unknown" };
const char *const origin_names[ORIGIN_COUNT] = {
	"registered", "relocatable", "link-stub", "embedded", "standalone",
};
const char *const file_format_names[FORMAT_COUNT] = {
	"other", "elf", "pe", "static-archive", "fatbin", "cubin", "ptx",
};
const char *const reach_names[REACH_COUNT] = { "named", "directory", "package", "loaded" };
const char *const linkage_names[LINKAGE_COUNT] = { "none", "shared", "static" };

struct label image_label(const struct image *image)
{
	static const char *const prefixes[IMAGE_KIND_COUNT] = {
		"sm_", "compute_", "lto_", "relocatable_", "tile_",
	};

	if (image->kind == IMAGE_UNKNOWN)
		return label_printf("kind_0x%x", image->raw_kind);
	return arch_label(prefixes[image->kind], image->arch);
}

bool container_has(const struct container *container, enum image_kind kind)
{
	each_image(image, container)
		if (image->kind == kind)
			return true;
	return false;
}

char *container_place(const struct container *container)
{
	struct text place = { 0 };

	if (container->member)
		text_printf(&place, "%s:", container->member);
	text_join(&place, " ", "%s at 0x%" PRIx64,
		  container->section ? container->section : "container", container->offset);
	return place.data;
}

struct file *file_new(const char *path)
{
	struct file *file = memory_zeroed(1, sizeof(*file));

	file->path = arena_string(&file->arena, path);
	file->root_size = strlen(path);
	return file;
}

void file_free(struct file *file)
{
	if (!file)
		return;
	vec_deinit(&file->containers);
	vec_deinit(&file->problems);
	source_free(file->source);
	arena_deinit(&file->arena);
	free(file);
}

bool file_add_problem(struct file *file, struct error *error)
{
	if (!error)
		return false;

	size_t count = file->problems.count;
	bool repeated = count && same_text(file->problems.at[count - 1].message, error->message);
	if (count < MAX_PROBLEMS_PER_FILE && !repeated)
		*vec_push(&file->problems) =
			(struct problem){ error->kind, arena_string(&file->arena, error->message) };
	else if (count == MAX_PROBLEMS_PER_FILE)
		*vec_push(&file->problems) =
			(struct problem){ ERROR_LIMIT, "further problems are not listed" };
	error_free(error);
	return true;
}

bool file_is_full(const struct file *file)
{
	return file->record_count > MAX_IMAGES_PER_FILE;
}

bool file_is_loose_image(const struct file *file)
{
	return file->format == FORMAT_FATBIN || file->format == FORMAT_CUBIN ||
	       file->format == FORMAT_PTX;
}

bool file_is_plain(const struct file *file)
{
	return !file->containers.count && !file->problems.count && file->reach != REACH_NAMED &&
	       !file->links_nvrtc && !file->links_nvjitlink;
}

struct error *error_no_source(void)
{
	return error_new(ERROR_UNSUPPORTED, "a saved report does not hold the images themselves");
}

bool file_registers_kernels(const struct file *file)
{
	vec_each(container, &file->containers)
		if (container->has_kernels == ANSWER_YES && container->origin != ORIGIN_EMBEDDED)
			return true;
	return false;
}

uint64_t file_device_code_size(const struct file *file)
{
	uint64_t size = 0;

	vec_each(container, &file->containers)
		size += container->size;
	return size;
}

const char *file_inner_path(const struct file *file)
{
	const char *inner = file->path + file->root_size;

	if (!*inner)
		return base_name(file->path);
	return inner + (*inner == '/' || *inner == '!');
}
