#include "fatbin/kernels.h"

#include "base/index.h"
#include "fatbin/cubin.h"
#include "fatbin/inspect.h"
#include "fatbin/ptx.h"

/* One of an image's, in an array that ends with a symbol without data. */
struct sized_kernel {
	struct reader symbol;
	struct kernel_size size;
};

struct error *kernels_visit(struct unpacker *unpacker, const struct image *image,
			    kernel_visitor *visit, void *context)
{
	struct reader payload;

	if ((image->kind != IMAGE_SASS && image->kind != IMAGE_PTX) || image->damaged ||
	    !payload_is_readable(image))
		return NULL;
	if (image->sized_kernels) {
		for (const struct sized_kernel *kept = image->sized_kernels; kept->symbol.data;
		     kept++)
			visit(context, kept->symbol, kept->size);
		return NULL;
	}
	TRY(payload_whole(unpacker, image, &payload));
	if (image->kind == IMAGE_SASS)
		return cubin_visit_kernels(payload, visit, context);
	if (!ptx_outline(payload, false, visit, context).complete)
		return error_new(ERROR_DAMAGED, "the PTX ends within a statement");
	return NULL;
}

struct keeping {
	struct arena *arena;
	VEC(struct sized_kernel) kernels;
};

static void keep_kernel(void *context, struct reader symbol, struct kernel_size size)
{
	struct keeping *keeping = context;

	symbol = reader_of(arena_text(keeping->arena, symbol.data, symbol.size), symbol.size);
	*vec_push(&keeping->kernels) = (struct sized_kernel){ symbol, size };
}

void kernels_keep_sizes(struct unpacker *unpacker, struct image *image, struct arena *arena)
{
	struct keeping keeping = { arena };

	if (succeeded(kernels_visit(unpacker, image, keep_kernel, &keeping))) {
		vec_push(&keeping.kernels);
		image->sized_kernels =
			arena_copy(arena, keeping.kernels.at,
				   keeping.kernels.count * sizeof(*keeping.kernels.at));
	}
	vec_deinit(&keeping.kernels);
}

struct listing {
	struct file *file;
	enum kernel_extent extent;
	struct workers *workers;
	container_filter *wanted;
	const void *context;
	struct error **errors;
	pthread_mutex_t arena_lock;
};

static void add_symbol(void *symbols, struct reader symbol, struct kernel_size size)
{
	(void)size;
	index_add(symbols, symbol.data, symbol.size, NULL);
}

/* Source leaves kernels out for old architectures more often than for new ones. */
const struct image *kernels_fullest_image(const struct container *container)
{
	const struct image *best = NULL;

	each_image(image, container) {
		if (image->kind > IMAGE_PTX || image->damaged || !payload_is_readable(image))
			continue;
		if (!best || image->kind < best->kind ||
		    (image->kind == best->kind && image->arch.sm > best->arch.sm))
			best = image;
	}
	return best;
}

struct error *kernels_of_container(struct unpacker *unpacker, const struct container *container,
				   enum kernel_extent extent, struct arena *arena,
				   struct kernel_list *ret)
{
	SCOPED(index_deinit) struct index symbols = { 0 };
	const struct image *fullest = kernels_fullest_image(container);

	each_image(image, container)
		if (container->has_kernels != KERNELS_NONE &&
		    (extent == OF_EVERY_IMAGE || image == fullest))
			TRY(error_at_image(kernels_visit(unpacker, image, add_symbol, &symbols),
					   container, image));
	*ret = (struct kernel_list){ arena_zeroed(arena, symbols.keys.count, sizeof(*ret->symbols)),
				     0 };
	vec_each(key, &symbols.keys)
		ret->symbols[ret->count++] = arena_string(arena, key->bytes);
	qsort(ret->symbols, ret->count, sizeof(*ret->symbols), names_compare);
	return NULL;
}

static void list_some(struct loop *loop, void *context)
{
	struct listing *listing = context;
	CLAIM_IMAGE_MEMORY(listing->workers, listing->file);
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(listing->file->source);
	struct arena arena = { 0 };

	for (size_t i; loop_next(loop, &i);) {
		struct container *container = &listing->file->containers.at[i];
		struct kernel_list **kept = listing->extent == OF_EVERY_IMAGE ?
						    &container->kernels :
						    &container->some_kernels;
		struct kernel_list list;

		if (container->kernels || *kept ||
		    (listing->wanted && !listing->wanted(container, listing->context)))
			continue;
		listing->errors[i] =
			kernels_of_container(&unpacker, container, listing->extent, &arena, &list);
		if (!listing->errors[i])
			*kept = arena_copy(&arena, &list, sizeof(list));
	}
	pthread_mutex_lock(&listing->arena_lock);
	arena_adopt(&listing->file->arena, &arena);
	pthread_mutex_unlock(&listing->arena_lock);
}

void kernels_load(struct file *file, enum kernel_extent extent, container_filter *wanted,
		  const void *context, struct workers *workers)
{
	if (!file->source || !succeeded(inspect_check_ratio(file)))
		return;

	AUTO(free) struct error **errors =
		memory_zeroed(file->containers.count, sizeof(struct error *));
	struct listing listing = {
		file, extent, workers, wanted, context, errors, PTHREAD_MUTEX_INITIALIZER
	};

	workers_run(workers, file->containers.count, list_some, &listing);
	for (size_t i = 0; i < file->containers.count; i++)
		file_add_problem(file, errors[i]);
}
