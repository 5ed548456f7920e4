/* What a container image makes of its host: its variables, its requirements, and a libcuda of its
 * own. */
#pragma once

#include "stack/fault.h"

/* Sets the stack's `compat` and `stub`. */
void image_find_libcuda(struct stack *stack);
/* The driver that a forward-compatible libcuda amounts to; its `cuda` is 0 if nothing tells. */
struct driver image_compat_driver(const struct file *compat);
/* @with_compat: the image's forward-compatible libcuda comes first. */
struct arrival image_arrival(const struct stack *stack, const struct target *host,
			     bool with_compat);
/* Whether the container toolkit would put that libcuda first. */
bool image_toolkit_prefers_compat(const struct stack *stack, const struct target *host);

enum requirement_result { REQUIREMENT_UNMET, REQUIREMENT_TURNS_ON_BRAND, REQUIREMENT_MET };

/* @ret_assignment is the "NAME=VALUE" of the first that does not hold. */
enum requirement_result image_requirements(const struct stack *stack, const struct target *host,
					   const char **ret_assignment);
