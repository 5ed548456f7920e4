/* What a container image makes of its host: its variables, its requirements, and a libcuda of its
 * own. */
#pragma once

#include "stack/stack.h"

/* How the driver starts on a machine, for the files of one stack. */
struct driver_start {
	struct target target; /* with an image's variables, and its libcuda if that is used */
	bool uses_compat;
	unsigned status; /* that cuInit gives; 0 if it starts */
	bool is_assumed;
};

/* Sets the stack's `compat` and `stub`. */
void oci_find_libcuda(struct stack *stack);
/* One that is set when the container starts overrules the image's own. NULL if neither is. */
const char *oci_variable(const struct stack *stack, enum variable variable);
/* The driver that a forward-compatible libcuda amounts to; its `cuda` is 0 if nothing tells. */
struct driver oci_compat_driver(const struct file *compat);
/* @with_compat: the image's forward-compatible libcuda comes first. */
struct driver_start oci_driver_start(const struct stack *stack, const struct target *machine,
				     bool with_compat);
/* Whether some container toolkit would put that libcuda first: 1.20 reads its note, and older ones
 * compare only the branch. */
bool oci_toolkit_prefers_compat(const struct stack *stack, const struct target *machine);

enum requirement_result { REQUIREMENT_UNMET, REQUIREMENT_TURNS_ON_BRAND, REQUIREMENT_MET };

/* @ret_assignment is the "NAME=VALUE" of the first that does not hold. */
enum requirement_result oci_requirements(const struct stack *stack, const struct target *machine,
					 const char **ret_assignment);
