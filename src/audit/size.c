#include "audit/size.h"

const char *const size_by_names[SIZE_BY_COUNT] = { "arch", "file", "kernel" };

struct size_row *sizes_row(struct sizes *sizes, const char *name)
{
	struct size_row *row = index_item(&sizes->names, &sizes->rows, name, strlen(name));

	row->name = sizes->names.keys.at[row - sizes->rows.at].bytes;
	return row;
}

static void add_image(struct sizes *sizes, const struct file *file, const struct image *image)
{
	struct size_row *row =
		sizes_row(sizes, sizes->by == SIZE_BY_FILE ? file->path : image_label(image).text);

	if (sizes->by == SIZE_BY_ARCH)
		row->order = (uint64_t)image->kind << 48 | (uint64_t)image->arch.sm << 8 |
			     (unsigned char)image->arch.suffix;
	row->count++;
	row->stored_size += image->stored_size;
	row->unpacked_size += image->unpacked_size;
}

void sizes_add(struct sizes *sizes, struct file *file, struct workers *workers)
{
	uint64_t total = file_device_code_size(file), headers = total;

	vec_each(container, &file->containers) {
		each_image(image, container) {
			headers -= image->stored_size;
			sizes->unpacked_size += image->unpacked_size;
			if (sizes->by != SIZE_BY_KERNEL)
				add_image(sizes, file, image);
		}
	}
	if (sizes->by == SIZE_BY_KERNEL)
		sizes_add_kernels(sizes, file, workers);
	if (headers) {
		struct size_row *row =
			sizes_row(sizes, sizes->by == SIZE_BY_FILE ? file->path : "(headers)");

		row->is_overhead = sizes->by != SIZE_BY_FILE;
		row->stored_size += headers;
		row->unpacked_size += headers;
	}
	sizes->stored_size += total;
	sizes->unpacked_size += headers;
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

void sizes_sort(struct sizes *sizes)
{
	vec_sort(&sizes->rows, compare_rows);
}

void sizes_deinit(struct sizes *sizes)
{
	vec_deinit(&sizes->rows);
	index_deinit(&sizes->names);
}
