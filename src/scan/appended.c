#include "scan/appended.h"

#include <inttypes.h>
#include <lz4.h>

#include "input/content.h"

/* Signatures and installers' trailers are smaller than this, and as random as compressed data. */
#define SMALLEST_PACKED_PAYLOAD (128 * KIB)
#define SAMPLE_SIZE (16 * KIB)
#define SAMPLE_COUNT 8

static bool holds_device_code(const struct file *file, uint64_t offset)
{
	vec_each(container, &file->containers)
		if (offset - container->offset < container->size)
			return true;
	return false;
}

/* Data that has been compressed cannot be compressed again. */
static struct error *count_packed_samples(const struct file *file, struct window *window,
					  struct span payload, unsigned *ret)
{
	AUTO(free) char *scratch = memory_zeroed(SAMPLE_SIZE, 1);
	struct reader sample;

	for (uint64_t i = 0; i < SAMPLE_COUNT; i++) {
		uint64_t offset = payload.offset + payload.size / SAMPLE_COUNT * i;

		TRY(window_view(window, offset, SAMPLE_SIZE, &sample));
		*ret += !holds_device_code(file, offset) &&
			!LZ4_compress_default((const char *)sample.data, scratch, SAMPLE_SIZE,
					      SAMPLE_SIZE * 98 / 100);
	}
	return NULL;
}

struct error *appended_check(const struct file *file, struct span payload)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	unsigned packed_samples = 0;
	struct reader head;

	if (!payload.size)
		return NULL;
	TRY(window_view(&window, payload.offset, MIN(payload.size, HEAD_SIZE), &head));

	enum content content = content_of(head);
	bool is_archive = (content == CONTENT_ARCHIVE || content == CONTENT_FOREIGN_ARCHIVE) &&
			  !holds_device_code(file, payload.offset);
	if (!is_archive && payload.size >= SMALLEST_PACKED_PAYLOAD)
		TRY(count_packed_samples(file, &window, payload, &packed_samples));
	if (!is_archive && packed_samples < SAMPLE_COUNT / 2)
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "%" PRIu64 " bytes of packed data follow the program, from offset %" PRIu64
			 ", and were not read; unpack them and scan that",
			 payload.size, payload.offset);
}
