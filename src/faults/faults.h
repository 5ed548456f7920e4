/* The table of the kinds of fault, and a stack's list of them on a target. */
#pragma once

#include "faults/fault.h"

struct fault_facts {
	const char *name;
	enum answer_kind weight; /* the usual one */
	unsigned facts; /* that it needs; an old report may lack them */
	link_finder *of_link;
	environment_finder *of_environment;
	file_finder *of_file; /* these two need a target */
	stack_finder *of_stack;
};

extern const struct fault_facts fault_table[FAULT_KIND_COUNT];

/* Its kind's name, or for device code its load's reason. */
const char *fault_name(const struct fault *fault);

bool fault_depends_on_target(const struct fault *fault);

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
	struct arrival arrival;
};

/* Every fault of the stack on a machine. Without one, those that hold on all. */
void faults_on(const struct stack *stack, const struct target *host, struct faults *ret);
void faults_deinit(struct faults *faults);
