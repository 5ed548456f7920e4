/*
 * The verdicts and coverage of many files together, as a projection for output. They state facts
 * about every file that was asked about, whatever its role; of a set of variants the best stands,
 * and loose images stand only alone.
 */
#pragma once

#include "stack/stack.h"

struct totals {
	VEC(const struct variant_set *) sets;
	size_t files_with_code, files_with_problems, stray_images;
	bool has_kernels;
	bool by_stray_images;
	uint64_t device_code_size;
	unsigned oldest_toolkit, newest_toolkit;
};

void totals_init(struct totals *totals, const struct stacks *stacks);
void totals_init_of_one(struct totals *totals, const struct stack *stack);
void totals_deinit(struct totals *totals);

const struct coverage *stack_file_coverage(const struct stack_file *file);
/* The variant that serves the GPU of this row best. */
const struct stack_file *set_variant_for_gpu(const struct variant_set *set, unsigned row);
struct coverage set_coverage(const struct variant_set *set);
/* What every set serves. @ret_sets_floor may be NULL. */
struct coverage totals_coverage(const struct totals *totals,
				const struct variant_set **ret_sets_floor);
/* The GPUs that the file could be run with: an x86-64 file neither serves nor loses a Jetson. */
uint64_t stack_file_possible_gpus(const struct stack_file *file);
/* The GPUs that take each of a file's images, on their newest drivers. */
void stack_file_visit_picks(const struct stack_file *file,
			    void (*visit)(void *context, const struct container *,
					  const struct image *, unsigned gpu_row),
			    void *context);

struct set_verdict {
	enum verdict_kind kind;
	const struct variant_set *set; /* NULL for VERDICT_NONE */
	const struct stack_file *file; /* the variant that stands for it */
};

/* Each on the target of this number, as the file's own stack meets it. */
enum verdict_kind stack_file_verdict(const struct stack_file *file, size_t target);
struct set_verdict set_verdict(const struct variant_set *set, size_t target);
struct set_verdict totals_verdict(const struct totals *totals, size_t target);
const struct target *stack_file_target(const struct stack_file *file, size_t target);
