/* Where the bytes of device code go. The rows' stored sizes add up to the containers' sizes. */
#pragma once

#include "base/workers.h"
#include "predict/tally.h"
#include "target/arch_list.h"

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
};

/* By kernel, this unpacks every image; damage becomes the file's problem. */
void sizes_add(struct sizes *sizes, struct file *file, struct workers *workers);
/* After this, nothing more may be added. */
void sizes_sort(struct sizes *sizes);
void sizes_deinit(struct sizes *sizes);
struct size_row *sizes_row(struct sizes *sizes, const char *name);
/* The part of sizes_add() that goes by kernel. */
void sizes_add_kernels(struct sizes *sizes, struct file *file, struct workers *workers);

/* What building without some architectures would save and cost. */
struct drop {
	const arch_entries *entries;
	uint64_t images, stored_size, download_size;
	uint64_t matched; /* a bit for each of the first 64 entries that some image matched */
	arch_entries namesakes; /* that stay: they have a dropped number, but another suffix */
	struct tally before, after;
};

void drop_init(struct drop *drop, const arch_entries *entries);
void drop_add(struct drop *drop, const struct assessment *assessment);
void drop_finish(struct drop *drop);
void drop_deinit(struct drop *drop);
