/* A stack's answer on a target: a fold over its faults, which are grouped into causes. */
#pragma once

#include "faults/faults.h"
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
	const struct target *host;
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

/* Without @host, it has the faults that hold on every machine. */
void answer_init(struct answer *answer, const struct stack *stack, const struct target *host,
		 struct arena *arena);
void answer_deinit(struct answer *answer);
/* The whole then borrows the part's causes. */
void answer_merge(struct answer *whole, const struct answer *part, bool is_first);
void answer_sort_causes(struct answer *answer);
void merged_answer_deinit(struct answer *answer);

enum answer_kind stack_answer_on(const struct stack *stack, const struct target *host);
enum answer_kind package_answer_on(const struct stack_package *package,
				   const struct target *target);

/* The files that it takes down, and then those that bring it about. The caller releases the list.
 */
name_list cause_paths(const struct cause *cause);
/* NVIDIA's libraries come with a package, and fail with it. */
bool cause_follows_from_first(const struct answer *answer, const struct cause *cause);
bool cause_offers_driver(const struct cause *cause);
/* Whether it is the want of a library that the machine may have, and that a maintainer would ask
 * about. */
bool fault_is_system_need(const struct fault *fault);

/* x86-64 files neither serve nor lose a Jetson, so a stack of them has no answer for one. */
struct support stack_support(const struct stack *stack);
/* Without the oldest drivers. */
struct support package_support(const struct stack_package *package);

void explain_cause(struct explanation *ret, const struct naming *naming,
		   const struct answer *answer, const struct cause *cause);
/* "if the machine has CUDA 12's cuBLAS"; empty if the answer has no conditions. */
struct phrase words_conditions(const struct answer *answer);
/* The name of the image's requirement that is not met. */
struct label words_variable(const struct fault *fault);

/* Gives the nearest driver that ends one file's verdict, as a CUDA version; or 0. */
unsigned fixes_for_verdict(const struct file_account *account, fix_list *ret);
