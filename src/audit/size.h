/* Where the bytes of device code go. The rows' stored sizes add up to the containers' sizes. */
#pragma once

#include "audit/diff.h"

enum size_by { SIZE_BY_ARCH, SIZE_BY_FILE, SIZE_BY_KERNEL, SIZE_BY_COUNT };

extern const char *const size_by_names[SIZE_BY_COUNT];

struct size_row {
	const char *name;
	bool is_overhead; /* headers, or bytes that belong to no one kernel */
	uint64_t order; /* by architecture, rows sort on this */
	uint64_t count; /* images; by kernel, the template's instances */
	uint64_t stored_size, unpacked_size;
	/* Further copies of a kernel, for one architecture, within one file. */
	uint64_t duplicates, duplicate_size;
};

struct sizes {
	enum size_by by;
	VEC(struct size_row) rows;
	struct index names;
	uint64_t stored_size, unpacked_size;
	uint64_t hidden_size; /* in layers of an image that later ones cover; it is in no row */
	uint64_t unused_size; /* of the images that none of the targets takes */
};

struct size_options {
	enum size_by by;
	bool advises;
	const arch_entries *dropped; /* or NULL */
};

/* Measures what needs a file's bytes, while they are at hand. Any thread may call it. */
void size_read_bytes(const struct size_options *options, struct file *file,
		     struct workers *workers);

void sizes_init(struct sizes *sizes, enum size_by by, const struct stacks *stacks);
void sizes_deinit(struct sizes *sizes);

/* What building without some architectures would save and cost. */
struct drop {
	const arch_entries *entries;
	uint64_t images, stored_size, download_size;
	uint64_t matched; /* a bit for each of the first 64 entries that some image matched */
	arch_entries namesakes; /* that stay: they have a dropped number, but another suffix */
	struct diff diff;
	/* The files as they would be. */
	struct inventory inventory;
	struct stacks stacks;
	struct arena arena;
};

/* With @spares_nvidia, NVIDIA's libraries stay as they are. */
void drop_init(struct drop *drop, const struct stacks *stacks, const arch_entries *entries,
	       bool spares_nvidia);
void drop_deinit(struct drop *drop);

enum advice_kind {
	ADVICE_ZSTD,
	ADVICE_DROP_ARCH,
	ADVICE_DUPLICATES,
	ADVICE_OTHER_PROCESSOR,
	ADVICE_KIND_COUNT
};

extern const char *const advice_kind_names[ADVICE_KIND_COUNT];

struct advice {
	enum advice_kind kind;
	uint64_t stored_size, download_size; /* that it would save */
	struct arch_entry entry; /* to drop */
	unsigned driver; /* that would then be needed, as a CUDA version; 0 if it is already */
};

typedef VEC(struct advice) advice_list;

/* The largest saving first. Nobody but NVIDIA can rebuild NVIDIA's libraries, so they get none.
 * None needs a newer driver than the targets', or than that of CUDA @min_driver. */
void advice_find(const struct stacks *stacks, unsigned min_driver, advice_list *ret);

/* For the files of this folder. */
void kernel_sizes_measure(struct file *file, bool in_every_image, struct workers *workers);
void samples_measure(struct file *file, const arch_entries *only, struct workers *workers);
void zstd_sample_measure(struct file *file, struct workers *workers);
bool image_would_take_zstd(const struct container *container, const struct image *image);
bool image_is_listed(const arch_entries *entries, const struct image *image);
/* About what an image adds to a wheel, which deflates it. */
uint64_t image_download_size(const struct file *file, const struct image *image);
