/* What changed between two releases, and whether support was lost. `size --drop` asks the same. */
#pragma once

#include "base/workers.h"
#include "faults/answer.h"
#include "faults/judge.h"
#include "result/totals.h"
#include "target/arch_list.h"

/* Sets of GPUs. */
struct shift {
	uint64_t lost, gained;
	uint64_t partly_lost; /* some source files or kernels no longer load */
	uint64_t needs_newer_driver; /* than before, and than the file's floor: as JIT of newer PTX
					does */
	uint64_t demoted, promoted; /* between SASS and JIT */
	uint64_t unknown; /* it was served, and now we cannot tell */
	bool floor_rose;
};

/* One side of a change: a file, a set of variants, or the whole. */
struct side {
	const char *path; /* NULL for the whole */
	const char *inner_path;
	size_t archive_size; /* how much of that leads into a package */
	const struct variant_set *set; /* NULL for the whole, and for a file without device code */
	uint64_t device_code_size;
	unsigned oldest_toolkit, newest_toolkit;
	bool has_kernels, lacks_device_link, was_named;
	struct coverage coverage;
	uint64_t possible_gpus;
	/* Of the containers that count. */
	arch_entries ptx;
	unsigned ptx_isa;
	unsigned codecs; /* a bit for each */
};

/* A source file or a kernel that no longer loads on some GPUs. */
struct loss {
	const char *name; /* a kernel's symbol; empty for containers that tell neither */
	bool is_kernel;
	uint64_t gpus;
};

struct change {
	struct side *before, *after; /* one is NULL for a file that was added or removed */
	struct shift shift;
	VEC(struct loss) losses; /* sources first */
	bool is_replaced; /* it was removed, but is NVIDIA's, or another file with kernels came to
			     its folder */
	name_list new_needs; /* of NVIDIA's libraries */
};

/* Bytes of one architecture, or of one source file. */
struct growth {
	const char *name;
	uint64_t before, after;
};

typedef VEC(struct growth) growth_list;

struct diff {
	struct change whole;
	VEC(struct change) files;
	const struct stacks *later;
	cause_list new_causes; /* of those, which hold on every machine */
	growth_list by_arch, by_source; /* only what grew, and the most first */
	bool has_problems, has_unread_pins;
	bool is_strict; /* a demotion to JIT and a replaced file are losses too */
	VEC(struct side *) sides;
	struct arena arena;
};

/* Reads the kernels' names, while a file's bytes are at hand. Any thread may call it. */
void diff_read_bytes(struct file *file, struct workers *workers);
/* An old report lacks some facts. If either side does, both go without them. Gives the kinds that
 * are left. */
unsigned diff_level_facts(struct inventory *before, struct inventory *after);

/* It borrows both. */
void diff_init(struct diff *diff, const struct stacks *before, const struct stacks *after,
	       bool is_strict);
bool change_is_loss(const struct change *change, bool is_strict);
bool diff_lost_support(const struct diff *diff);
/* Whether something could not be read, or some GPU's verdict is unknown. */
bool diff_is_undecided(const struct diff *diff);
void diff_deinit(struct diff *diff);

/* For the files of this folder. */
void losses_find(struct change *change);
void growth_find(struct diff *diff, const struct stacks *before, const struct stacks *after);
