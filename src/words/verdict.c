/* One file's verdict in words, as -v, check and the page of HTML give it. */
#include "words/explanation.h"

static const char *const miss_words[MISS_COUNT] = {
	[MISS_NONE] = "fits, but another input of the device link does not",
	[MISS_NEVER_LOADED] = "never loaded by the driver",
	[MISS_JIT_FORCED] = "set aside by CUDA_FORCE_PTX_JIT",
	[MISS_NEWER_GPU] = "for newer GPUs",
	[MISS_ONE_GPU] = "only for that very GPU",
	[MISS_ONE_FAMILY] = "only for its own family",
	[MISS_JETSON] = "not shared between Jetsons and other GPUs",
	[MISS_OLDER_GENERATION] = "SASS for older generations",
};

/* For one container, and for several. */
static const char *const gap_words[GAP_COUNT][2] = {
	[GAP_SKIPS] = { "has code for older and newer GPUs, but not this one",
			"have code for older and newer GPUs, but not this one" },
	[GAP_NEEDS_DRIVER] = { "needs a newer driver or other settings",
			       "need a newer driver or other settings" },
	[GAP_STOPS_EARLIER] = { "is for older GPUs", "are for older GPUs" },
	[GAP_STARTS_LATER] = { "needs a newer GPU", "need a newer GPU" },
	[GAP_SPECIALISED] = { "is specialised for other GPUs", "are specialised for other GPUs" },
};

/* "sm_75 sm_80: SASS for older generations" */
static void list_misses(struct explanation *explanation, const struct file_account *account,
			const struct container *container)
{
	for (enum miss miss = 0; miss < MISS_COUNT; miss++) {
		SCOPED(vec_deinit) VEC(struct image) alike = { 0 };

		each_image(image, container)
			if (account_of(account, container)->misses[image - container->images] ==
			    miss)
				*vec_push(&alike) = *image;
		if (alike.count)
			*vec_push(&explanation->images) = arena_printf(
				&explanation->arena, "%s: %s",
				words_images(&(struct container){ .images = alike.at,
								  .image_count = alike.count })
					.text,
				miss_words[miss]);
	}
}

static void add_gaps(struct text *text, const struct verdict *verdict)
{
	SCOPED(text_deinit) struct text kinds = { 0 };

	for (enum gap gap = 0; gap < GAP_COUNT; gap++)
		if (verdict->gaps[gap])
			text_join(&kinds, "; ", "%s %s", words_count(verdict->gaps[gap]).text,
				  gap_words[gap][verdict->gaps[gap] > 1]);
	text_printf(text, "Of those, %s.", text_string(&kinds));
}

static const char *headline_of_success(const struct file_account *account, struct arena *arena)
{
	const struct verdict *verdict = &account->answer.verdict;
	const struct image *image = load_image_of(verdict->cause, verdict->culprit);
	const size_t *outcomes = verdict->outcomes;
	size_t count = verdict_counted(verdict);

	if (verdict->kind == VERDICT_NONE || !image)
		return account->file->file->containers.count ? "no kernels to load" :
							       "no device code";
	if (account->file->profile.by_embedded && count > 1)
		return arena_printf(
			arena,
			"of %s that the program picks from, %s load from SASS, %s by JIT, and %s cannot load",
			words_counted(count, "embedded container").text,
			words_count(outcomes[OUTCOME_NATIVE]).text,
			words_count(outcomes[OUTCOME_JIT]).text,
			words_count(count - verdict_loaded(verdict)).text);
	if (verdict->kind == VERDICT_NATIVE && count > 1)
		return arena_printf(arena, "each of %s has SASS for it",
				    words_counted(count, "container").text);
	if (verdict->kind == VERDICT_NATIVE)
		return arena_string(arena, image_label(image).text);
	if (count > 1)
		return arena_printf(arena, "the driver compiles %s of %s first, from %s",
				    words_count(outcomes[OUTCOME_JIT]).text,
				    words_counted(count, "container").text,
				    image_label(image).text);
	if (verdict->cause.input)
		return arena_printf(arena, "the driver links its -rdc inputs first, from %s",
				    image_label(image).text);
	return arena_printf(arena, "the driver compiles %s first", image_label(image).text);
}

static const char *headline_of_trouble(const struct file_account *account, struct arena *arena)
{
	const struct verdict *verdict = &account->answer.verdict;

	if (verdict->kind == VERDICT_UNKNOWN)
		return "fatscan cannot tell";
	if (verdict->kind == VERDICT_PARTIAL)
		return arena_printf(arena, "%s of %s would fail if used",
				    words_count(verdict->outcomes[OUTCOME_FAILS]).text,
				    words_counted(verdict_counted(verdict), "container").text);
	if (!verdict->cause.status)
		return "undefined symbol";
	return arena_string(
		arena,
		words_status(verdict->cause.status, account->file->file->runtime.version).text);
}

static struct phrase subject_of(const struct verdict *verdict)
{
	const struct container *container = load_container_of(verdict->cause, verdict->culprit);

	if (!container || (verdict_counted(verdict) <= 1 && !verdict->cause.input))
		return phrase_printf("The file");
	if (verdict->cause.input)
		return phrase_printf("The device link of %s", words_container(container).text);
	if (container_source(container))
		return phrase_printf("The code of %s", words_container(container).text);
	return phrase_printf(container->section || container->member ? "The container in %s" :
								       "The %s",
			     words_container(container).text);
}

void explain_verdict(struct explanation *ret, const struct naming *naming,
		     const struct file_account *account)
{
	const struct verdict *verdict = &account->answer.verdict;
	struct phrase subject = subject_of(verdict);
	const struct failure failure = { account, verdict->cause, verdict->culprit, subject.text };
	SCOPED(text_deinit) struct text sentences = { 0 };

	*ret = (struct explanation){ "" };
	explanation_set_assumption(ret, verdict->cause.assumption);
	if (verdict->kind < VERDICT_PARTIAL || verdict->kind == VERDICT_NONE) {
		ret->headline = headline_of_success(account, &ret->arena);
		return;
	}
	ret->headline = headline_of_trouble(account, &ret->arena);
	if (verdict->kind == VERDICT_PARTIAL)
		add_gaps(&sentences, verdict);
	add_why_it_fails(&sentences, &failure);
	if (verdict->kind == VERDICT_FAILS)
		add_how_far_it_spreads(&sentences, &failure, verdict->scope);
	if (verdict->cause.reason == REASON_NO_IMAGE && verdict->culprit)
		list_misses(ret, account, load_container_of(verdict->cause, verdict->culprit));
	ret->sentences = arena_string(&ret->arena, text_string(&sentences));
	explanation_set_error(ret, &failure);
	/* The headline of a failure has the error's name already. */
	if (verdict->kind == VERDICT_FAILS)
		ret->error_name = NULL;
	explanation_set_fixes(ret, naming, &account->fixes, account->file, account->target);
}
