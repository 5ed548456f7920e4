/* What the driver answered, beside what was predicted. */
#include "report/file.h"

#define MAX_SHOWN 5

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
	return trial->status ?
		       label_printf("the driver gave %s", words_status(trial->status, 0).text) :
		       label_printf("the driver loaded it");
}

static void print_trial(struct page *page, const struct container *container, struct load predicted,
			const struct trial *trial, enum agreement agreement)
{
	AUTO(free) char *log = memory_string(trial->log ? trial->log : "");
	size_t shown = 0;

	page_detail(page, "%s: predicted %s; %s", words_container(container).text,
		    predicted_words(predicted).text, answer_words(trial).text);
	if (agreement == AGREEMENT_CANNOT_TELL)
		page_detail(
			page, "  A trial load cannot tell here: %s.",
			container->device_link ?
				"it lacks the -rdc inputs that the program falls back on (rule 11)" :
				"the program may link this before loading it");
	for (char *rest = log, *line;
	     (line = strsep(&rest, "\n")) && (page->verbose || shown++ < 3);)
		if (*line)
			page_detail(page, "  JIT log: %s", line);
}

static void report_target(struct page *page, const struct assessment *assessment,
			  const struct judgement *judgement)
{
	static const char *const words[AGREEMENT_COUNT] = { NULL,
							    "as predicted",
							    "NOT as predicted",
							    "where a trial cannot tell",
							    "that fatscan could not predict",
							    "with no answer" };
	/* The most alarming first. */
	static const enum agreement order[] = { AGREEMENT_DISAGREES, AGREEMENT_NO_ANSWER,
						AGREEMENT_SETTLED, AGREEMENT_CANNOT_TELL,
						AGREEMENT_AGREES };
	const struct file *file = assessment->file;
	SCOPED(text_deinit) struct text line = { 0 };
	size_t counts[AGREEMENT_COUNT] = { 0 }, shown = 0;

	vec_each(container, &file->containers)
		counts[judgement_agreement(file, judgement, container)]++;
	for (size_t i = 0; i < COUNT_OF(order); i++)
		if (counts[order[i]])
			text_join(&line, ", ", "%s %s",
				  line.size ? words_count(counts[order[i]]).text :
					      words_counted(counts[order[i]], "container").text,
				  words[order[i]]);
	if (!line.size)
		return;

	bool differs = counts[AGREEMENT_DISAGREES], silent = counts[AGREEMENT_NO_ANSWER];
	page_tagged(page,
		    differs ? TONE_BAD :
		    silent  ? TONE_WARN :
			      TONE_GOOD,
		    differs ? "DIFFERS" : "TRIED", "%s on %s: %s%s", base_name(file->path),
		    judgement->target->gpu,
		    differs ? "the driver disagrees with the prediction: " : "", line.data);
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		vec_each(container, &file->containers) {
			const struct trial *trial =
				&judgement->trials[container - file->containers.at];
			bool is_dull = order[i] == AGREEMENT_AGREES && !trial->log &&
				       counts[AGREEMENT_AGREES] > 1;

			if (judgement_agreement(file, judgement, container) == order[i] &&
			    (page->verbose || (!is_dull && shown++ < MAX_SHOWN)))
				print_trial(page, container,
					    load_container(container, judgement->target,
							   file->format == FORMAT_PE),
					    trial, order[i]);
		}
	}
	if (differs)
		page_detail(
			page,
			"The driver is right. Please report this, with the output of the same command and --json.");
}

void report_trials(struct page *page, const struct assessment *assessment)
{
	for (size_t i = 0; i < assessment->target_count; i++)
		if (assessment->judgements[i].trials)
			report_target(page, assessment, &assessment->judgements[i]);
}
