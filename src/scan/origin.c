#include "scan/origin.h"

#include "base/index.h"

#define MAX_MODULE_IDS_SIZE (32 * MIB)

/*
 * __nv_module_id holds an ID for each relocatable input, in their order, and "def ID" for each
 * input of each device link. Two links whose lists touch cannot be told apart, and form one run.
 */
struct module_ids {
	VEC(struct reader) inputs;
	struct index defined;
	VEC(unsigned) run_of_defined;
	unsigned run_count;
};

static void module_ids_deinit(struct module_ids *ids)
{
	vec_deinit(&ids->inputs);
	index_deinit(&ids->defined);
	vec_deinit(&ids->run_of_defined);
}

static void read_module_ids(struct reader bytes, struct module_ids *ids)
{
	bool in_run = false;

	for (size_t at = 0; at < bytes.size &&
			    ids->inputs.count + ids->run_of_defined.count < MAX_IMAGES_PER_FILE;) {
		struct reader id = reader_string(bytes, at);
		bool defines = reader_has_literal(id, 0, "def ");

		at += id.size + 1;
		if (defines) {
			struct reader name = reader_from(id, 4);

			ids->run_count += !in_run;
			*index_item(&ids->defined, &ids->run_of_defined, name.data, name.size) =
				ids->run_count;
		} else if (id.size && !reader_equals(id, "__NV_MODULE_ID")) {
			*vec_push(&ids->inputs) = id;
		}
		in_run = defines;
	}
}

/* "_HASH_LENGTH_NAME_cu_..."; before CUDA 11.5,
 * "_LENGTH_tmpxft_PID_N_N_NAME[_compute_N]_cpp1_ii_...". */
static const char *source_from_id(struct reader id, struct arena *arena)
{
	AUTO(free) char *text =
		memory_printf("%.*s", (int)MIN(id.size, 512), (const char *)id.data);
	char *old = strstr(text, "_tmpxft_"), *end = strstr(text, "_cpp1_ii");
	const char *at = text + MIN(strlen(text), 10);
	unsigned length;

	if (old && end) {
		*end = '\0';
		end = strstr(text, "_compute_");
		if (end)
			*end = '\0';
		for (int i = 0; i < 4 && old; i++)
			old = *old ? strchr(old + 1, '_') : NULL;
		return old ? arena_printf(arena, "%s.cu", old + 1) : NULL;
	}
	if (!skip_number(&at, &length) || !skip_prefix(&at, "_") || length > strlen(at))
		return NULL;

	char *name = arena_text(arena, at, length), *dot = strrchr(name, '_');
	if (!dot)
		return NULL;
	*dot = '.';
	return name;
}

static size_t count_inputs(const struct file *file)
{
	size_t count = 0;

	vec_each(container, &file->containers)
		count += container->origin == ORIGIN_RELOCATABLE;
	return count;
}

static bool is_link_product(const struct host *host, const struct container *container)
{
	return container->origin == ORIGIN_REGISTERED &&
	       host_wrapper_version(host, container->offset) == 2;
}

/* Numbers the device links from 1, and gives their count. */
static unsigned sort_link_products(struct file *file, const struct host *host, unsigned run_count)
{
	unsigned products = 0, links = 0;

	vec_each(container, &file->containers)
		products += is_link_product(host, container);
	vec_each(container, &file->containers) {
		bool has_kernels = container->has_kernels != KERNELS_NONE;

		if (is_link_product(host, container)) {
			/* Every link by nvcc leaves a product; those beyond the device links are
			 * stubs, and come first. */
			if (has_kernels || products-- + links <= run_count)
				container->device_link = ++links;
			else
				container->origin = ORIGIN_LINK_STUB;
			products -= has_kernels;
		} else if (container->origin == ORIGIN_REGISTERED && !has_kernels && file->linked &&
			   !host_wrapper_version(host, container->offset) &&
			   !container_has(container, IMAGE_PTX)) {
			/* The linker discarded the stub's wrapper, which nothing uses. */
			container->origin = ORIGIN_LINK_STUB;
		}
	}
	return links;
}

static void join_inputs(struct file *file, const struct module_ids *ids, unsigned link_count)
{
	bool ids_fit = ids->inputs.count == count_inputs(file);
	bool links_known = ids_fit && link_count == ids->run_count;
	size_t input = 0, defined;

	vec_each(container, &file->containers) {
		if (container->device_link && !links_known)
			container->device_link = 1;
		if (container->origin != ORIGIN_RELOCATABLE)
			continue;
		container->device_link = link_count ? 1 : 0;
		if (!ids_fit || !ids->inputs.at)
			continue;

		struct reader id = ids->inputs.at[input++];
		const char *source = source_from_id(id, &file->arena);
		if (source && !container->source)
			container->source = source;
		if (links_known)
			container->device_link =
				index_find(&ids->defined, id.data, id.size, &defined) ?
					ids->run_of_defined.at[defined] :
					0;
	}
}

/* -G and -lineinfo builds record the source's path; a link records its inputs, or "lto". */
static const char *source_from_identifier(const struct container *container)
{
	each_image(image, container)
		if (image->identifier && strchr(image->identifier, '.') &&
		    !container->device_link && container->origin != ORIGIN_LINK_STUB)
			return image->identifier;
	return NULL;
}

void origins_assign(struct file *file, const struct host *host)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	SCOPED(module_ids_deinit) struct module_ids ids = { 0 };
	struct reader bytes;

	if (!file->containers.count)
		return;
	if (!file_add_problem(file,
			      window_peek(&window, host->module_ids_offset,
					  MIN(host->module_ids_size, MAX_MODULE_IDS_SIZE), &bytes)))
		read_module_ids(bytes, &ids);

	bool unexplained_inputs = !ids.inputs.count && count_inputs(file);
	unsigned link_count =
		sort_link_products(file, host, MAX(ids.run_count, unexplained_inputs));
	vec_each(container, &file->containers) {
		container->source = source_from_identifier(container);
		if (!container->source)
			container->source = host_unit_source(host, container->offset);
	}
	join_inputs(file, &ids, link_count);
}

void origins_join_members(struct file *file)
{
	bool has_link = false;

	vec_each(container, &file->containers)
		has_link |= container->device_link && container->origin == ORIGIN_REGISTERED;
	vec_each(container, &file->containers)
		if (container->device_link || container->origin == ORIGIN_RELOCATABLE)
			container->device_link = has_link;
}
