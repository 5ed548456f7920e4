#include "model/file.h"

#include <inttypes.h>

#include "cuda/driver_function.h"

const char *const image_kind_names[IMAGE_KIND_COUNT] = {
	"sass", "ptx", "lto", "relocatable-ptx", "tile-ir", "unknown",
};
const char *const codec_names[CODEC_COUNT] = { "none", "lz4", "zstd", "unknown" };
const char *const origin_names[ORIGIN_COUNT] = {
	"registered", "relocatable", "link-stub", "embedded", "standalone",
};
const char *const intent_names[INTENT_COUNT] = { NULL, "not-shown", "named", "twin" };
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

const char *container_source(const struct container *container)
{
	return container->source ? container->source : container->member;
}

const struct kernel_list *container_kernel_names(const struct container *container)
{
	return container->kernels ? container->kernels : container->some_kernels;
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
	file->place.root_size = strlen(path);
	file->links.facts = FACTS_ALL;
	return file;
}

struct file *file_copy(struct file *file, const char *path)
{
	struct file *copy = memory_zeroed(1, sizeof(*copy));

	*copy = *file;
	copy->arena = copy->scratch = (struct arena){ 0 };
	copy->path = arena_string(&copy->arena, path);
	copy->aliases = (name_list){ 0 };
	copy->source = NULL;
	copy->copies = 0;
	copy->original = file->original ? file->original : file;
	copy->original->copies++;
	return copy;
}

static void release_own_parts(struct file *file)
{
	vec_deinit(&file->aliases);
	source_free(file->source);
	arena_deinit(&file->scratch);
	arena_deinit(&file->arena);
	free(file);
}

void file_release_bytes(struct file *file)
{
	source_free(TAKE(file->source));
	if (!file->scratch.newest)
		return;
	vec_each(container, &file->containers)
		each_image(image, container)
			image->sized_kernels = NULL;
	arena_deinit(&file->scratch);
}

void file_free(struct file *file)
{
	if (file && file->original) {
		struct file *original = file->original;

		release_own_parts(file);
		file = original;
	}
	if (!file || file->copies--)
		return;
	vec_deinit(&file->containers);
	vec_deinit(&file->problems);
	release_own_parts(file);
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

struct library_name file_library_name(const struct file *file)
{
	struct library_name name = library_name_parse(base_name(file->path));

	return name.library || !file->links.soname ? name : library_name_parse(file->links.soname);
}

bool file_needs_torch(const struct file *file)
{
	vec_each(need, &file->links.needs)
		if (library_is_torch(*need))
			return true;
	return false;
}

const char *file_driver_function(const struct file *file, unsigned *ret_cuda)
{
	const char *newest = NULL;

	*ret_cuda = 0;
	vec_each(import, &file->links.imports) {
		unsigned since = import->library && library_is_libcuda(import->library) ?
					 driver_function_since(import->symbol) :
					 0;

		if (since > *ret_cuda) {
			*ret_cuda = since;
			newest = import->symbol;
		}
	}
	return newest;
}

uint64_t file_largest_image(const struct file *file)
{
	uint64_t largest = 0;

	vec_each(container, &file->containers)
		each_image(image, container)
			largest = MAX(largest, image->place.frame_size);
	return largest;
}

bool file_is_plain(const struct file *file)
{
	unsigned cuda;

	return !file->containers.count && !file->problems.count &&
	       file->place.reach != REACH_NAMED && !file->links_nvrtc && !file->links_nvjitlink &&
	       !file_driver_function(file, &cuda);
}

struct error *error_no_source(void)
{
	return error_new(ERROR_UNSUPPORTED, "a saved report does not hold the images themselves");
}

bool file_registers_kernels(const struct file *file)
{
	vec_each(container, &file->containers)
		if (container->has_kernels == KERNELS_PRESENT &&
		    container->origin != ORIGIN_EMBEDDED)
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
	const char *inner = file->path + file->place.root_size;

	if (!*inner)
		return base_name(file->path);
	return inner + (*inner == '/' || *inner == '!');
}

static void forget_loader_facts(struct links *links)
{
	size_t kept = 0;

	vec_each(import, &links->imports)
		if (!import->library || library_name_parse(import->library).library)
			links->imports.at[kept++] =
				(struct import){ import->symbol, import->library };
	links->imports.count = kept;
	links->version_needs.count = links->opens.count = 0;
}

void file_keep_facts(struct file *file, unsigned facts)
{
	file->links.facts &= facts;
	if (!(facts & FACTS_IMPORTS))
		file->links.plain_imports.count = file->links.opens_driver =
			file->links.opens_math_libraries = 0;
	if (!(facts & FACTS_LOADER))
		forget_loader_facts(&file->links);
	if (facts & FACTS_LINKS)
		return;
	file->links = (struct links){ 0 };
	file->compiler_release = 0;
	vec_each(container, &file->containers) {
		each_image(image, container) {
			image->ptx_target = (struct arch){ 0 };
			image->is_specific = false;
		}
	}
}

bool file_is_judged(const struct file *file)
{
	const struct nvidia_library *own = file_library_name(file).library;

	if (!file->linked || file->problems.count || file->links.is_stub ||
	    (own && own->role == ROLE_DRIVER))
		return false;
	vec_each(need, &file->links.needs)
		if (library_name_parse(*need).library || library_is_torch(*need))
			return true;
	return file->containers.count || file->links.opens.count || own ||
	       library_is_torch(base_name(file->path));
}
