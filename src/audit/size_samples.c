/* Compressing samples of a file's images, to tell what a package or another codec would make of
 * them all. */
#include <zlib.h>

#include "audit/size.h"
#include "fatbin/inspect.h"
#include "fatbin/payload.h"

/* Deflate looks back 32 KiB, so a piece of this size shrinks about as it would in its place. */
#define PIECE_SIZE (64 * KIB)
#define PIECES_PER_ARCH 32
#define WHEEL_DEFLATE_LEVEL 6
/* For a saved report, whose bytes are not at hand. */
#define USUAL_RATIO_OF_PLAIN (1.0 / 6)
#define USUAL_RATIO_OF_LZ4 (2.0 / 3)

/* This level comes within a few percent of what nvcc's --compress-mode=size writes. */
#define NVCC_ZSTD_LEVEL 19
#define IMAGES_FOR_ZSTD 16
#define BYTES_PER_IMAGE (512 * KIB)

typedef VEC(const struct image *) image_list;

/* A place in the images' stored bytes, and by how much the bytes there shrink. */
struct probe {
	const struct image *image;
	uint64_t offset;
	size_t sample; /* which of the file's it is for */
	double ratio; /* 0 if it could not be read */
};

struct probing {
	struct file *file;
	struct workers *workers;
	VEC(struct probe) probes;
	atomic_bool has_failed;
};

/* Evenly spaced, so that each image is met in proportion to its size. */
static void spread_probes(struct probing *probing, const image_list *images, size_t most,
			  size_t sample)
{
	uint64_t total = 0, passed = 0;

	vec_each(image, images)
		total += (*image)->stored_size;

	uint64_t step = MAX(total / most, 1), next = step / 2;
	vec_each(image, images) {
		for (; next < passed + (*image)->stored_size; next += step)
			*vec_push(&probing->probes) =
				(struct probe){ *image, next - passed, sample };
		passed += (*image)->stored_size;
	}
}

/* Where a piece of @piece_size starts that lies within @size bytes, as near to @offset as may be.
 */
static uint64_t piece_start(uint64_t offset, uint64_t size, uint64_t piece_size)
{
	return MIN(offset - MIN(offset, piece_size / 2), size - MIN(size, piece_size));
}

static bool repeats_previous(const struct probing *probing, size_t i, uint64_t piece_size)
{
	const struct probe *probe = &probing->probes.at[i];

	return i && probe->image == probe[-1].image && probe->image->unpacked_size <= piece_size;
}

static void deflate_some(struct loop *loop, void *context)
{
	struct probing *probing = context;
	SCOPED(window_deinit) struct window window = { .source = probing->file->source };
	AUTO(free) Bytef *packed = memory_zeroed(1, compressBound(PIECE_SIZE));

	for (size_t i; loop_next(loop, &i);) {
		struct probe *probe = &probing->probes.at[i];
		struct payload_place place = probe->image->place;
		uLongf size = compressBound(PIECE_SIZE);
		struct reader piece;

		if (!repeats_previous(probing, i, PIECE_SIZE) &&
		    succeeded(window_view(&window,
					  place.offset + piece_start(probe->offset,
								     place.packed_size, PIECE_SIZE),
					  MIN(place.packed_size, PIECE_SIZE), &piece)) &&
		    piece.size &&
		    compress2(packed, &size, piece.data, piece.size, WHEEL_DEFLATE_LEVEL) == Z_OK)
			probe->ratio = (double)MIN(size, piece.size) / (double)piece.size;
	}
	if (window.has_failed)
		probing->has_failed = true;
}

static double mean_ratio(const struct probing *probing, size_t sample)
{
	double sum = 0, last = 0;
	size_t count = 0;

	vec_each(probe, &probing->probes) {
		last = probe->ratio > 0 ? probe->ratio : last;
		if (probe->sample == sample && last > 0) {
			sum += last;
			count++;
		}
	}
	return count ? sum / (double)count : 0;
}

static void finish(struct probing *probing)
{
	if (probing->has_failed)
		file_add_problem(
			probing->file,
			error_new(ERROR_UNREADABLE, "a sample of its images could not be read"));
	vec_deinit(&probing->probes);
}

static bool is_of_sample(const struct image_sample *sample, const struct image *image)
{
	return sample->kind == image->kind && arch_equal(sample->arch, image->arch) &&
	       sample->codec == image->codec;
}

void samples_measure(struct file *file, const arch_entries *only, struct workers *workers)
{
	SCOPED(vec_deinit) VEC(image_list) lists = { 0 };
	SCOPED(index_deinit) struct index keys = { 0 };
	struct probing probing = { file, workers };

	vec_each(container, &file->containers) {
		each_image(image, container) {
			const unsigned key[] = { image->kind, image->codec, image->arch.sm,
						 (unsigned char)image->arch.suffix };

			if (image->codec != CODEC_ZSTD && (!only || image_is_listed(only, image)) &&
			    keys.keys.count < MAX_IMAGE_SAMPLES) {
				image_list *list = index_item(&keys, &lists, key, sizeof(key));

				*vec_push(list) = image;
			}
		}
	}
	for (size_t i = 0; i < lists.count; i++)
		spread_probes(&probing, &lists.at[i], PIECES_PER_ARCH, i);
	workers_run(workers, probing.probes.count, deflate_some, &probing);
	for (size_t i = 0; i < lists.count; i++) {
		const struct image *image = lists.at[i].at[0];

		*vec_push(&file->measured.samples) =
			(struct image_sample){ image->kind, image->codec, image->arch,
					       mean_ratio(&probing, i) };
		vec_deinit(&lists.at[i]);
	}
	vec_freeze(&file->measured.samples, &file->arena);
	finish(&probing);
}

uint64_t image_download_size(const struct file *file, const struct image *image)
{
	double ratio = image->codec == CODEC_NONE ? USUAL_RATIO_OF_PLAIN : USUAL_RATIO_OF_LZ4;

	if (image->codec == CODEC_ZSTD)
		return image->stored_size;
	vec_each(sample, &file->measured.samples)
		if (is_of_sample(sample, image) && sample->download_ratio > 0)
			ratio = sample->download_ratio;
	return (uint64_t)((double)image->stored_size * ratio);
}

/* Code that a build embeds by its own means does not pass through nvcc's packing. */
bool image_would_take_zstd(const struct container *container, const struct image *image)
{
	return image->codec <= CODEC_LZ4 && image->kind <= IMAGE_PTX &&
	       container->origin != ORIGIN_EMBEDDED && !container->bare && !image->damaged &&
	       payload_is_readable(image);
}

static void compress_some(struct loop *loop, void *context)
{
	struct probing *probing = context;
	CLAIM_IMAGE_MEMORY(probing->workers, probing->file);
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(probing->file->source);
	AUTO(free) void *packed = memory_zeroed(1, ZSTD_compressBound(BYTES_PER_IMAGE));

	for (size_t i; loop_next(loop, &i);) {
		struct probe *probe = &probing->probes.at[i];
		const struct image *image = probe->image;
		double expansion = (double)image->unpacked_size / (double)image->stored_size;
		uint64_t start = piece_start((uint64_t)((double)probe->offset * expansion),
					     image->unpacked_size, BYTES_PER_IMAGE);
		struct reader piece;

		if (repeats_previous(probing, i, BYTES_PER_IMAGE))
			continue;
		if (!succeeded(payload_view(&unpacker, image, start, BYTES_PER_IMAGE, &piece)) ||
		    !piece.size) {
			probing->has_failed = true;
			continue;
		}

		size_t size = ZSTD_compress(packed, ZSTD_compressBound(BYTES_PER_IMAGE), piece.data,
					    piece.size, NVCC_ZSTD_LEVEL);
		if (ZSTD_isError(size))
			probing->has_failed = true;
		else
			probe->ratio = (double)size / (double)piece.size * expansion;
	}
}

void zstd_sample_measure(struct file *file, struct workers *workers)
{
	SCOPED(vec_deinit) image_list images = { 0 };
	struct probing probing = { file, workers };

	if (!succeeded(inspect_check_ratio(file)))
		return;
	vec_each(container, &file->containers)
		each_image(image, container)
			if (image_would_take_zstd(container, image))
				*vec_push(&images) = image;
	spread_probes(&probing, &images, IMAGES_FOR_ZSTD, 0);
	workers_run(workers, probing.probes.count, compress_some, &probing);
	file->measured.zstd_ratio = mean_ratio(&probing, 0);
	finish(&probing);
}
