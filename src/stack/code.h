/* What one file's device code comes to on a target: from its loads, its main list, and its part in
 * its package. */
#pragma once

#include "stack/stack.h"

/* What a fault takes away. */
enum extent {
	EXTENT_MAIN, /* a file's main code, or all of it */
	EXTENT_KERNELS, /* some of a file's containers */
	EXTENT_OPTIONAL_MODULE,
	EXTENT_OPTIONAL_LIBRARY,
	EXTENT_STACK, /* it lies in no one file's code */
	EXTENT_COUNT
};

extern const char *const extent_names[EXTENT_COUNT];

struct code_answer {
	enum answer_kind kind;
	enum extent extent;
	struct load load; /* that shows the failure or doubt */
	const struct container *container; /* of that load; NULL if it is the whole file's */
	enum scope scope;
	bool is_native; /* its main list loads from SASS */
	struct verdict verdict; /* only to be shown */
};

/* It leaves each shape's load in the file's scratch. */
struct code_answer code_answer_on(const struct stack_file *file, const struct target *target);
/* The lowest GPU, Jetsons aside, on which the file's main code loads with some driver; 0 if there
 * is none. */
unsigned stack_file_lowest_gpu(const struct stack_file *file);
/* Whether the answer rests on this shape. */
bool shape_is_blamed(const struct stack_file *file, size_t shape, const struct code_answer *answer,
		     const struct load *loads, unsigned sm);
