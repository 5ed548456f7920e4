/* Shared between the files of this folder. */
#pragma once

#include "stack/answer.h"

void main_list_find(struct stack_file *file);
void exclusions_assign(struct stacks *stacks, struct stack *stack);
void variants_group(struct stack *stack, struct arena *arena);
void components_find(struct stack *stack, struct arena *arena);
void links_judge(struct stack *stack, const struct inventory *inventory);

/* Whether the answer rests on this shape. */
bool shape_is_blamed(const struct stack_file *file, size_t shape, const struct file_answer *answer,
		     const struct load *loads, unsigned sm);

/* A compiler that the stack runs later, none of whose kind suits the target; NULL if all is well.
 */
const struct file *compiler_unfit(const struct stack *stack, const struct target *target,
				  enum compiler kind);

bool compiler_knows_gpu(const struct file *compiler, unsigned sm);
enum answer_kind package_answer_on(const struct stack_package *package,
				   const struct target *target);

/* Sets the stack's `compat` and `stub`. */
void image_find_libcuda(struct stack *stack);

/* What an image makes of a host. */
struct arrival {
	struct target target; /* with the image's variables, and its libcuda if that is used */
	bool uses_compat;
	unsigned status; /* that cuInit gives; 0 if it starts */
	bool is_assumed;
};

/* @with_compat: the image's forward-compatible libcuda comes first. */
struct arrival image_arrival(const struct stack *stack, const struct target *host,
			     bool with_compat);
/* Whether the container toolkit would put that libcuda first. */
bool image_toolkit_prefers_compat(const struct stack *stack, const struct target *host);

enum requirement_result { REQUIREMENT_UNMET, REQUIREMENT_TURNS_ON_BRAND, REQUIREMENT_MET };

/* @ret_variable names the first that does not hold. */
enum requirement_result image_requirements(const struct rootfs *rootfs, const struct target *host,
					   struct label *ret_variable);

/* The arrival under which the stack is judged, and its answer there, but for the image's
 * requirements. */
struct judged {
	struct arrival arrival;
	enum answer_kind kind;
	bool depends_on_runtime;
};

struct judged stack_judge(const struct stack *stack, const struct target *host);

void fixes_for_cause(struct cause *cause, const struct answer *answer, struct arena *arena);
void fixes_for_verdict(struct file_account *account);
void fixes_for_link_fault(const struct link_fault *fault, fix_list *ret, struct arena *arena);

void answer_init(struct answer *answer, const struct stack *stack, const struct target *host,
		 struct arena *arena);
/* The causes that need no target: the links' errors and warnings. */
void answer_without_target(const struct stack *stack, struct answer *ret, struct arena *arena);
void answer_deinit(struct answer *answer);
/* The whole then borrows the part's causes. */
void answer_merge(struct answer *whole, const struct answer *part, bool is_first);
void answer_sort_causes(struct answer *answer);
