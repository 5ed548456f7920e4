/* A stack's answer on a target: a fold over its faults, which are grouped into causes. */
#pragma once

#include "faults/fault.h"
#include "model/fix.h"
#include "words/explanation.h"

/* Faults that share an explanation: one reason in the files of one package, or one library's fault,
 * whichever packages it strikes. */
struct cause {
	const struct fault *fault; /* the first */
	fault_list faults; /* those that take down the most code first */
	uint64_t size; /* of the device code that is lost */
	const struct stack *stack;
	const struct target *target; /* as the stack meets it; NULL with no target */
	fix_list *fixes; /* empty until fix/ has looked for them */
};

typedef VEC(struct cause) cause_list;

struct answer {
	enum answer_kind kind;
	const struct target *machine;
	struct target target; /* as the files meet it, in an image that brings a libcuda or sets
				 variables */
	bool uses_compat;
	bool brand_is_unknown; /* an image's requirement turns on it, so nothing is refused */
	cause_list causes; /* the weightiest first */
	cause_list conditions, notes; /* which leave the answer as it is */
	unsigned oldest_driver; /* on which the stack does not fail for this GPU; 0 if there is none
				 */
	uint64_t jit_size; /* of the PTX that the driver would compile if every kernel were used */
	bool has_partial; /* some file that counts has containers that do not load */
};

/* The worst of the stacks' on the target of that number, or with -1 on none, with all their causes.
 */
struct answer answer_of_all(const struct stacks *stacks, ptrdiff_t target, struct arena *arena);

/* The files that it takes down, and then those that bring it about. The caller releases the list.
 */
name_list cause_paths(const struct cause *cause);
/* NVIDIA's libraries come with a package, and fail with it. */
bool cause_follows_from_first(const struct answer *answer, const struct cause *cause);
bool cause_offers_driver(const struct cause *cause);

void explain_cause(struct explanation *ret, const struct naming *naming,
		   const struct answer *answer, const struct cause *cause);
/* "if the machine has CUDA 12's cuBLAS"; empty if the answer has no conditions. */
struct phrase words_conditions(const struct answer *answer);
