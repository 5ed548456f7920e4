/* Everything that is said of one file on one target, as data. */
#pragma once

#include "model/fix.h"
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
	bool is_for_other_gpus; /* it was never meant for this one, so its stack lacks nothing */
	bool is_native; /* its main list loads from SASS */
	struct verdict verdict; /* only to be shown */
};

struct shape_account {
	struct load load;
	enum gap gap; /* if it fails */
	const enum miss *misses; /* why the driver passes over each image */
	bool is_blamed; /* the answer rests on it, and it was not built for other GPUs on purpose */
	bool is_stranded; /* it has kernels that the target cannot use */
};

struct file_account {
	const struct stack_file *file;
	const struct target *target;
	enum answer_kind kind; /* the file's own answer, whatever its variants do */
	struct code_answer answer;
	const struct shape_account *shapes;
	fix_list fixes; /* of the verdict; only a report's accounts have them */
	unsigned fix_driver; /* the nearest that ends the verdict, as a CUDA version; or 0 */
};

typedef VEC(const struct file_account) account_list;

static inline const struct shape_account *account_of(const struct file_account *account,
						     const struct container *container)
{
	return &account->shapes[shape_number(&account->file->profile, container)];
}
