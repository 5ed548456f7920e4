/*
 * How much a broken link matters. A package fails through the file with most of its device code,
 * through what that file loads, or when every build of that file has a fault. A library that only a
 * side module needs is a note.
 */
#pragma once

#include "faults/fault.h"

/* Sets each file's `is_vital`, `uses_gpu`, `makes_only_ptx` and `is_linked_in_package`. */
void vital_files_find(struct stack *stack);
/* What a fault of the links weighs, where it is this file that meets it. */
enum answer_kind weight_through(const struct stack_file *file, const struct fault *fault);
/* Of several builds of one module, as for FFmpeg 4 to 8, the package picks one that loads. The
 * others' faults become notes. */
void spare_builds_excuse(struct stack *stack);
/* Whether its package, which is not one of NVIDIA's libraries or compilers, can use the GPU through
 * it. */
bool file_can_use_gpu(const struct stack_file *file);
/* A package that misses what it opens later still imports, and may only be there for its
 * processor's code. If another package can use the GPU, that is a limit. */
void late_wants_soften(struct stack *stack);
