#include "audit/size.h"

#include <string.h>

const char *const size_by_names[SIZE_BY_COUNT] = { "arch", "file", "kernel" };

void size_read_bytes(const struct size_options *options, struct file *file, struct workers *workers)
{
	bool advises = options->advises && !file_library_name(file).library;

	if (options->by == SIZE_BY_KERNEL || advises)
		kernel_sizes_measure(file, options->by == SIZE_BY_KERNEL, workers);
	if (advises || options->dropped)
		samples_measure(file, advises ? NULL : options->dropped, workers);
	if (advises)
		zstd_sample_measure(file, workers);
}

static struct size_row *row_named(struct sizes *sizes, const char *name)
{
	struct size_row *row = index_text_item(&sizes->names, &sizes->rows, name);

	row->name = sizes->names.keys.at[row - sizes->rows.at].bytes;
	return row;
}

static void add_image(struct sizes *sizes, const struct file *file, const struct image *image)
{
	struct size_row *row =
		row_named(sizes, sizes->by == SIZE_BY_FILE ? file->path : image_label(image).text);

	if (sizes->by == SIZE_BY_ARCH)
		row->order = (uint64_t)image->kind << 48 | (uint64_t)image->arch.sm << 8 |
			     (unsigned char)image->arch.suffix;
	row->count++;
	row->stored_size += image->stored_size;
	row->unpacked_size += image->unpacked_size;
}

static void add_overhead(struct sizes *sizes, const char *name, uint64_t stored_size,
			 uint64_t unpacked_size)
{
	if (!stored_size && !unpacked_size)
		return;

	struct size_row *row = row_named(sizes, name);
	row->is_overhead = sizes->by != SIZE_BY_FILE;
	row->stored_size += stored_size;
	row->unpacked_size += unpacked_size;
}

static void add_kernels(struct sizes *sizes, const struct file *file, struct size_row rest)
{
	vec_each(kernel, &file->measured.kernels) {
		struct size_row *row = row_named(sizes, kernel->name);

		row->count += kernel->instances;
		row->stored_size += kernel->stored_size;
		row->unpacked_size += kernel->unpacked_size;
		row->duplicates += kernel->duplicates;
		row->duplicate_size += kernel->duplicate_size;
		rest.stored_size -= kernel->stored_size;
		rest.unpacked_size -= kernel->unpacked_size;
	}
	add_overhead(sizes, "(device functions, data, symbol tables, LTO IR)", rest.stored_size,
		     rest.unpacked_size);
}

static void add_file(struct sizes *sizes, const struct file *file)
{
	uint64_t total = file_device_code_size(file);
	struct size_row images = { 0 };

	vec_each(container, &file->containers) {
		each_image(image, container) {
			images.stored_size += image->stored_size;
			images.unpacked_size += image->unpacked_size;
			if (sizes->by != SIZE_BY_KERNEL)
				add_image(sizes, file, image);
		}
	}
	if (sizes->by == SIZE_BY_KERNEL)
		add_kernels(sizes, file, images);

	uint64_t headers = total - images.stored_size;
	add_overhead(sizes, sizes->by == SIZE_BY_FILE ? file->path : "(headers)", headers, headers);
	sizes->stored_size += total;
	sizes->unpacked_size += images.unpacked_size + headers;
}

static uint64_t unused_size(const struct stack_file *file, size_t target_count)
{
	SCOPED(index_deinit) struct index taken = { 0 };
	uint64_t size = 0;

	for (size_t i = 0; i < target_count; i++) {
		SCOPED(arena_deinit) struct arena arena = { 0 };
		struct file_account account =
			code_account_on(file, stack_file_target(file, i), &arena);
		vec_each(container, &file->file->containers) {
			struct load load = account_of(&account, container)->load;
			const struct image *image = load_image_of(load, container);

			if (image && load.outcome != OUTCOME_FAILS)
				index_add(&taken, &image, sizeof(void *), NULL);
		}
	}
	/* LTO IR and the like are for other tools than the driver. */
	vec_each(container, &file->file->containers)
		each_image(image, container)
			if (image->kind <= IMAGE_PTX &&
			    !index_find(&taken, &image, sizeof(void *), NULL))
				size += image->stored_size;
	return size;
}

static int compare_rows(const void *a, const void *b)
{
	const struct size_row *x = a, *y = b;

	if (x->is_overhead != y->is_overhead)
		return x->is_overhead - y->is_overhead;
	if (x->order != y->order)
		return COMPARE(x->order, y->order);
	return x->stored_size != y->stored_size ? COMPARE(y->stored_size, x->stored_size) :
						  strcmp(x->name, y->name);
}

void sizes_init(struct sizes *sizes, enum size_by by, const struct stacks *stacks)
{
	*sizes = (struct sizes){ by };
	vec_each(file, &stacks->files) {
		if (file->file->takes_no_room || !file->file->containers.count)
			continue;
		add_file(sizes, file->file);
		if (stacks->targets->count)
			sizes->unused_size += unused_size(file, stacks->targets->count);
	}
	vec_each(rootfs, &stacks->inventory->roots)
		sizes->hidden_size += (*rootfs)->hidden_code_size;
	vec_sort(&sizes->rows, compare_rows);
}

void sizes_deinit(struct sizes *sizes)
{
	vec_deinit(&sizes->rows);
	index_deinit(&sizes->names);
}
