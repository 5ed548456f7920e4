/* What a build without some architectures would save, and which GPUs would pay for it. */
#include <zstd.h>

#include "audit/size.h"

#define SAMPLE_SIZE MIB
/* For a saved report, whose bytes are not at hand: uncompressed cubins deflate to about a sixth,
 * and LZ4 to two thirds. */
#define USUAL_RATIO(codec) ((codec) == CODEC_NONE ? 1.0 / 6 : 2.0 / 3)

static const target_list no_targets;

void drop_init(struct drop *drop, const arch_entries *entries)
{
	*drop = (struct drop){ .entries = entries };
	tally_init(&drop->before, 0, true);
	tally_init(&drop->after, 0, true);
}

static bool is_dropped(struct drop *drop, const struct image *image)
{
	const struct arch_entry *entry = arch_entries_find(drop->entries, image->arch);

	vec_each(other, drop->entries)
		if (!entry && other->arch.sm == image->arch.sm)
			arch_entries_add(&drop->namesakes,
					 (struct arch_entry){ .arch = image->arch });
	if (!entry ||
	    !((image->kind == IMAGE_SASS && entry->sass) ||
	      (image->kind == IMAGE_PTX && entry->ptx) || (image->kind == IMAGE_LTO && entry->lto)))
		return false;
	drop->matched |= ARCH_BIT(MIN(entry - drop->entries->at, 63));
	return true;
}

/* Packages are deflated or in zstd; quick zstd on the image's first bytes comes close to either. */
static uint64_t download_size(struct window *window, const struct image *image)
{
	double ratio = USUAL_RATIO(image->codec);
	struct reader sample;

	if (image->codec == CODEC_ZSTD)
		return image->stored_size;
	if (window->source &&
	    succeeded(window_peek(window, image->place.offset,
				  MIN(image->place.packed_size, SAMPLE_SIZE), &sample)) &&
	    sample.size) {
		AUTO(free) void *packed = memory_zeroed(1, ZSTD_compressBound(sample.size));

		ratio = (double)MIN(ZSTD_compress(packed, ZSTD_compressBound(sample.size),
						  sample.data, sample.size, 1),
				    sample.size) /
			(double)sample.size;
	}
	return (uint64_t)((double)image->stored_size * ratio);
}

void drop_add(struct drop *drop, const struct assessment *assessment)
{
	SCOPED(window_deinit) struct window window = { .source = assessment->file->source };
	SCOPED(arena_deinit) struct arena arena = { 0 };
	struct file slim = *assessment->file;

	slim.containers.at = arena_copy(&arena, slim.containers.at,
					slim.containers.count * sizeof(struct container));
	vec_each(container, &slim.containers) {
		struct image *kept = arena_zeroed(&arena, container->image_count, sizeof(*kept));
		size_t count = 0;

		each_image(image, container) {
			if (!is_dropped(drop, image)) {
				kept[count++] = *image;
				continue;
			}
			drop->images++;
			drop->stored_size += image->header_size + image->stored_size;
			drop->download_size += download_size(&window, image);
		}
		container->images = kept;
		container->image_count = count;
	}

	SCOPED(assessment_deinit) struct assessment after;
	assessment_init(&after, &slim, &no_targets);
	tally_add(&drop->before, assessment);
	tally_add(&drop->after, &after);
}

void drop_finish(struct drop *drop)
{
	tally_finish(&drop->before);
	tally_finish(&drop->after);
}

void drop_deinit(struct drop *drop)
{
	vec_deinit(&drop->namesakes);
	tally_deinit(&drop->before);
	tally_deinit(&drop->after);
}
