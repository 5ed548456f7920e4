#include "predict/assessment.h"

const char *const agreement_names[AGREEMENT_COUNT] = { "not-tried",   "agrees",	 "disagrees",
						       "cannot-tell", "settled", "no-answer" };

/* The length of a token like cu12, cuda118, cuda12.4 or sm_90a at @text, or 0. */
static size_t variant_token_size(const char *text)
{
	const char *at = text;

	if (!skip_prefix(&at, "cuda") && !skip_prefix(&at, "cu") && !skip_prefix(&at, "sm"))
		return 0;
	at += *at == '_' || *at == '-';
	if (!is_digit(at[0]) || !is_digit(at[1]))
		return 0;
	while (is_digit(*at) || (*at == '.' && is_digit(at[1])))
		at++;
	at += (*at == 'a' || *at == 'f' || *at == 'x') && !is_letter(at[1]);
	return is_letter(*at) ? 0 : (size_t)(at - text);
}

char *variant_key_of(const char *path)
{
	const char *name = base_name(path);
	struct text key = { 0 };
	bool found = false;

	text_add(&key, path, (size_t)(name - path));
	for (const char *at = name; *at;) {
		size_t size = at == name || !is_letter(at[-1]) ? variant_token_size(at) : 0;

		text_add(&key, size ? "*" : at, 1);
		at += MAX(size, 1);
		found |= size > 0;
	}
	if (!found)
		text_deinit(&key);
	return key.data;
}

bool file_is_stray_image(const struct file *file)
{
	return file_is_loose_image(file) && file->reach != REACH_NAMED;
}

static void find_toolkits(struct assessment *assessment)
{
	vec_each(shape, &assessment->judge.shapes) {
		if (shape->example->origin == ORIGIN_EMBEDDED && !shape->counts)
			continue;
		each_image(image, shape->example) {
			if (image->toolkit && (!assessment->oldest_toolkit ||
					       image->toolkit < assessment->oldest_toolkit))
				assessment->oldest_toolkit = image->toolkit;
			assessment->newest_toolkit =
				MAX(assessment->newest_toolkit, image->toolkit);
		}
	}
}

struct judgement judgement_of(const struct judge *judge, const struct target *target,
			      struct arena *arena)
{
	struct judgement judgement = { .target = target,
				       .loads = arena_zeroed(arena, judge->shapes.count,
							     sizeof(struct load)) };

	judgement.verdict = judge_target(judge, target, judgement.loads);
	judgement.mending_driver = judge_mending_driver(judge, target, &judgement.verdict);
	return judgement;
}

void assessment_init(struct assessment *assessment, struct file *file, const target_list *targets)
{
	*assessment = (struct assessment){ .file = file, .target_count = targets->count };
	judge_init(&assessment->judge, file);
	assessment->coverage = coverage_of(&assessment->judge);
	assessment->judgements =
		arena_zeroed(&assessment->arena, targets->count, sizeof(struct judgement));
	for (size_t i = 0; i < targets->count; i++)
		assessment->judgements[i] =
			judgement_of(&assessment->judge, &targets->at[i], &assessment->arena);
	vec_each(shape, &assessment->judge.shapes)
		assessment->has_kernels |= shape->counts;
	assessment->has_kernels |= file->device_link_missing;
	find_toolkits(assessment);
	if (assessment->has_kernels && !file_is_loose_image(file) &&
	    (file->reach == REACH_DIRECTORY || file->reach == REACH_PACKAGE))
		assessment->variant_key = variant_key_of(file->path);
}

void assessment_deinit(struct assessment *assessment)
{
	judge_deinit(&assessment->judge);
	free(assessment->variant_key);
	arena_deinit(&assessment->arena);
}

bool trial_is_meaningful(const struct container *container)
{
	bool loadable = false;

	each_image(image, container) {
		/* A malformed size can crash or hang the driver. */
		if (image->damaged)
			return false;
		loadable |= image->kind != IMAGE_LTO;
	}
	return loadable && !container->damaged && container->origin != ORIGIN_LINK_STUB &&
	       container->origin != ORIGIN_RELOCATABLE;
}

static bool is_missing_image(unsigned status)
{
	return status == CUDA_NO_KERNEL_IMAGE || status == CUDA_SYMBOL_NOT_FOUND ||
	       status == CUDA_INVALID_DEVICE_FUNCTION;
}

enum agreement judgement_agreement(const struct file *file, const struct judgement *judgement,
				   const struct container *container)
{
	if (!judgement->trials)
		return AGREEMENT_NOT_TRIED;

	const struct trial *trial = &judgement->trials[container - file->containers.at];
	struct load predicted =
		load_container(container, judgement->target, file->format == FORMAT_PE);

	/* A device link of PTX alone is empty, so there is nothing to hand to the driver. */
	if (container->origin == ORIGIN_REGISTERED && container->device_link &&
	    !container->image_count)
		return AGREEMENT_CANNOT_TELL;
	if (trial->state != TRIAL_ANSWERED)
		return trial->state == TRIAL_NOT_TRIED ? AGREEMENT_NOT_TRIED : AGREEMENT_NO_ANSWER;
	/* Such as running out of memory, which says nothing about the container. */
	if (trial->status && !cuda_status_name(trial->status))
		return AGREEMENT_NO_ANSWER;
	if (predicted.outcome == OUTCOME_UNKNOWN)
		return AGREEMENT_SETTLED;
	if (is_missing_image(predicted.status) && is_missing_image(trial->status))
		return container->device_link ? AGREEMENT_CANNOT_TELL : AGREEMENT_AGREES;
	if (predicted.status == trial->status)
		return AGREEMENT_AGREES;
	/* A program may link an embedded fragment before it loads it; alone, that lacks symbols. */
	if (container->origin == ORIGIN_EMBEDDED && load_succeeds(predicted) &&
	    (trial->status == CUDA_INVALID_PTX || trial->status == CUDA_SYMBOL_NOT_FOUND))
		return AGREEMENT_CANNOT_TELL;
	return AGREEMENT_DISAGREES;
}
