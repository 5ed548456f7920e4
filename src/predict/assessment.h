/* Everything that is predicted of one file, on all the targets: what reports are made from. */
#pragma once

#include "model/trial.h"
#include "predict/coverage.h"

struct judgement {
	const struct target *target;
	struct verdict verdict;
	struct load *loads; /* for each shape */
	unsigned mending_driver;
	struct trial *trials; /* for each container; NULL unless the driver was asked */
};

struct assessment {
	struct file *file; /* borrowed */
	struct judge judge;
	struct coverage coverage;
	struct judgement *judgements; /* parallel to the targets */
	size_t target_count;
	bool has_kernels; /* something counts towards its verdicts */
	unsigned oldest_toolkit,
		newest_toolkit; /* of what nvcc linked in; else of what is embedded */
	char *variant_key; /* its path with '*' for the token in which variants differ; NULL if it
			      can have none */
	struct arena arena;
};

void assessment_init(struct assessment *assessment, struct file *file, const target_list *targets);
void assessment_deinit(struct assessment *assessment);

struct judgement judgement_of(const struct judge *judge, const struct target *target,
			      struct arena *arena);

static inline size_t shape_number(const struct judge *judge, const struct container *container)
{
	return judge->shape_of[container - judge->file->containers.at];
}

static inline bool container_counts(const struct judge *judge, const struct container *container)
{
	return judge->shapes.at[shape_number(judge, container)].counts;
}

/* A loose image in a package or directory is for a program to pick from, and sets no exit status.
 */
bool file_is_stray_image(const struct file *file);

/* @path with '*' for each word like cu12 in its last part, or NULL if it has none. The caller frees
 * it. */
char *variant_key_of(const char *path);

enum agreement {
	AGREEMENT_NOT_TRIED,
	AGREEMENT_AGREES,
	AGREEMENT_DISAGREES,
	AGREEMENT_CANNOT_TELL, /* the bytes alone are not what the program loads (rule 11) */
	AGREEMENT_SETTLED, /* the prediction was "unknown" */
	AGREEMENT_NO_ANSWER, /* the driver crashed, hung, or failed for a cause of its own */
	AGREEMENT_COUNT
};

extern const char *const agreement_names[AGREEMENT_COUNT];

/* Whether the driver would ever be handed this container as it stands. */
bool trial_is_meaningful(const struct container *container);
/* A trial passes no gate, so it is compared with what load_container() predicts. */
enum agreement judgement_agreement(const struct file *file, const struct judgement *judgement,
				   const struct container *container);
