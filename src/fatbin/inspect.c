#include "fatbin/inspect.h"

#include <inttypes.h>

#include "cuda/release.h"
#include "fatbin/cubin.h"
#include "fatbin/kernels.h"
#include "fatbin/likeness.h"
#include "fatbin/ptx.h"

/* Up to here, unpacking everything costs a few milliseconds, so it is always done. */
#define SMALL_FILE (4 * MIB)
/* The highest ratio seen in one real image is 134. */
#define MAX_RATIO 1000
#define RATIO_ALLOWANCE (256 * MIB)

/* What the earlier rounds find tells how much the later ones matter. */
enum round { ROUND_LOADED, ROUND_LINK_INPUTS, ROUND_EMBEDDED };

struct inspection {
	struct file *file;
	enum depth depth;
	bool managed_variables, sizes_kernels;
	struct workers *workers;
	enum round round;
	bool skips_kernels; /* of this round's containers, since no verdict turns on them */
	const size_t *firsts; /* for each container, the one that may speak for it; or NULL */
	bool has_opened_firsts; /* of this round */
	const bool *is_wanted; /* for each container, in inspect_picks() */
	struct error **errors; /* the first of each container */
	pthread_mutex_t scratch_lock;
};

/* One container, on one thread. */
struct look {
	const struct inspection *inspection;
	struct unpacker *unpacker;
	struct container *container;
	struct error **error;
	struct arena *scratch;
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

/* @ret_has_kernels may be NULL. */
static bool open_image(const struct look *look, struct image *image, bool *ret_has_kernels)
{
	image->opened = true;
	if (look->inspection->sizes_kernels)
		kernels_keep_sizes(look->unpacker, image, look->scratch);
	return went_well(look, image,
			 image->kind == IMAGE_SASS ?
				 cubin_probe(look->unpacker, image, ret_has_kernels) :
				 ptx_probe(look->unpacker, image, ret_has_kernels));
}

static enum has_kernels probe_kernels(const struct look *look, struct image *image)
{
	bool has_kernels = false;

	if (!open_image(look, image, &has_kernels))
		return KERNELS_UNKNOWN;
	return has_kernels ? KERNELS_PRESENT : KERNELS_NONE;
}

/* Only all of a PTX text shows that it has no kernels. The SASS made from it shows that early. */
static bool has_twin(const struct container *container, const struct image *ptx)
{
	each_image(image, container)
		if (can_read(image, IMAGE_SASS) && arch_equal(image->arch, ptx->arch))
			return true;
	return false;
}

static enum has_kernels ask(const struct look *look, struct image *image, enum has_kernels so_far)
{
	if (!image || image->opened || so_far == KERNELS_PRESENT)
		return so_far;

	enum has_kernels found = probe_kernels(look, image);
	return MAX(so_far, found);
}

/*
 * An image that must be opened anyway is the cheapest to ask, and then the smallest. Where one has
 * no kernels another may, since source can leave them out for some architectures.
 */
static enum has_kernels find_kernels(const struct look *look)
{
	const struct container *container = look->container;
	enum has_kernels found =
		container->image_count || container->damaged ? KERNELS_UNKNOWN : KERNELS_NONE;
	struct image *ptx = pick_by_size(container, IMAGE_PTX, 1);

	each_image(image, container)
		if (image->must_open && can_read(image, IMAGE_SASS))
			found = ask(look, image, found);
	found = ask(look, pick_by_size(container, IMAGE_SASS, -1), found);
	found = ask(look, pick_by_size(container, IMAGE_SASS, 1), found);
	each_image(image, container)
		if (can_read(image, IMAGE_SASS))
			found = ask(look, image, found);
	if (ptx && (look->inspection->depth == DEPTH_BYTES || !has_twin(container, ptx)))
		found = ask(look, ptx, found);
	return found;
}

static void open_the_rest(const struct look *look)
{
	each_image(image, look->container) {
		if (image->opened ||
		    (!image->must_open && look->inspection->depth == DEPTH_VERDICT))
			continue;
		if (can_read(image, IMAGE_SASS) || can_read(image, IMAGE_PTX))
			open_image(look, image, NULL);
		else if (image->must_open && can_read(image, image->kind))
			went_well(look, image, payload_verify(look->unpacker, image));
	}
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
	unsigned known[3] = { 0 };

	each_image(image, look->container)
		if (image->elf_sm)
			known[generation(image)] = image->toolkit;
	each_image(image, look->container) {
		bool cheap = image->elf_abi < 8 && image->codec != CODEC_ZSTD;

		if (!can_read(image, IMAGE_SASS) || image->elf_sm)
			continue;
		if (!cheap && known[generation(image)]) {
			image->toolkit = known[generation(image)];
			image->toolkit_inferred = true;
		} else if (open_image(look, image, NULL)) {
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
	if (!look->inspection->skips_kernels || !container_has(container, IMAGE_SASS))
		container->has_kernels = find_kernels(look);
	open_the_rest(look);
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

static enum round round_of(const struct file *file, const struct container *container)
{
	if (container->origin == ORIGIN_EMBEDDED)
		return ROUND_EMBEDDED;
	return container->origin == ORIGIN_RELOCATABLE && file->linked ? ROUND_LINK_INPUTS :
									 ROUND_LOADED;
}

/* The inputs of a device link speak for it only where it left nothing of its own. */
static bool links_speak_for_themselves(const struct file *file)
{
	vec_each(container, &file->containers)
		if (container->origin == ORIGIN_REGISTERED &&
		    container->has_kernels != KERNELS_PRESENT &&
		    !container_has(container, IMAGE_SASS))
			return false;
	return file_registers_kernels(file);
}

static void inspect_some(struct loop *loop, void *context)
{
	struct inspection *inspection = context;
	CLAIM_IMAGE_MEMORY(inspection->workers, inspection->file);
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(inspection->file->source);
	struct arena scratch = { 0 };

	for (size_t i; loop_next(loop, &i);) {
		struct look look = { inspection, &unpacker, &inspection->file->containers.at[i],
				     &inspection->errors[i], &scratch };

		size_t first = inspection->firsts ? inspection->firsts[i] : i;

		if (round_of(inspection->file, look.container) != inspection->round ||
		    (first != i) != inspection->has_opened_firsts)
			continue;
		if (first == i ||
		    !likeness_lend(&inspection->file->containers.at[first], look.container))
			inspect_container(&look);
	}
	pthread_mutex_lock(&inspection->scratch_lock);
	arena_adopt(&inspection->file->scratch, &scratch);
	pthread_mutex_unlock(&inspection->scratch_lock);
}

static void run_round(struct inspection *inspection, enum round round)
{
	const struct file *file = inspection->file;

	inspection->round = round;
	inspection->skips_kernels = round == ROUND_LINK_INPUTS &&
				    inspection->depth == DEPTH_VERDICT &&
				    links_speak_for_themselves(file);
	vec_each(container, &file->containers) {
		if (round_of(file, container) == round) {
			inspection->has_opened_firsts = false;
			workers_run(inspection->workers, file->containers.count, inspect_some,
				    inspection);
			inspection->has_opened_firsts = true;
			if (inspection->firsts)
				workers_run(inspection->workers, file->containers.count,
					    inspect_some, inspection);
			return;
		}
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

void inspect_file(struct file *file, struct inspect_options options, struct workers *workers)
{
	size_t count = file->containers.count;

	if (!count || file_add_problem(file, inspect_check_ratio(file)))
		return;

	AUTO(free) struct error **errors = memory_zeroed(count, sizeof(struct error *));
	struct inspection inspection = {
		.file = file,
		.depth = unpacked_size(file) <= SMALL_FILE ? DEPTH_BYTES : options.depth,
		.managed_variables = options.has_managed_variables,
		.sizes_kernels = options.sizes_kernels,
		.workers = workers,
		.errors = errors,
		.scratch_lock = PTHREAD_MUTEX_INITIALIZER,
	};

	bool takes_samples = inspection.depth == DEPTH_VERDICT && options.picks_own_kernels &&
			     !options.has_managed_variables && !options.sizes_kernels;
	AUTO(free) size_t *firsts = takes_samples ? likeness_find_firsts(file) : NULL;

	inspection.firsts = firsts;
	run_round(&inspection, ROUND_LOADED);
	run_round(&inspection, ROUND_LINK_INPUTS);
	if (inspection.depth != DEPTH_VERDICT || !options.picks_own_kernels ||
	    !file_registers_kernels(file))
		run_round(&inspection, ROUND_EMBEDDED);
	for (size_t i = 0; i < count; i++)
		file_add_problem(file, errors[i]);
}

static void verify_some(struct loop *loop, void *context)
{
	const struct inspection *inspection = context;
	CLAIM_IMAGE_MEMORY(inspection->workers, inspection->file);
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(inspection->file->source);

	for (size_t i; loop_next(loop, &i);) {
		struct look look = { inspection, &unpacker, &inspection->file->containers.at[i],
				     &inspection->errors[i] };

		each_image(image, look.container)
			if (inspection->is_wanted[i] && image->must_open &&
			    can_read(image, image->kind) &&
			    (image->opened || open_image(&look, image, NULL)))
				went_well(&look, image, payload_verify(&unpacker, image));
	}
}

void inspect_picks(struct file *file, const bool *is_wanted, struct workers *workers)
{
	size_t count = file->containers.count;
	AUTO(free) struct error **errors = memory_zeroed(count, sizeof(struct error *));
	struct inspection inspection = { file, .workers = workers, .is_wanted = is_wanted,
					 .errors = errors };

	workers_run(workers, count, verify_some, &inspection);
	for (size_t i = 0; i < count; i++)
		file_add_problem(file, errors[i]);
}
