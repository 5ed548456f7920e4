/* Finding a stack's faults, by asking each kind. */
#pragma once

#include "faults/fault.h"
#include "stack/oci.h"

/* The two steps that need no target. The first comes before the files are sorted into sets. */
void faults_find_in_links(struct stack *stack);
void faults_find_in_environments(struct stack *stack);

/* The file's own answer, whatever its variants do. */
enum answer_kind file_answer_on(const struct stack_file *file, const struct target *target);
/* The variant that stands for a set: that of the best answer. If one could not be read, the best
 * cannot be told, and that one stands for them. @target may be NULL. */
const struct stack_file *set_best_on(const struct variant_set *set, const struct target *target);

struct faults {
	fault_list list;
	enum answer_kind
		answer; /* the heaviest weight; at least "loads" if anything uses the GPU */
	struct driver_start start;
};

/* Every fault of the stack on a machine. Without one, those that hold on all. */
void faults_on(const struct stack *stack, const struct target *machine, struct faults *ret);
void faults_deinit(struct faults *faults);

enum answer_kind stack_answer_on(const struct stack *stack, const struct target *machine);
enum answer_kind package_answer_on(const struct stack_package *package,
				   const struct target *target);
/* A driver_test, whose context is the stack. */
bool stack_does_not_fail(const struct target *machine, const void *stack);
/* x86-64 files neither serve nor lose a Jetson, so a stack of them has no answer for one. */
struct support stack_support(const struct stack *stack);
struct support package_support(const struct stack_package *package);

struct answer;
struct cause;

/* Without @machine, it has the faults that hold on every machine. */
void answer_init(struct answer *answer, const struct stack *stack, const struct target *machine,
		 struct arena *arena);
/* Adds to the cause's fixes what its kind has to offer, none of it tried. */
void cause_propose(const struct cause *cause, struct arena *arena);
/* @after: the faults once the machine, or the start of a container, has been changed. */
bool cause_is_ended(const struct cause *cause, const struct faults *after, bool may_fail_otherwise);
/* Gives the nearest driver that ends one file's verdict, as a CUDA version; or 0. */
unsigned fixes_for_verdict(const struct file_account *account, fix_list *ret);
