/* One thing that is wrong with a stack, as data. Only faults/ can tell which kind it is of. */
#pragma once

#include <stdalign.h>

#include "stack/account.h"

/* A fault weighs what it makes of the answer. Two weights leave that as it is. */
#define WEIGHT_NOTE ANSWER_NONE
#define WEIGHT_CONDITION ANSWER_LOADS /* it arises only if the machine lacks something */

/* What the rest of the program may ask of a fault. Each kind lists those that it has. */
enum trait {
	TRAIT_LACKS_LIBRARY = 1 << 0, /* nothing supplies `need` */
	TRAIT_OUT_OF_REACH = 1 << 1, /* `supplier` would, if its folder were searched */
	TRAIT_FILE_IS_GONE = 1 << 2, /* from the path `text` */
	TRAIT_UNREAD = 1 << 3, /* it only stands for something that was not read */
	TRAIT_BUILDER_CAN_SPARE = 1 << 4, /* so even as a condition it is a finding of check */
	TRAIT_NO_RELEASE_MENDS = 1 << 5, /* so no other release is tried against it */
	TRAIT_PROCESSOR_ONLY =
		1 << 7, /* `package` is a build without CUDA; `requirement` may name one with it */
	TRAIT_OF_MACHINE = 1 << 6, /* the software is judged as if it were mended */
};

struct fault {
	const struct fault_kind *kind;
	enum answer_kind weight;
	enum extent extent;
	enum reason reason; /* of device code that does not load; else REASON_NONE */
	const struct stack_file *file; /* that it takes down; NULL if it lies in no one file */
	const struct package *package; /* that it takes down; may be NULL */
	const struct environment *environment; /* may be NULL */
	unsigned status; /* the CUDA error, or 0 */
	enum assumption assumption;
	uint64_t size; /* of the device code that is lost; it is set once the fault is in a cause */
	size_t order; /* likewise */

	/* What reports show of it, as far as it has these. */
	const struct file *subject; /* that has the need; or the compiler, or the libcuda */
	const char *text; /* a path or a version */
	const char *variable; /* that a container image sets, and that keeps it from starting */
	const char *need; /* a library's file name */
	const struct link *link;
	const struct unresolved *unresolved;
	const struct file
		*supplier; /* that lacks a symbol, is of another major, or is out of reach */
	const char *requirement; /* of `required_by`, that would install what is needed */
	const struct package *required_by;
	const struct package *other_package; /* that overwrote it, has lost the file, or loads it */
	bool abi_differs;
	bool at_import; /* the package cannot even be imported */
	const struct run *run; /* that ended in it; or NULL */
	bool is_disproved; /* a run has gone through it, so it is only a note */

	alignas(void *) unsigned char evidence[3 * sizeof(void *)]; /* of its kind's own type */
};

/* Its kind's name, or for device code its reason. */
const char *fault_name(const struct fault *fault);
bool fault_has(const struct fault *fault, enum trait trait);
bool fault_depends_on_target(const struct fault *fault);
/* Whether it is the want of a library that the machine may have, and that a maintainer would ask
 * about. */
bool fault_is_system_need(const struct fault *fault);
/* Whether an installation can be blamed for it, as opposed to a part that was never meant for the
 * GPU. */
bool fault_is_trouble(const struct fault *fault);

/* What to install in place of a build for the processor, as an installer takes it; empty if nothing
 * is known. */
struct label gpu_build_wanted(const struct fault *fault);

/* The kinds that have names, in the order in which a user meets them. */
struct named_kind {
	const char *name;
	enum answer_kind weight; /* the usual one */
	unsigned facts; /* that it needs; an old report may lack them */
	bool needs_target;
};

size_t named_kind_count(void);
struct named_kind named_kind_at(size_t number);
