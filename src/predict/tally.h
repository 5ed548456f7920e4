/*
 * The answer for a set of files. Variants count as one, and the best of them stands; every other
 * file must load. Loose images that were only come across count where there is nothing else.
 * Memory grows with the variants only, unless every unit is kept.
 */
#pragma once

#include "base/index.h"
#include "predict/assessment.h"

/* How a unit fares on one target. */
struct standing {
	enum verdict_kind kind;
	VEC(const char *) loading; /* the names of the variants that load */
};

/* A file with device code, or a set of variants. */
struct unit {
	const char *path; /* for variants, with '*' for the token */
	const char *inner_path;
	size_t file_count;
	bool has_kernels, lacks_device_link, is_plain;
	struct coverage coverage;
	uint64_t device_code_size;
	unsigned oldest_toolkit, newest_toolkit;
	struct standing *standings; /* parallel to the targets */
};

struct total {
	enum verdict_kind kind; /* the worst */
	size_t units[VERDICT_COUNT];
	const char *worst_path;
};

struct tally {
	size_t target_count;
	bool keeps_units;

	size_t files_with_code, files_with_problems, stray_images;
	const char *compiles_at_run_time; /* the first file that does */
	/* All of the following are complete after tally_finish(). */
	struct unit whole;
	size_t units_with_kernels;
	bool by_stray_images; /* `whole` and `totals` speak of them, and set no exit status */
	uint64_t served_by_any;
	const char
		*lacking[ARCH_LATER + 1]; /* for each GPU, the first file that does not serve it */
	const char *sets_floor;
	struct total *totals; /* parallel to the targets */
	VEC(struct unit) units; /* the variants; with `keeps_units`, all */
	VEC(struct unit) plain_files; /* with `keeps_units`: those that have no device code */

	struct index variant_keys;
	VEC(size_t) variant_units;
	struct unit strays;
	struct arena arena;
};

void tally_init(struct tally *tally, size_t target_count, bool keeps_units);
void tally_add(struct tally *tally, const struct assessment *assessment);
void tally_finish(struct tally *tally);
/* Whether some unit that sets the exit status has this verdict on some target. */
bool tally_has_verdict(const struct tally *tally, enum verdict_kind kind);
void tally_deinit(struct tally *tally);
