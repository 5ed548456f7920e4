#include "fatbin/inspect.h"

#include <inttypes.h>

#include "cuda/release.h"
#include "fatbin/cubin.h"
#include "fatbin/ptx.h"

/* Up to here, unpacking everything costs a few milliseconds, so it is always done. */
#define SMALL_FILE (4 * MIB)
/* The highest ratio seen in one real image is 134. */
#define MAX_RATIO 1000
#define RATIO_ALLOWANCE (256 * MIB)

struct inspection {
	struct file *file;
	enum depth depth;
	bool managed_variables;
	bool embedded; /* which containers this round is for */
	struct error **errors; /* the first of each container */
};

/* One container, on one thread. */
struct look {
	const struct inspection *inspection;
	struct unpacker *unpacker;
	struct container *container;
	struct error **error;
};

struct error *error_at_image(struct error *error, const struct container *container,
			     const struct image *image)
{
	if (!error)
		return NULL;

	AUTO(free) char *place = container_place(container);
	return error_at(error, "%s: image %td (%s)", place, image - container->images + 1,
			image_label(image).text);
}

static bool went_well(const struct look *look, struct image *image, struct error *error)
{
	if (!error)
		return true;
	image->damaged = true;
	if (*look->error)
		error_free(error);
	else
		*look->error = error_at_image(error, look->container, image);
	return false;
}

static bool can_read(const struct image *image, enum image_kind kind)
{
	return image->kind == kind && !image->damaged && payload_is_readable(image);
}

static struct image *pick_by_size(const struct container *container, enum image_kind kind,
				  int order)
{
	struct image *best = NULL;

	each_image(image, container)
		if (can_read(image, kind) &&
		    (!best || COMPARE(image->unpacked_size, best->unpacked_size) == order))
			best = image;
	return best;
}

static enum answer probe_kernels(const struct look *look, struct image *image)
{
	bool has_kernels = false;
	struct error *error = image->kind == IMAGE_SASS ?
				      cubin_probe(look->unpacker, image, &has_kernels) :
				      ptx_probe(look->unpacker, image, &has_kernels);

	if (!went_well(look, image, error))
		return ANSWER_UNKNOWN;
	return has_kernels ? ANSWER_YES : ANSWER_NO;
}

/* Only all of a PTX text shows that it has no kernels. The SASS made from it shows that early. */
static struct image *cheaper_twin(const struct container *container, struct image *ptx)
{
	each_image(image, container)
		if (can_read(image, IMAGE_SASS) && arch_equal(image->arch, ptx->arch))
			return image;
	return ptx;
}

/*
 * The smallest image is the cheapest to ask. Where it has no kernels, the largest may: source can
 * leave them out for old architectures.
 */
static enum answer find_kernels(const struct look *look)
{
	static const struct {
		enum image_kind kind;
		int order;
	} candidates[] = { { IMAGE_SASS, -1 }, { IMAGE_SASS, 1 }, { IMAGE_PTX, 1 } };
	enum answer answer = look->container->image_count || look->container->damaged ?
				     ANSWER_UNKNOWN :
				     ANSWER_NO;
	const struct image *asked = NULL;

	for (size_t i = 0; i < COUNT_OF(candidates) && answer != ANSWER_YES; i++) {
		struct image *image =
			pick_by_size(look->container, candidates[i].kind, candidates[i].order);

		if (image && image->kind == IMAGE_PTX && look->inspection->depth != DEPTH_BYTES)
			image = cheaper_twin(look->container, image);
		if (!image || image == asked)
			continue;

		enum answer found = probe_kernels(look, image);
		answer = MAX(answer, found);
		asked = image;
	}
	return answer;
}

/*
 * Cubins of one ABI generation need the same driver: ABI 7 in zstd needs 550 whichever toolkit
 * made it, and ABI 8 is 12.x or 13.x as the entry header shows. So one stands for the others.
 */
static unsigned generation(const struct image *image)
{
	return image->elf_abi < 8 ? 0 : image->current_abi ? 2 : 1;
}

static void find_toolkits(const struct look *look)
{
	bool sample = look->inspection->depth == DEPTH_VERDICT;
	unsigned known[3] = { 0 };

	each_image(image, look->container)
		if (image->elf_sm)
			known[generation(image)] = image->toolkit;
	each_image(image, look->container) {
		bool cheap = image->elf_abi < 8 && image->codec != CODEC_ZSTD;

		if (!can_read(image, IMAGE_SASS) || image->elf_sm)
			continue;
		if (sample && !cheap && known[generation(image)]) {
			image->toolkit = known[generation(image)];
			image->toolkit_inferred = true;
		} else if (went_well(look, image, cubin_probe(look->unpacker, image, NULL))) {
			known[generation(image)] = image->toolkit;
		}
	}
}

/* PTX does not record its toolkit. A cubin beside it tells; otherwise the ISA gives a lower bound.
 */
static void infer_ptx_toolkits(const struct container *container)
{
	unsigned beside = 0;

	each_image(image, container)
		if (image->kind == IMAGE_SASS)
			beside = MAX(beside, image->toolkit);
	each_image(image, container) {
		const struct release *first =
			image->ptx_isa && !image->toolkit ? release_for_ptx(image->ptx_isa) : NULL;

		if (!first || first->ptx_isa != image->ptx_isa)
			continue;
		image->toolkit =
			release_find(beside) && release_find(beside)->ptx_isa == image->ptx_isa ?
				beside :
				first->cuda;
		image->toolkit_inferred = true;
	}
}

static struct error *describe_bare_cubin(const struct look *look, struct image *image)
{
	struct reader cubin;

	TRY(payload_whole(look->unpacker, image, &cubin));
	return cubin_describe(cubin, image);
}

static struct error *find_managed(const struct look *look, const struct image *image)
{
	struct reader payload;

	TRY(payload_whole(look->unpacker, image, &payload));
	if (image->kind == IMAGE_SASS)
		return cubin_has_managed(payload, &look->container->managed);
	look->container->managed = ptx_outline(payload, false, NULL, NULL).has_managed;
	return NULL;
}

static void inspect_container(const struct look *look)
{
	struct container *container = look->container;
	struct image *smallest = pick_by_size(container, IMAGE_SASS, -1);

	if (smallest && container->bare)
		went_well(look, smallest, describe_bare_cubin(look, smallest));
	container->has_kernels = find_kernels(look);
	find_toolkits(look);
	infer_ptx_toolkits(container);
	if (!smallest)
		smallest = pick_by_size(container, IMAGE_PTX, -1);
	if (smallest && look->inspection->managed_variables && container->origin != ORIGIN_EMBEDDED)
		went_well(look, smallest, find_managed(look, smallest));
	each_image(image, container)
		if (look->inspection->depth == DEPTH_BYTES && can_read(image, image->kind))
			went_well(look, image, payload_verify(look->unpacker, image));
}

static void inspect_some(struct loop *loop, void *context)
{
	const struct inspection *inspection = context;
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(inspection->file->source);

	for (size_t i; loop_next(loop, &i);) {
		struct look look = { inspection, &unpacker, &inspection->file->containers.at[i],
				     &inspection->errors[i] };

		if ((look.container->origin == ORIGIN_EMBEDDED) == inspection->embedded)
			inspect_container(&look);
	}
}

static uint64_t unpacked_size(const struct file *file)
{
	uint64_t total = 0;

	vec_each(container, &file->containers)
		each_image(image, container)
			if (image->codec != CODEC_NONE)
				total += image->grouped ? image->unpacked_size :
							  image->place.frame_size;
	return total;
}

struct error *inspect_check_ratio(const struct file *file)
{
	uint64_t total = unpacked_size(file), stored = file_device_code_size(file);

	if (total <= RATIO_ALLOWANCE + stored * MAX_RATIO)
		return NULL;
	return error_new(ERROR_LIMIT,
			 "%" PRIu64 " bytes of device code claim to unpack to %" PRIu64
			 "; the limit is %d times as many",
			 stored, total, MAX_RATIO);
}

void inspect_file(struct file *file, enum depth depth, bool managed_variables,
		  struct workers *workers)
{
	size_t count = file->containers.count;

	if (!count || file_add_problem(file, inspect_check_ratio(file)))
		return;

	AUTO(free) struct error **errors = memory_zeroed(count, sizeof(struct error *));
	struct inspection inspection = {
		.file = file,
		.depth = unpacked_size(file) <= SMALL_FILE ? DEPTH_BYTES : depth,
		.managed_variables = managed_variables,
		.errors = errors,
	};

	workers_run(workers, count, inspect_some, &inspection);
	/* Embedded containers count only where nothing else has kernels. */
	inspection.embedded = true;
	if (inspection.depth != DEPTH_VERDICT || !file_registers_kernels(file))
		workers_run(workers, count, inspect_some, &inspection);
	for (size_t i = 0; i < count; i++)
		file_add_problem(file, errors[i]);
}
