/* The public functions that read. */

#include "api/records.h"
#include "base/demangle.h"
#include "fatbin/kernels.h"
#include "store/feed.h"

struct fatscan_scan {
	struct root_list roots;
	struct feed feed;
	uint64_t pull;
	/* Of the file pulled last. The scan holds the source, so that the record may be freed at
	 * any time. */
	struct source *source;
	struct unpacker unpacker;
	struct arena kernels;
	struct error *error;
};

/* A new scan may get a closed one's address, so only a number can tell whose a record is. */
static atomic_uint_fast64_t pull_count;

const char *fatscan_version(void)
{
	return FATSCAN_VERSION;
}

/* Options from a later header are accepted as long as they ask for nothing new. */
static bool read_options(const struct fatscan_options *given, struct scan_options *ret)
{
	struct fatscan_options options = { 0 };

	if (given) {
		if (given->struct_size < sizeof(options))
			return false;
		options = *given;
		for (size_t i = sizeof(options); i < given->struct_size; i++)
			if (((const char *)given)[i])
				return false;
	}
	*ret = (struct scan_options){
		.depth = options.flags & FATSCAN_DEEP ? DEPTH_BYTES : DEPTH_IMAGES,
		.no_sweep = options.flags & FATSCAN_NO_SWEEP,
		.jobs = options.threads,
	};
	return !(options.flags & ~(uint32_t)(FATSCAN_DEEP | FATSCAN_NO_SWEEP));
}

static int open_root(const char *path, const void *data, size_t size,
		     const struct fatscan_options *given, struct fatscan_scan **ret)
{
	struct scan_options options;

	if (!path || !ret || !read_options(given, &options))
		return FATSCAN_MISUSE;

	struct fatscan_scan *scan = memory_zeroed(1, sizeof(*scan));
	struct root *root = root_list_add(&scan->roots, path, REACH_NAMED);
	root->data = data;
	root->size = size;
	feed_init(&scan->feed, &scan->roots, &options);
	*ret = scan;
	return FATSCAN_OK;
}

int fatscan_open(const char *path, const struct fatscan_options *options, struct fatscan_scan **ret)
{
	return open_root(path, NULL, 0, options, ret);
}

int fatscan_open_memory(const char *name, const void *data, size_t size,
			const struct fatscan_options *options, struct fatscan_scan **ret)
{
	return data ? open_root(name, data, size, options, ret) : FATSCAN_MISUSE;
}

static void forget_file(struct fatscan_scan *scan)
{
	unpacker_deinit(&scan->unpacker);
	scan->unpacker = (struct unpacker)UNPACKER(NULL);
	source_free(TAKE(scan->source));
	arena_deinit(&scan->kernels);
	error_free(TAKE(scan->error));
	scan->pull = ++pull_count;
}

void fatscan_close(struct fatscan_scan *scan)
{
	if (!scan)
		return;
	forget_file(scan);
	feed_deinit(&scan->feed);
	root_list_deinit(&scan->roots);
	free(scan);
}

int fatscan_next(struct fatscan_scan *scan, const struct fatscan_file **ret_file,
		 const struct fatscan_package **ret_package)
{
	struct scan_result result;

	if (!scan || !ret_file)
		return FATSCAN_MISUSE;
	forget_file(scan);
	*ret_file = NULL;
	if (ret_package)
		*ret_package = NULL;
	while (feed_next(&scan->feed, 0, &result)) {
		if (result.file) {
			struct file_record *record = file_record_new(result.file);

			record->pull = scan->pull;
			scan->unpacker.window.source = scan->source = TAKE(result.file->source);
			result.file = NULL;
			*ret_file = &record->public;
		} else if (ret_package && result.packages.count &&
			   !result.packages.at[0]->is_installed) {
			*ret_package = package_record_new(TAKE(result.packages.at[0]));
		}
		scan_result_deinit(&result);
		if (*ret_file || (ret_package && *ret_package))
			return 1;
	}
	return 0;
}

static bool is_current(const struct fatscan_scan *scan, const struct file_record *owner)
{
	return owner->pull == scan->pull;
}

static int finish_call(struct fatscan_scan *scan, struct error *error)
{
	error_free(scan->error);
	scan->error = error;
	return error ? FATSCAN_UNREADABLE : FATSCAN_OK;
}

int fatscan_payload(struct fatscan_scan *scan, const struct fatscan_image *image,
		    const void **ret_data, size_t *ret_size)
{
	const struct image_record *record = (const struct image_record *)image;
	struct reader payload = { 0 };

	if (!scan || !image || !ret_data || !ret_size || !is_current(scan, record->owner))
		return FATSCAN_MISUSE;

	struct error *error = scan->source ?
				      payload_whole(&scan->unpacker, record->image, &payload) :
				      error_no_source();
	*ret_data = payload.data;
	*ret_size = payload.size;
	return finish_call(scan, error_at_image(error, record->container, record->image));
}

struct listing {
	struct fatscan_scan *scan;
	const struct container *container;
	const struct fatscan_kernel **kernels;
	size_t count;
	struct error *error;
};

static void *list_kernels(void *context)
{
	struct listing *listing = context;
	struct fatscan_scan *scan = listing->scan;
	struct kernel_list list = { 0 };

	if (listing->container->kernels)
		list = *listing->container->kernels;
	else if (scan->source)
		listing->error = kernels_of_container(&scan->unpacker, listing->container,
						      OF_EVERY_IMAGE, &scan->kernels, &list);
	else
		listing->error = error_no_source();
	listing->kernels = arena_zeroed(&scan->kernels, list.count, sizeof(void *));
	for (; listing->count < list.count; listing->count++) {
		const char *symbol = list.symbols[listing->count];
		AUTO(free) char *name = demangle(symbol);
		struct fatscan_kernel kernel = { sizeof(kernel),
						 arena_string(&scan->kernels, symbol),
						 arena_string(&scan->kernels, name) };

		listing->kernels[listing->count] =
			arena_copy(&scan->kernels, &kernel, sizeof(kernel));
	}
	return NULL;
}

int fatscan_kernels(struct fatscan_scan *scan, const struct fatscan_container *container,
		    const struct fatscan_kernel *const **ret_kernels, size_t *ret_count)
{
	const struct container_record *record = (const struct container_record *)container;

	if (!scan || !container || !ret_kernels || !ret_count || !is_current(scan, record->owner))
		return FATSCAN_MISUSE;

	struct listing listing = { scan, record->container };
	arena_deinit(&scan->kernels);
	/* The demangler needs more stack than some callers' threads have. */
	thread_call(list_kernels, &listing);
	*ret_kernels = listing.kernels;
	*ret_count = listing.count;
	return finish_call(scan, listing.error);
}

const char *fatscan_error(const struct fatscan_scan *scan)
{
	return scan && scan->error ? scan->error->message : "";
}
