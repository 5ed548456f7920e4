#include "fix/fix.h"

#include "fix/kinds.h"
#include "fix/search.h"

/* A kind without a row has no fix. */
static fix_finder *const finders[FAULT_KIND_COUNT] = {
	[FAULT_PROCESSOR] = fix_processor,
	[FAULT_IMAGE_REQUIREMENT] = fix_image_requirement,
	[FAULT_IMAGE_CAPABILITIES] = fix_image_capabilities,
	[FAULT_COMPAT_LIBRARY] = fix_compat_library,
	[FAULT_STUB_LIBRARY] = fix_stub_library,
	[FAULT_OVERWRITTEN] = fix_overwritten,
	[FAULT_FILE_GONE] = fix_gone_file,
	[FAULT_PROCESSOR_ONLY] = fix_processor_only,
	[FAULT_TORCH_MISMATCH] = fix_torch_mismatch,
	[FAULT_LIBRARY_OUT_OF_REACH] = fix_out_of_reach,
	[FAULT_LIBRARY_MAJOR] = fix_library_major,
	[FAULT_LIBRARY_MISSING] = fix_library_missing,
	[FAULT_SYMBOL_MISSING] = fix_symbol_missing,
	[FAULT_EXECUTABLE_STACK] = fix_executable_stack,
	[FAULT_LIBRARY_CLASH] = fix_library_clash,
	[FAULT_OLD_CUDNN] = fix_old_cudnn,
	[FAULT_CODE] = fix_code,
	[FAULT_RUNTIME_PTX] = fix_runtime_ptx,
	[FAULT_COMPILER] = fix_compiler,
};

static void fix_causes(const cause_list *causes, const struct answer *answer, struct arena *arena)
{
	vec_each(cause, causes)
		if (finders[cause->fault->kind])
			finders[cause->fault->kind](&(struct fixer){ cause, answer, arena });
}

void fixes_find(struct stacks *stacks, const struct catalog *catalog)
{
	vec_each(stack, &stacks->each) {
		for (size_t i = 0; i <= stacks->targets->count; i++) {
			const struct answer *answer =
				i ? &(*stack)->answers[i - 1] : (*stack)->without_target;

			fix_causes(&answer->causes, answer, &stacks->arena);
			fix_causes(&answer->conditions, answer, &stacks->arena);
		}
		vec_each(graph, &(*stack)->graphs)
			if ((*graph)->environment->kind == ENVIRONMENT_PYTHON &&
			    !stacks->options.matches)
				search_for_command(stacks, *stack, (*graph)->environment, catalog);
	}
}
