/* The files that a running process has mapped, from /proc/PID/maps. */
#pragma once

#include "input/input.h"

/* Adds them to @roots. @ret_libcuda is the path of its driver library, in the list's arena, or
 * NULL. */
MUST_CHECK struct error *process_add_files(unsigned pid, struct root_list *roots,
					   const char **ret_libcuda);
