/* The fixes for each kind of fault. Each function adds to the cause's own list. */
#pragma once

#include "faults/answer.h"

struct fixer {
	const struct cause *cause;
	const struct answer *answer;
	struct arena *arena;
};

typedef void fix_finder(const struct fixer *fixer);

fix_finder fix_processor, fix_code, fix_compiler, fix_image_requirement, fix_image_capabilities,
	fix_compat_library, fix_stub_library, fix_overwritten, fix_gone_file, fix_torch_mismatch,
	fix_out_of_reach, fix_library_major, fix_library_missing, fix_symbol_missing,
	fix_executable_stack, fix_library_clash, fix_processor_only, fix_old_cudnn, fix_runtime_ptx;

/* A build that the package's own source lists, and that cannot be tried. */
fix_finder fix_by_makers_build;

static inline void add_fix(const struct fixer *fixer, struct fix fix)
{
	*vec_push(fixer->cause->fixes) = fix;
}

/* Whoever installed a package cannot rebuild it, and nobody outside NVIDIA can rebuild NVIDIA's
 * libraries. */
static inline bool is_builders(const struct stack_file *file)
{
	const struct package *owner = file->file->owner;
	bool is_asked_by_builder = file->stack && file->stack->options->for_builder;

	return !file->library &&
	       (!owner || owner->source_folder || (is_asked_by_builder && !owner->is_installed));
}
