#include "fatbin/sweep.h"

#include <inttypes.h>

#include "fatbin/anchor.h"
#include "fatbin/container.h"
#include "fatbin/cubin.h"
#include "fatbin/loose.h"

/* Stretches are fixed, so the result does not depend on how many threads take them. */
#define STRETCH (4 * MIB)
/* Reads grow from the first size to the second, which stays in the processor's cache. */
#define FIRST_VIEW (2 * KIB)
#define LARGEST_VIEW (128 * KIB)
/* What the quick tests may look at around an anchor. */
#define MARGIN 64
/* Small reads that a stretch may spend on things that prove not to be device code. */
#define WASTE_BUDGET 200000
#define MAX_NAMED_LIBRARIES 64

enum anchor { ANCHOR_CONTAINER, ANCHOR_CUBIN, ANCHOR_ZSTD, ANCHOR_PTX, ANCHOR_FIRST_MARKER };

/* The last is how a library's name ends, and depends on the file's system. */
static const char *const patterns[MAX_ANCHORS - 1] = {
	CONTAINER_MAGIC, "\177EL", ZSTD_MAGIC, ".ve", "cud", "_v2", "_DB",
};

static const struct {
	const char *text;
	size_t anchor_at; /* where one of the patterns lies in it */
	enum marker marker;
	bool is_whole; /* string, and not only part of one */
} marker_strings[] = {
	{ "cudaErrorCudartUnloading", 0, MARKER_RUNTIME_ERRORS },
	{ "libcuda.so.1", 3, MARKER_LIBCUDA },
	{ "cuGetProcAddress_v2", 16, MARKER_RUNTIME_12 },
	{ "cuCtxSynchronize_v2", 16, MARKER_RUNTIME_13 },
	{ "nvcudart_hybrid64.dll", 2, MARKER_HYBRID_RUNTIME },
	{ "cudaGetDeviceCount", 0, MARKER_RUNTIME_ENTRY, true },
	{ "cublasCreate_v2", 12, MARKER_CUBLAS_ENTRY, true },
	{ "cudnnCreate", 0, MARKER_CUDNN_ENTRY, true },
	{ "cuMemAlloc_v2", 10, MARKER_DRIVER_ENTRY, true },
	{ "CUBLAS_LOGDEST_DBG", 14, MARKER_CUBLAS_ITSELF },
	{ "Ignore above cudart dlerror", 13, MARKER_XLA_LOADER },
	{ "Could not find cuda drivers", 15, MARKER_XLA_LOADER },

};

struct hit {
	uint64_t offset, size;
	struct image *bare; /* NULL for a container */
};

struct stretch {
	const struct sweep_range *range;
	uint64_t offset, end; /* hits start within it, and may end beyond */
	VEC(struct hit) hits;
	unsigned markers;
	name_list libraries;
	int64_t budget;
	struct arena arena;
	struct error *error;
};

struct search {
	const struct source *source;
	struct anchors anchors;
	VEC(struct stretch) stretches;
	atomic_size_t hit_count;
};

/* Tables of symbols hold the same names, and mean something else by them. */
static bool is_of_constants(const struct stretch *stretch)
{
	return starts_with(stretch->range->section ? stretch->range->section : "", ".rodata") ||
	       same_text(stretch->range->section, ".rdata");
}

static bool is_name_letter(int c)
{
	return is_alnum(c) || c == '_' || c == '.';
}

/* A string that is nothing but the name of one of NVIDIA's libraries, or a path to it. */
static void note_library(struct stretch *stretch, struct reader bytes, size_t at)
{
	size_t start = at, end = at;

	while (start && at - start < MARGIN / 2 && is_name_letter(reader_u8(bytes, start - 1)))
		start--;
	while (end - at < MARGIN / 2 && is_name_letter(reader_u8(bytes, end)))
		end++;
	if (reader_u8(bytes, end) ||
	    (start && reader_u8(bytes, start - 1) && reader_u8(bytes, start - 1) != '/'))
		return;

	struct label name = label_printf("%.*s", (int)(end - start), bytes.data + start);

	if (stretch->libraries.count < MAX_NAMED_LIBRARIES &&
	    library_name_parse(name.text).library &&
	    name_index(stretch->libraries.at, stretch->libraries.count, name.text) < 0)
		*vec_push(&stretch->libraries) = arena_string(&stretch->arena, name.text);
}

static void note_markers(struct stretch *stretch, struct reader bytes, size_t at)
{
	if (reader_u8(bytes, at) == '.' && is_of_constants(stretch))
		note_library(stretch, bytes, at);
	for (size_t i = 0; i < COUNT_OF(marker_strings); i++) {
		const char *text = marker_strings[i].text;
		size_t start = at - marker_strings[i].anchor_at;

		if (at < marker_strings[i].anchor_at ||
		    !reader_has(bytes, start, text, strlen(text) + marker_strings[i].is_whole))
			continue;
		if (!marker_strings[i].is_whole ||
		    (is_of_constants(stretch) && (!start || !reader_u8(bytes, start - 1))))
			stretch->markers |= marker_strings[i].marker;
	}
}

static bool starts_ptx(struct reader head)
{
	return reader_has_literal(head, 0, ".version") && is_space(reader_u8(head, 8));
}

/* Gives how many bytes at @offset were understood. @head is enough to turn most false anchors away.
 */
static uint64_t try_anchor(struct stretch *stretch, struct unpacker *unpacker, struct reader head,
			   uint64_t offset)
{
	uint64_t end = stretch->range->end, size = 0;
	int64_t budget = stretch->budget;
	struct image image = { 0 };

	unpacker->open = false;
	if (container_matches(head) && reader_has_literal(head, 4, "\1\0\x10\0"))
		size = container_measure(&unpacker->window, offset, end, &budget);
	else if (cubin_matches(head))
		size = carve_cubin(unpacker, offset, end, &budget, &image);
	else if (reader_has_literal(head, 0, ZSTD_MAGIC))
		size = carve_zstd(unpacker, offset, end, &budget, &image);
	else if (starts_ptx(head))
		size = carve_ptx(unpacker, offset, end, &budget, &image);

	if (image.stored_size)
		*vec_push(&stretch->hits) =
			(struct hit){ offset, size,
				      arena_copy(&stretch->arena, &image, sizeof(image)) };
	else if (size && container_matches(head))
		*vec_push(&stretch->hits) = (struct hit){ offset, size, NULL };
	else
		stretch->budget = budget;
	return size;
}

static struct error *search_stretch(const struct search *search, struct stretch *stretch,
				    struct window *window, struct unpacker *unpacker)
{
	uint64_t view_size = FIRST_VIEW;

	for (uint64_t offset = stretch->offset; offset < stretch->end;) {
		uint64_t base = offset - MIN(offset - stretch->range->offset, MARGIN);
		uint64_t stop = MIN(offset + view_size, stretch->end);
		struct reader bytes;

		TRY(window_view(window, base, MIN(stop + MARGIN, stretch->range->end) - base,
				&bytes));
		while (offset < stop) {
			size_t at = anchors_find(&search->anchors, bytes, offset - base);

			if (at == NOT_FOUND || base + at >= stop) {
				offset = stop;
			} else if (anchors_at(&search->anchors, bytes, at) >> ANCHOR_FIRST_MARKER) {
				note_markers(stretch, bytes, at);
				offset = base + at + 1;
			} else {
				uint64_t understood = try_anchor(stretch, unpacker,
								 reader_from(bytes, at), base + at);

				offset = base + at + MAX(understood, 1);
			}
			if (stretch->budget < 0)
				return error_new(
					ERROR_LIMIT,
					"too many false starts of device code; not searched from 0x%" PRIx64
					" to 0x%" PRIx64,
					offset, stretch->end);
		}
		/* What follows a hit is often another, so reading far ahead would be wasted. */
		view_size = offset > stop ? FIRST_VIEW : MIN(view_size * 4, LARGEST_VIEW);
	}
	return window_check(&unpacker->window);
}

static void search_some(struct loop *loop, void *context)
{
	struct search *search = context;
	SCOPED(window_deinit) struct window window = { .source = search->source };
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(search->source);

	/* Stretches are taken in order, so those passed over all lie beyond the file's limit. */
	for (size_t i; search->hit_count <= MAX_IMAGES_PER_FILE && loop_next(loop, &i);) {
		struct stretch *stretch = &search->stretches.at[i];

		source_expect_range(search->source, stretch->offset,
				    stretch->end - stretch->offset);
		stretch->error = search_stretch(search, stretch, &window, &unpacker);
		search->hit_count += stretch->hits.count;
	}
}

/* A stretch that starts inside a hit may find that hit's own images: those are dropped. */
static void add_hits(struct file *file, struct window *window, const struct stretch *stretch,
		     uint64_t *covered)
{
	struct container like = { .section = stretch->range->section, .origin = ORIGIN_EMBEDDED };

	vec_each(hit, &stretch->hits) {
		if (hit->offset < *covered)
			continue;
		*covered = hit->offset + hit->size;
		if (hit->bare)
			container_add_bare(file, &like, hit->bare);
		else
			containers_read(file, window, &like, hit->offset, *covered);
	}
}

static void add_strings(struct file *file, const struct stretch *stretch, struct strings_seen *seen)
{
	seen->markers |= stretch->markers;
	vec_each(name, &stretch->libraries)
		if (seen->libraries.count < MAX_NAMED_LIBRARIES &&
		    name_index(seen->libraries.at, seen->libraries.count, *name) < 0)
			*vec_push(&seen->libraries) = arena_string(&file->arena, *name);
}

void sweep(struct file *file, const struct sweep_range *ranges, size_t count,
	   struct workers *workers, struct strings_seen *seen)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	struct search search = { .source = file->source };

	uint64_t covered = 0;

	for (unsigned i = 0; i < COUNT_OF(patterns); i++)
		anchors_add(&search.anchors, i, patterns[i]);
	anchors_add(&search.anchors, COUNT_OF(patterns), file->format == FORMAT_PE ? ".dl" : ".so");
	for (const struct sweep_range *range = ranges; count && range < ranges + count; range++)
		for (uint64_t offset = range->offset; offset < range->end; offset += STRETCH)
			*vec_push(&search.stretches) = (struct stretch){
				.range = range,
				.offset = offset,
				.end = MIN(offset + STRETCH, range->end),
				.budget = WASTE_BUDGET,
			};
	/* Starting a thread costs more than searching a small file. */
	workers_run(file->source->size < MIB ? NULL : workers, search.stretches.count, search_some,
		    &search);

	bool passed_over = search.hit_count > MAX_IMAGES_PER_FILE;
	vec_each(stretch, &search.stretches) {
		if (!file_is_full(file)) {
			add_hits(file, &window, stretch, &covered);
			file_add_problem(file, TAKE(stretch->error));
			add_strings(file, stretch, seen);
		}
		error_free(stretch->error);
		vec_deinit(&stretch->hits);
		vec_deinit(&stretch->libraries);
		arena_deinit(&stretch->arena);
	}
	if (passed_over && !file_is_full(file))
		file_add_problem(
			file, error_new(ERROR_LIMIT,
					"more than %d starts of device code; the rest are not read",
					MAX_IMAGES_PER_FILE));
	vec_deinit(&search.stretches);
}
