/* What the driver answered, beside what was predicted. */
#include <stdlib.h>
#include <string.h>

#include "report/file.h"

#define TRIALS_SHOWN 5
#define LOG_LINES_SHOWN 3

/* The most alarming first. */
static const struct {
	enum agreement agreement;
	const char *words;
} agreements[] = {
	{ AGREEMENT_DISAGREES, "NOT as predicted" },
	{ AGREEMENT_NO_ANSWER, "with no answer" },
	{ AGREEMENT_SETTLED, "that fatscan could not predict" },
	{ AGREEMENT_CANNOT_TELL, "where a trial cannot tell" },
	{ AGREEMENT_AGREES, "as predicted" },
};

static struct label predicted_words(struct load load)
{
	return load.outcome == OUTCOME_FAILS ? words_status(load.status, 0) :
					       label_printf("%s", outcome_names[load.outcome]);
}

static struct label answer_words(const struct trial *trial)
{
	if (trial->state == TRIAL_NOT_TRIED)
		return label_printf("there is nothing to hand to the driver");
	if (trial->state != TRIAL_ANSWERED)
		return label_printf("the driver %s",
				    trial->state == TRIAL_HUNG ? "hung" : "crashed");
	if (trial->status)
		return label_printf("the driver gave %s", words_status(trial->status, 0).text);
	return label_printf("the driver loaded it");
}

static void print_trial(struct page *page, const struct container *container,
			const struct trial *trial)
{
	AUTO(free) char *log = memory_string(trial->log ? trial->log : "");
	size_t shown = 0;

	page_detail(page, "%s: predicted %s; %s", words_container(container).text,
		    predicted_words(trial->predicted).text, answer_words(trial).text);
	if (trial->agreement == AGREEMENT_CANNOT_TELL)
		page_detail(
			page, "  A trial load cannot tell here: %s.",
			container->device_link ?
				"it lacks the -rdc inputs that the program falls back on (rule 11)" :
				"the program may link this before loading it");
	for (char *rest = log, *line;
	     (line = strsep(&rest, "\n")) && (page->verbose || shown++ < LOG_LINES_SHOWN);)
		if (*line)
			page_detail(page, "  JIT log: %s", line);
}

static void print_counts(struct page *page, const struct file *file, const struct target *target,
			 const size_t *counts)
{
	SCOPED(text_deinit) struct text line = { 0 };

	for (size_t i = 0; i < COUNT_OF(agreements); i++) {
		size_t count = counts[agreements[i].agreement];

		if (count)
			text_join(&line, ", ", "%s %s",
				  line.size ? words_count(count).text :
					      words_counted(count, "container").text,
				  agreements[i].words);
	}
	if (counts[AGREEMENT_DISAGREES])
		page_tagged(page, TONE_BAD, "DIFFERS",
			    "%s on %s: the driver disagrees with the prediction: %s",
			    base_name(file->path), target->gpu, line.data);
	else if (line.size)
		page_tagged(page, counts[AGREEMENT_NO_ANSWER] ? TONE_WARN : TONE_GOOD, "TRIED",
			    "%s on %s: %s", base_name(file->path), target->gpu, line.data);
}

static void print_target(struct page *page, const struct file *file, const struct target *target,
			 const struct trial *trials)
{
	size_t counts[AGREEMENT_COUNT] = { 0 }, shown = 0, examples = 0, alike = 0;

	for (size_t i = 0; i < file->containers.count; i++) {
		counts[trials[i].agreement]++;
		examples += trials[i].stands_for > 0;
		alike += trials[i].stands_for;
	}
	print_counts(page, file, target, counts);
	if (examples)
		page_detail(page, "%s of them stood for %s; --deep tries each.",
			    words_count(examples).text,
			    words_counted(alike, "like embedded container").text);
	for (size_t kind = 0; kind < COUNT_OF(agreements); kind++) {
		for (size_t i = 0; i < file->containers.count; i++) {
			bool is_dull = trials[i].agreement == AGREEMENT_AGREES && !trials[i].log &&
				       counts[AGREEMENT_AGREES] > 1;

			if (trials[i].agreement == agreements[kind].agreement &&
			    (page->verbose || (!is_dull && shown++ < TRIALS_SHOWN)))
				print_trial(page, &file->containers.at[i], &trials[i]);
		}
	}
	if (counts[AGREEMENT_DISAGREES])
		page_detail(
			page,
			"The driver is right. Please report this, with the output of the same command and --json.");
}

void page_trials(struct page *page, const struct file *file, const target_list *targets)
{
	for (size_t i = 0; i < targets->count; i++)
		if (file_trials(file, i))
			print_target(page, file, &targets->at[i], file_trials(file, i));
}
