#include "words/explanation.h"

static const char *const assumption_words[ASSUMPTION_COUNT] = {
	[ASSUME_NO_SECOND_TRY] =
		"this driver tries no other code once its choice has failed, as later ones do not (rule 10)",
	[ASSUME_SUFFIX_SKIPPED] =
		"this driver passes over PTX for another GPU's features; the 12.9 linkers did not (rule 10)",
	[ASSUME_DOUBTFUL_LOADS_TOO] =
		"the driver does not take the Jetson's SASS; if it does, that loads too (rule 4)",
	[ASSUME_ORIN_ISOLATED] =
		"before CUDA 13.2 Orin takes only its own SASS; most reports agree, and one disputes it (rule 4)",
	[ASSUME_ORIN_SHARES] =
		"from CUDA 13.2 Orin takes other 8.x SASS, as the linkers do; older JetPacks do not (rule 4)",
	[ASSUME_THOR_ALIAS] =
		"the driver takes 10.1 code for 11.0, as the 13.2 linkers do (rule 6)",
	[ASSUME_UNCHOSEN_ZSTD] =
		"the zstd code that this driver cannot read does no harm while it picks other code (rule 17)",
	[ASSUME_SETTING_ERROR] = "this is the error code that the JIT variable leads to (rule 24)",
	[ASSUME_NO_DEVICE] = "a driver older than the GPU does not list it (rule 22)",
	[ASSUME_RUNTIME_VERSION] =
		"the runtime, which carries no version, is as new as the file's code suggests (rule 23)",
	[ASSUME_NO_OTHER_LINK] = "no other library supplies the device link",
	[ASSUME_COMPAT_BRANCH] = "cuda-compat refuses a driver branch that it does not list",
};

void explanation_set_assumption(struct explanation *explanation, enum assumption assumption)
{
	explanation->assumption = assumption_words[assumption];
}

void explanation_set_status(struct explanation *explanation, unsigned status, unsigned runtime)
{
	if (!cuda_status_text(status))
		return;
	explanation->error = arena_printf(&explanation->arena, "%s (%u)", cuda_status_text(status),
					  cuda_status_number(status, runtime));
	explanation->error_name = cuda_status_name(status);
}

void explanation_set_error(struct explanation *explanation, const struct failure *failure)
{
	const struct stack_file *file = failure->account->file;

	if (failure->load.reason == REASON_DRIVER_FUNCTION)
		explanation->error = arena_printf(&explanation->arena, "undefined symbol: %s",
						  file->profile.driver_function);
	else if (failure->load.reason == REASON_DEVICE_LINK_MISSING)
		explanation->error = "undefined symbol: __cudaRegisterLinkedBinary_...";
	else if (failure->load.outcome == OUTCOME_FAILS)
		explanation_set_status(explanation, failure->load.status,
				       file->file->runtime.version);
}

void explanation_deinit(struct explanation *explanation)
{
	vec_deinit(&explanation->images);
	arena_deinit(&explanation->arena);
}

void explanation_as_paragraph(const struct explanation *explanation, struct text *ret)
{
	if (*explanation->sentences)
		text_join(ret, " ", "%s", explanation->sentences);
	if (explanation->error)
		text_join(ret, " ", "Error: %s", explanation->error);
	if (explanation->error_name)
		text_printf(ret, ", %s", explanation->error_name);
	if (explanation->error)
		text_printf(ret, ".");
	if (explanation->layer)
		text_join(ret, " ", "From %s.", explanation->layer);
	if (explanation->assumption)
		text_join(ret, " ", "Assumed: %s.", explanation->assumption);
}
