/* The functions of the table of faults. */
#pragma once

#include "faults/fault.h"

link_finder find_linked_stub, find_torch_mismatch, find_library_out_of_reach, find_library_major,
	find_library_missing, find_symbol_missing, find_executable_stack, find_old_glibc,
	find_old_cudnn;
file_finder find_other_processor, find_failing_code, find_runtime_ptx;
environment_finder find_overwritten, find_gone_file, find_library_clash, find_processor_only,
	find_unread_pins;
stack_finder find_unmet_requirement, find_lacking_capability, find_refused_compat,
	find_stub_libcuda, find_unfit_compiler;
