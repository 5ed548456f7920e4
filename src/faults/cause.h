/* The sentence of each kind of fault, whichever command prints it. */
#pragma once

#include "faults/answer.h"
#include "words/explanation.h"

struct explainer {
	const struct naming *naming;
	const struct answer *answer;
	const struct cause *cause;
	const struct fault *fault; /* its first */
	struct explanation *ret;
	struct text *text; /* the sentences */
};

/* Each adds its sentences, and sets the error that the user sees. */
typedef void fault_sentence(const struct explainer *explainer);

fault_sentence say_processor, say_failing_code;
fault_sentence say_image_requirement, say_image_capabilities, say_compat_library, say_stub_library,
	say_unfit_compiler, say_runtime_ptx;
fault_sentence say_overwritten, say_gone_file, say_library_clash, say_processor_only, say_no_record;
fault_sentence say_torch_mismatch, say_out_of_reach, say_library_major, say_library_missing,
	say_symbol_missing, say_executable_stack, say_old_glibc, say_old_cudnn;

/* "CUDA 12's cuBLAS", "cuDNN 9", or else the file's name. */
struct label words_library(const char *need);
