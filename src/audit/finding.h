/* What a rule found. It is data that points into the stacks; report/ puts it into words. */
#pragma once

#include "audit/rule.h"
#include "faults/answer.h"
#include "target/arch_list.h"

typedef VEC(const struct container *) container_list;

/*
 * A rule reports one finding for each source file, which is what waivers and baselines go by. Those
 * that state the same fact are then merged.
 */
struct finding {
	enum rule rule;
	enum severity severity;
	const char *path; /* empty if it is about no one file */
	const char *key; /* the path as a baseline has it */
	const struct stack_file *file; /* may be NULL */
	const char *source; /* of a merged finding, the largest */
	const char *subject; /* words, separated by spaces: architectures, a target, a version */
	container_list containers; /* the largest first */
	size_t container_count;
	const char *waived_by; /* the --ignore pattern, the override, or "baseline" */
	/* Of a merged finding: all of them, the largest first. */
	name_list sources, paths;

	/* The evidence; each rule sets what it has. */
	const struct arch_list *list; /* that the containers were held to */
	const struct target *target;
	const struct file_account *account; /* of a merged finding: its file on that target */
	const struct cause *cause;
	const struct answer *answer; /* that has the cause */
	const char *text; /* a claim, a problem, a library, or another file's path */
	uint64_t gpus;
	unsigned found, promised; /* versions, or for a default architecture its number */
	bool of_runtime; /* `found` is the shared runtime's version */
	bool by_ptx; /* `found` is the driver that PTX needs */
	uint64_t size;
};

typedef VEC(struct finding) finding_list;

void finding_list_deinit(finding_list *findings);
/* Adds to @ret one finding for each fact that @parts state. */
void findings_merge(const finding_list *parts, finding_list *ret);
