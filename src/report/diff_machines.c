/* `fatscan diff` with machines: by package and version, as a comment on a pull request would have
 * it. */
#include "report/format.h"
#include "report/json.h"
#include "store/machine.h"

#define MOST_ROWS 20
#define CAUSES_SHOWN 3

static struct phrase words_change(const struct package_change *change)
{
	if (change->before && change->after)
		return phrase_printf(
			"%s to %s", name_of_package(change->before).text,
			words_head(change->after->version ? change->after->version : "?", 40).text);
	return phrase_printf("%s %s", change->after ? "adding" : "removing",
			     name_of_package(change->after ? change->after : change->before).text);
}

/* The package of the first new cause, if it has changed; else the largest that has. */
static struct phrase words_culprit(const struct machines_diff *diff)
{
	for (size_t i = 0; i < diff->machines.count; i++) {
		const cause_list *causes = &diff->after->answers[i].causes;

		vec_each(change, &diff->packages)
			if (diff->machines.at[i].is_worse && causes->count && change->after &&
			    change->after == causes->at->fault->package)
				return words_change(change);
	}
	return diff->packages.count ? words_change(diff->packages.at) : phrase_printf("The change");
}

static void print_headline(struct page *page, const struct naming *naming,
			   const struct machines_diff *diff)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list worse = { 0 };
	SCOPED(text_deinit) struct text names = { 0 };

	for (size_t i = 0; i < diff->machines.count; i++)
		if (diff->machines.at[i].is_worse)
			*vec_push(&worse) = arena_string(
				&arena, words_target_briefly(&diff->after->targets->at[i]).text);
	add_names(&names, naming, &worse, worse.count, "machine");
	if (worse.count)
		page_tagged(page, TONE_BAD, "WORSE", "%s is worse for %zu of %s: %s.",
			    words_culprit(diff).text, worse.count,
			    words_counted(diff->machines.count, "machine").text, names.data);
	else if (diff->unknown_count)
		page_tagged(page, TONE_WARN, "UNKNOWN",
			    "No machine is known to be worse off, but not everything was read.");
	else
		page_tagged(page, TONE_GOOD, "KEPT", "No machine is worse off.");
}

static void print_machines(struct page *page, const struct machines_diff *diff)
{
	SCOPED(table_deinit) struct table table = { 0 };
	size_t rows = 0;

	table_headings(&table, "machine|before|after|change");
	for (int worse = 1; worse >= 0; worse--) {
		for (size_t i = 0; i < diff->machines.count; i++) {
			const struct machine_change *change = &diff->machines.at[i];
			enum answer_kind before = diff->before->answers[i].kind,
					 after = diff->after->answers[i].kind;

			if (change->is_worse != worse || (rows++ >= MOST_ROWS && !page->verbose))
				continue;
			table_text(&table, words_machine(&diff->after->targets->at[i]).text);
			table_text(&table, answer_names[before])->tone = answer_tone(before);
			table_text(&table, answer_names[after])->tone = answer_tone(after);
			table_text(&table, change->is_worse  ? "worse" :
					   change->is_better ? "better" :
							       NULL);
		}
	}
	page_gap(page);
	table_flush(&table, page);
	if (rows > MOST_ROWS && !page->verbose)
		page_say(page, "  and %zu more; -v shows them all", rows - MOST_ROWS);
}

static void print_causes(struct page *page, const struct naming *naming,
			 const struct machines_diff *diff)
{
	SCOPED(index_deinit) struct index said = { 0 };

	for (size_t i = 0; i < diff->machines.count; i++) {
		const struct answer *answer = &diff->after->answers[i];
		SCOPED(explanation_deinit) struct explanation words = { 0 };

		if (!(diff->machines.at[i].is_worse ||
		      (diff->machines.at[i].is_unknown && !diff->worse_count)) ||
		    !answer->causes.count)
			continue;
		explain_cause(&words, naming, answer, answer->causes.at);
		if (!index_add_text(&said, words.sentences, NULL) ||
		    (said.keys.count > CAUSES_SHOWN && !page->verbose))
			continue;
		page_gap(page);
		page_tagged(page, answer_tone(answer->kind),
			    words_tag(answer_names[answer->kind]).text, "on %s",
			    words_machine(answer->machine).text);
		page_explanation(page, &words, false);
	}
}

void page_machines_diff(struct page *page, const struct machines_diff *diff)
{
	SCOPED(naming_deinit) struct naming naming;
	SCOPED(text_deinit) struct text changes = { 0 };

	page->width = page->width || page->format != OUTPUT_TEXT ? page->width : USUAL_WIDTH;
	naming_init(&naming, diff->after, page->verbose);
	print_headline(page, &naming, diff);
	print_machines(page, diff);
	print_causes(page, &naming, diff);
	vec_each(change, &diff->packages)
		text_join(&changes, "; ", "%s", words_change(change).text);
	page_gap(page);
	if (changes.size)
		page_fact(page, "Changed", "%s", changes.data);
}

void json_add_machines_diff(json_t *document, const struct machines_diff *diff)
{
	json_t *machines = json_array(), *packages = json_array();
	SCOPED(naming_deinit) struct naming naming;

	naming_init(&naming, diff->after, false);
	for (size_t i = 0; i < diff->machines.count; i++) {
		const struct answer *after = &diff->after->answers[i];
		json_t *object = json_object();

		store_set_string(object, "old", answer_names[diff->before->answers[i].kind]);
		store_set_string(object, "new", answer_names[after->kind]);
		store_set_bool(object, "worse", diff->machines.at[i].is_worse);
		store_set(object, "causes", json_causes(&naming, after, &after->causes));
		store_append(machines, object);
	}
	vec_each(change, &diff->packages) {
		json_t *object = json_object();

		store_set_string(object, "name",
				 (change->after ? change->after : change->before)->name);
		store_set_string(object, "old", change->before ? change->before->version : NULL);
		store_set_string(object, "new", change->after ? change->after->version : NULL);
		store_append(packages, object);
	}
	store_set_bool(document, "lost_support", diff->worse_count);
	store_set(document, "targets", store_targets(diff->after->targets));
	store_set(document, "machines", machines);
	store_set(document, "packages", packages);
}
