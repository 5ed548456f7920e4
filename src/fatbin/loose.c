#include "fatbin/loose.h"

#include <inttypes.h>

#include "base/elf.h"
#include "fatbin/cubin.h"
#include "fatbin/entry.h"
#include "fatbin/ptx.h"

/* A budget counts small reads; this many bytes of decoding or text cost as much as one. */
#define BYTES_PER_UNIT (2 * KIB)
#define SMALLEST_CUBIN 256

static struct image bare_cubin(struct reader head, uint64_t offset, uint64_t size)
{
	struct image image = image_new_bare(IMAGE_SASS, offset, size);

	image.arch = cubin_header_arch(head);
	image.elf_abi = reader_u8(head, EI_ABIVERSION);
	return image;
}

static struct image bare_ptx(const struct ptx_header *header, uint64_t offset, uint64_t size)
{
	struct image image = image_new_bare(IMAGE_PTX, offset, size);

	image.arch = header->arch;
	image.ptx_isa = header->isa;
	image.debug = header->debug;
	image.toolkit = header->toolkit;
	return image;
}

struct error *loose_cubin(struct window *window, struct image *ret)
{
	struct reader head;

	TRY(error_at(window_view(window, 0, CUBIN_HEADER_SIZE, &head), "cubin header"));
	if (cubin_extent(head) > window->source->size)
		return error_new(ERROR_TRUNCATED,
				 "cut short: the cubin needs %" PRIu64
				 " bytes, and the file has %" PRIu64,
				 cubin_extent(head), window->source->size);
	*ret = bare_cubin(head, 0, window->source->size);
	return NULL;
}

struct error *loose_ptx(struct window *window, struct image *ret)
{
	struct ptx_header header;
	struct reader text;

	if (window->source->size > MAX_IMAGE_SIZE)
		return error_new(ERROR_LIMIT, "%" PRIu64 " bytes of PTX; the limit is 1 GiB",
				 window->source->size);
	TRY(window_view(window, 0, window->source->size, &text));
	text = reader_string(text, 0);
	if (!ptx_read_header(text, &header))
		return error_new(ERROR_DAMAGED,
				 "expected \".target sm_N\" after the PTX's .version");
	if (!ptx_outline(text, false, NULL, NULL).complete)
		return error_new(ERROR_TRUNCATED,
				 "cut short: the PTX ends within a statement, at byte %zu",
				 text.size);
	*ret = bare_ptx(&header, 0, window->source->size);
	return NULL;
}

uint64_t carve_cubin(struct unpacker *unpacker, uint64_t offset, uint64_t end, int64_t *budget,
		     struct image *ret)
{
	struct reader bytes;

	--*budget;
	if (!succeeded(window_view(&unpacker->window, offset, CUBIN_HEADER_SIZE, &bytes)))
		return 0;

	uint64_t size = cubin_extent(bytes);
	uint64_t names_index = reader_u16(bytes, offsetof(Elf64_Ehdr, e_shstrndx));
	uint64_t names_at =
		reader_u64(bytes, offsetof(Elf64_Ehdr, e_shoff)) + names_index * sizeof(Elf64_Shdr);
	struct image image = bare_cubin(bytes, offset, size);

	/* A header alone is a template; a cubin has its table of section names where the header
	 * says. */
	if (size < SMALLEST_CUBIN || !range_fits(offset, size, end) ||
	    !range_fits(names_at, sizeof(Elf64_Shdr), size) ||
	    !succeeded(window_view(&unpacker->window, offset + names_at, sizeof(Elf64_Shdr),
				   &bytes)) ||
	    reader_u32(bytes, offsetof(Elf64_Shdr, sh_type)) != SHT_STRTAB ||
	    !range_fits(reader_u64(bytes, offsetof(Elf64_Shdr, sh_offset)),
			reader_u64(bytes, offsetof(Elf64_Shdr, sh_size)), size))
		return 0;
	*ret = image;
	return size;
}

/* RFC 8878. libzstd can measure a frame too, but only one that is in memory, and we skip most of
 * it. */
static uint64_t zstd_frame_size(struct window *window, uint64_t offset, uint64_t end,
				uint8_t descriptor, int64_t *budget)
{
	static const uint8_t dictionary_bytes[] = { 0, 1, 2, 4 }, content_bytes[] = { 0, 2, 4, 8 };
	bool single_segment = descriptor & 0x20, has_checksum = descriptor & 0x04;
	uint64_t at = offset + 5 + !single_segment + dictionary_bytes[descriptor & 3] +
		      MAX(content_bytes[descriptor >> 6], single_segment);

	for (bool last = false; !last;) {
		struct reader bytes;

		if (--*budget < 0 || !range_fits(at, 3, end) ||
		    !succeeded(window_view(window, at, 3, &bytes)))
			return 0;

		uint32_t block = (uint32_t)reader_integer(bytes, 0, 3), type = block >> 1 & 3;
		if (type == 3 || block >> 3 > 128 * KIB || !block)
			return 0;
		at += 3 + (type == 1 ? 1 : block >> 3);
		last = block & 1;
	}
	at += has_checksum ? 4 : 0;
	return at <= end ? at - offset : 0;
}

uint64_t carve_zstd(struct unpacker *unpacker, uint64_t offset, uint64_t end, int64_t *budget,
		    struct image *ret)
{
	struct reader bytes;

	--*budget;
	if (!succeeded(window_peek(&unpacker->window, offset, 18, &bytes)))
		return 0;

	unsigned long long content_size = ZSTD_getFrameContentSize(bytes.data, bytes.size);
	bool size_known = content_size != ZSTD_CONTENTSIZE_UNKNOWN;
	if (size_known && (content_size < SMALLEST_CUBIN || content_size > MAX_IMAGE_SIZE))
		return 0;

	uint64_t size =
		zstd_frame_size(&unpacker->window, offset, end, reader_u8(bytes, 4), budget);
	struct image frame = image_new_bare(IMAGE_SASS, offset, size);
	if (!size)
		return 0;
	frame.codec = CODEC_ZSTD;
	frame.place.frame_size = frame.unpacked_size = size_known ? content_size : MAX_IMAGE_SIZE;
	*budget -= (int64_t)(MIN(frame.unpacked_size, 128 * KIB) / BYTES_PER_UNIT);
	if (!succeeded(payload_view(unpacker, &frame, 0, CUBIN_HEADER_SIZE, &bytes)))
		return 0;

	uint64_t extent = cubin_extent(bytes);
	if (extent && extent <= frame.unpacked_size) {
		*ret = bare_cubin(bytes, offset, size);
		ret->codec = CODEC_ZSTD;
		ret->place.frame_size = ret->unpacked_size = size_known ? content_size : extent;
	}
	return size;
}

/* A string constant need not end in a NUL (Rust's do not), so the module's own structure ends it.
 */
uint64_t carve_ptx(struct unpacker *unpacker, uint64_t offset, uint64_t end, int64_t *budget,
		   struct image *ret)
{
	for (uint64_t size = KIB; size <= MAX_IMAGE_SIZE; size *= 4) {
		struct ptx_header header;
		struct reader text;

		*budget -= (int64_t)(1 + size / BYTES_PER_UNIT / 8);
		if (!succeeded(
			    window_view(&unpacker->window, offset, MIN(size, end - offset), &text)))
			return 0;
		text = reader_string(text, 0);
		if (!ptx_read_header(text, &header))
			return 0;

		struct ptx_outline outline = ptx_outline(text, true, NULL, NULL);
		if (text.size == size && !outline.ended_by_junk)
			continue;
		if (!outline.has_bodies)
			return 0;
		*ret = bare_ptx(&header, offset, outline.module_size);
		return outline.module_size;
	}
	return 0;
}
