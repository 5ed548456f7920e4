/*
 * The one way in which every kind of machine description is searched for GPUs and drivers. A line
 * gives its mentions in their order; machine_text.c works out which belong together.
 */
#pragma once

#include "cuda/gpu.h"
#include "cuda/release.h"

/* Whose output a mention looks like. */
enum text_form {
	TEXT_SMI,
	TEXT_CSV,
	TEXT_CUPY,
	TEXT_COLLECT_ENV,
	TEXT_DEVICE_QUERY,
	TEXT_CONDA,
	TEXT_SLURM,
	TEXT_TARGET, /* GPU@DRIVER */
	TEXT_WORDS,
	TEXT_FORM_COUNT
};

enum mention_kind {
	MENTION_START, /* of one machine's nvidia-smi output */
	MENTION_GPU,
	MENTION_CAPABILITY,
	MENTION_DRIVER, /* by its number */
	MENTION_CUDA, /* the user-mode driver's CUDA version */
	MENTION_SMI_CUDA, /* that too, but only where nvidia-smi prints it */
	MENTION_NOTHING, /* a label that only ends the value before it */
};

struct mention {
	enum mention_kind kind;
	enum text_form form;
	struct label name; /* of a GPU, as it was written */
	const struct gpu *gpu; /* NULL if that name is unknown, ambiguous or cut too short */
	unsigned count;
	bool in_passing; /* a sentence names the GPU, and no label, table or list */
	unsigned sm;
	struct driver driver;
};

struct mentions {
	VEC(struct mention) all;
	const struct label_facts *awaited; /* a label whose value is on the next line */
	bool driver_is_unknown; /* of GPU@DRIVER */
	bool driver_is_ambiguous; /* two bare numbers of the line could each be the driver's */
};

/* Replaces `all` with the mentions of @line. */
void mentions_read_line(struct mentions *mentions, const char *line);
/* Adds the mention, if any, in a text that is known to hold that kind: the cell under a heading. */
bool mentions_read_value(struct mentions *mentions, enum mention_kind kind, enum text_form form,
			 const char *value);
