/*
 * A kind of fault is one descriptor, in the file of its family: how it is found, weighed, worded
 * and mended. The summary, check, diff, JSON and both libraries then have it. Only faults/ includes
 * this.
 */
#pragma once

#include "faults/answer.h"
#include "faults/judge.h"
#include "stack/suppliers.h"

/* In the order in which a user meets them. Within a stage, the order of the descriptors holds. */
enum stage {
	STAGE_MACHINE,
	STAGE_UNEXPLAINED, /* it is looked for only where nothing before it was found */
	STAGE_PROCESSOR,
	STAGE_CONTAINER,
	STAGE_FILES,
	STAGE_LIBRARIES,
	STAGE_SYMBOLS,
	STAGE_VERSIONS,
	STAGE_IMPORT_ORDER,
	STAGE_CODE,
	STAGE_COMPILERS,
	STAGE_UNREAD,
	STAGE_COUNT
};

/* What faults of one kind and weight must share to be told as one cause. */
enum grouping { BY_SUBJECT, BY_PACKAGE, BY_SUPPLIER, ALL_AS_ONE };

/* One of the libraries that a file loads, or opens, and which is missing or lacks something. */
struct broken_link {
	const struct stack_file *file;
	const struct loaded_file *from; /* the file itself, or one that it loads */
	const struct link *link; /* at most one of these two is set */
	const struct unresolved *unresolved;
	struct suppliers *suppliers;
};

struct explainer {
	const struct naming *naming;
	const struct answer *answer;
	const struct cause *cause;
	const struct fault *fault; /* its first */
	struct explanation *ret;
	struct text *text; /* the sentences */
};

struct proposer {
	const struct cause *cause;
	const struct fault *fault; /* its first */
	struct arena *arena;
};

struct fault_kind {
	const char *name; /* part of the interface; NULL for device code, which its reason names */
	enum stage stage;
	enum answer_kind weight; /* the usual one */
	unsigned facts; /* that it needs; an old report may lack them */
	unsigned traits;
	enum grouping grouping;

	/*
	 * Finders, by what they look at. Each gets a fault with its kind, usual weight and file,
	 * adds the evidence, and tells whether the fault is there. Of those for links, the first to
	 * find one claims it.
	 */
	bool (*in_link)(const struct broken_link *broken, struct fault *fault);
	bool (*in_file)(const struct stack_file *file, const struct target *target,
			const struct code_answer *code, struct fault *fault);
	bool (*in_machine)(const struct machine *machine, struct fault *fault);
	/* These add a copy of @like to @ret for each fault that they find. */
	void (*in_environment)(const struct stack *stack, const struct link_graph *graph,
			       struct fault like, fault_list *ret);
	void (*in_stack)(const struct stack *stack, const struct target *machine,
			 const struct driver_start *start, struct fault like, fault_list *ret);
	void (*without_target)(const struct stack *stack, struct fault like, fault_list *ret);
	/* It comes last, and sees what all the others have come to. */
	void (*in_answer)(const struct stack *stack, const struct target *machine,
			  struct fault like, struct faults *faults);

	/* After even that, with or without a machine. It may change any fault's weight. */
	void (*after_all)(const struct stack *stack, const struct target *machine,
			  struct fault like, fault_list *faults);

	/* Each of these three may be NULL. */
	enum stage (*stage_of)(const struct fault *fault);
	void (*gather)(struct cause *cause, struct arena *arena); /* what only its words need */
	bool (*is_ended)(const struct cause *cause,
			 const struct faults *after); /* by default, once none like it is left */

	/* Adds its sentences, and sets the error that the user sees. It judges nothing. */
	void (*say)(const struct explainer *explainer);
	void (*propose)(const struct proposer *proposer); /* may be NULL */
};

struct family {
	const struct fault_kind *kinds;
	size_t count;
};

#define FAMILY(name, kinds) const struct family name = { kinds, COUNT_OF(kinds) }
extern const struct family machine_family, oci_family, file_family, link_family, code_family,
	compiler_family, build_family, companion_family, run_family;

/* All kinds in their order, and then NULL. */
const struct fault_kind *const *all_kinds(void);
#define each_kind(kind, finder)                                                              \
	for (const struct fault_kind *const *at_ = all_kinds(), *kind; (kind = *at_); at_++) \
		if (kind->finder)

#define EVIDENCE(type, fault)                                                                    \
	({                                                                                       \
		_Static_assert(sizeof(type) <= sizeof((fault)->evidence), "evidence too large"); \
		(type *)(fault)->evidence;                                                       \
	})

/* It copies the fix's edits. */
void propose(const struct proposer *proposer, struct fix fix);
/* The nearest newer driver that ends the cause, or with @may_go_back and none of those, an older
 * one. */
void propose_driver(const struct proposer *proposer, bool may_go_back);
void propose_reinstalling(const struct proposer *proposer, const struct package *package);
/* Sets the toolkits that build for the GPU and run on the driver. False if there is none. */
bool toolkits_for(const struct target *target, struct fix *fix);

/* "CUDA 12's cuBLAS", "cuDNN 9", or else the file's name. */
struct label words_library(const char *need);

/* The faults of a stack on a machine whose driver starts so, before any `in_answer` has seen them.
 */
void faults_with_start(const struct stack *stack, const struct target *machine,
		       struct driver_start start, struct faults *ret);
/* Sets what a fault of the links weighs, where it is this file that meets it. */
void weigh_through(const struct stack_file *file, struct fault *fault);
/* Once all those are found, each is weighed against the others of its package and environment. */
void weigh_links_together(struct stack *stack);
/* Whether its package, which is not one of NVIDIA's libraries or compilers, can use the GPU through
 * it. */
bool file_can_use_gpu(const struct stack_file *file);

/* Whoever installed a package cannot rebuild it, and nobody outside NVIDIA can rebuild NVIDIA's
 * libraries. */
static inline bool is_builders(const struct stack_file *file)
{
	const struct package *owner = file->file->owner;
	bool is_asked_by_builder = file->stack && file->stack->options->for_builder;

	return !file->library &&
	       (!owner || owner->source_folder || (is_asked_by_builder && !owner->is_installed));
}
