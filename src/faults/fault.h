/* One thing that is wrong with a stack, as data. Each kind is a row of the table in faults.c. */
#pragma once

#include "stack/code.h"

/* In the order in which a user meets them. Their names are part of the interface. */
enum fault_kind {
	FAULT_PROCESSOR,
	FAULT_IMAGE_REQUIREMENT,
	FAULT_IMAGE_CAPABILITIES,
	FAULT_COMPAT_LIBRARY,
	FAULT_STUB_LIBRARY,
	FAULT_OVERWRITTEN,
	FAULT_FILE_GONE,
	FAULT_PROCESSOR_ONLY,
	FAULT_TORCH_MISMATCH,
	FAULT_LIBRARY_OUT_OF_REACH,
	FAULT_LIBRARY_MAJOR,
	FAULT_LIBRARY_MISSING,
	FAULT_SYMBOL_MISSING,
	FAULT_EXECUTABLE_STACK,
	FAULT_OLD_GLIBC,
	FAULT_LIBRARY_CLASH,
	FAULT_OLD_CUDNN,
	FAULT_CODE, /* named by its load's reason */
	FAULT_RUNTIME_PTX,
	FAULT_COMPILER,
	FAULT_NO_RECORD,
	FAULT_KIND_COUNT
};

/* A fault weighs what it makes of the answer. Two weights leave that as it is. */
#define WEIGHT_NOTE ANSWER_NONE
#define WEIGHT_CONDITION ANSWER_LOADS /* it arises only if the machine lacks something */

struct fault {
	enum fault_kind kind;
	enum answer_kind weight;
	enum extent extent;
	const struct stack_file *file; /* that it takes down; NULL if it lies in no one file */
	const struct package *package; /* that it takes down; may be NULL */
	const struct file *subject; /* that has the need; or the compiler, or the libcuda */
	const struct environment *environment; /* may be NULL */
	unsigned status; /* the CUDA error, or 0 */
	enum assumption assumption;
	struct code_answer code;
	uint64_t size; /* of the device code that is lost; it is set once the fault is in a cause */
	size_t order; /* likewise */

	/* The evidence; each kind sets what it has. */
	const struct link *link;
	const struct unresolved *unresolved;
	const char *need; /* a library's file name */
	const struct file
		*supplier; /* that lacks a symbol, is of another major, or is out of reach */
	const struct package *other_package; /* that overwrote it, or that has lost the file */
	const struct package *required_by;
	const char *requirement; /* that would install what is needed */
	const char *text; /* a variable, a path or a version */
	bool is_beyond_drivers; /* the driver is too old as well, but `code` tells what is left on
				   the newest */
	bool abi_differs;
	bool depends_on_runtime; /* it arises only under one of the container runtimes */
	bool compiler_knows_gpu; /* so it is the driver that is too old for it */
	bool code_would_load; /* the image's requirement is stricter than its code needs */
};

/* What an image makes of a host. */
struct arrival {
	struct target target; /* with the image's variables, and its libcuda if that is used */
	bool uses_compat;
	unsigned status; /* that cuInit gives; 0 if it starts */
	bool is_assumed;
};

/* One of the libraries that a file loads, or opens, and which is missing or lacks something. */
struct broken_link {
	const struct stack_file *file;
	const struct loaded_file *from; /* the file itself, or one that it loads */
	const struct link *link; /* at most one of these two is set */
	const struct unresolved *unresolved;
	struct suppliers *suppliers;
};

/*
 * A kind has one of these functions, by what it looks at. Each is given a fault with the kind, its
 * usual weight and the file filled in, adds the evidence, and tells whether the fault is there.
 */
typedef bool link_finder(const struct broken_link *broken, struct fault *fault);
typedef bool file_finder(const struct stack_file *file, const struct target *target,
			 struct fault *fault);
/* These add a copy of @like to @ret for each fault that they find. */
typedef void environment_finder(const struct stack *stack, const struct link_graph *graph,
				struct fault like, fault_list *ret);
typedef void stack_finder(const struct stack *stack, const struct target *host,
			  const struct arrival *arrival, struct fault like, fault_list *ret);
