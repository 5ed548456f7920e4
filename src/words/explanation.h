/* An answer's cause, or a file's verdict, in words: what is wrong, the error that is seen, and the
 * fix. */
#pragma once

#include "stack/account.h"
#include "words/names.h"

/* Each but the first may be NULL. */
struct explanation {
	const char *sentences;
	const char *error; /* as the user saw it: "no kernel image is available ... (209)" */
	const char *error_name; /* "cudaErrorNoKernelImageForDevice" */
	const char *fix;
	const char *command;
	const char *untried_command; /* of another fix */
	bool command_is_tried;
	bool is_plain; /* so the first screen leaves the error's name out */
	const char *assumption;
	const char *layer; /* of an image, that brought the file */
	const char *headline; /* of a verdict: a few words to follow its target */
	name_list images; /* of a verdict: why the driver passed over each */
	struct arena arena;
};

void explain_verdict(struct explanation *ret, const struct naming *naming,
		     const struct file_account *account);
void explanation_deinit(struct explanation *explanation);

/* One fix by itself. @file is the one that fails, or NULL. */
struct phrase words_fix(const struct naming *naming, const struct fix *fix,
			const struct stack_file *file, const struct target *target);

/* All but the fix, as one paragraph. */
void explanation_as_paragraph(const struct explanation *explanation, struct text *ret);

/* The rest is shared by the files that write explanations. */

/* One load that fails, or whose outcome is not known. */
struct failure {
	const struct file_account *account;
	struct load load;
	const struct container *container; /* NULL if it is the whole file's */
	const char *subject; /* starts the sentence: "It", "libdemo.so" */
};

void add_why_it_fails(struct text *text, const struct failure *failure);
void add_how_far_it_spreads(struct text *text, const struct failure *failure, enum scope scope);
void explanation_set_error(struct explanation *explanation, const struct failure *failure);
void explanation_set_status(struct explanation *explanation, unsigned status, unsigned runtime);
void explanation_set_assumption(struct explanation *explanation, enum assumption assumption);
/* @file is the one that fails, or NULL. */
void explanation_set_fixes(struct explanation *explanation, const struct naming *naming,
			   const fix_list *fixes, const struct stack_file *file,
			   const struct target *target);
/* "add 8.0 to TORCH_CUDA_ARCH_LIST", or the same for another build system. */
void add_how_to_build(struct text *text, const arch_entries *entries, enum dialect dialect);
