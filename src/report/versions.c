/* `fatscan versions`: a grid of releases by machines, and the newest set that loads on all. */
#include <string.h>

#include "report/format.h"
#include "store/machine.h"

#define NAMES_SHOWN 4

/* What tells it from other files of its version: "[cuda12]", "cupy-cuda12x" or conda's "cuda129".
 */
static struct label kind_of(const struct versions *versions, const struct release_set *set)
{
	const struct package *lead = set->releases[0];
	const char *cuda = lead->build ? strstr(lead->build, "cuda") : NULL;

	if (!names_are_alike(lead->name, versions->names->at[0]))
		return label_printf(" (%.40s)", lead->name);
	if (set->extras)
		return label_printf(" [%.40s]", set->extras);
	return cuda ? label_printf(" (%.*s)", (int)strspn(cuda, "cuda0123456789"), cuda) :
		      (struct label){ 0 };
}

static bool are_alike(const struct versions *versions, const struct release_set *a,
		      const struct release_set *b)
{
	return same_text(kind_of(versions, a).text, kind_of(versions, b).text) &&
	       a->is_whole == b->is_whole && a->obstacle == b->obstacle &&
	       !memcmp(a->answers, b->answers, versions->targets->count * sizeof(*a->answers));
}

static void add_row(struct table *table, const struct versions *versions,
		    const struct release_set *newest, const struct release_set *oldest)
{
	for (size_t i = 0; i < versions->names->count; i++) {
		const char *last = newest->releases[i] ? newest->releases[i]->version : NULL,
			   *first = oldest->releases[i] ? oldest->releases[i]->version : NULL;

		if (first && last && !same_text(first, last))
			table_cell(table, "%s to %s%s", first, last,
				   i ? "" : kind_of(versions, newest).text);
		else
			table_cell(table, "%s%s", last ? last : "none fits",
				   i ? "" : kind_of(versions, newest).text);
	}
	for (size_t i = 0; i < versions->targets->count; i++)
		table_text(table, newest->is_whole ? answer_names[newest->answers[i]] : NULL)
			->tone = answer_tone(newest->answers[i]);
}

static void print_grid(struct page *page, const struct versions *versions)
{
	SCOPED(table_deinit) struct table table = { 0 };
	SCOPED(index_deinit) struct index kinds = { 0 };
	const struct release_set *newest = NULL, *oldest = NULL;

	vec_each(name, versions->names)
		table_heading(&table, *name);
	vec_each(target, versions->targets)
		table_heading(&table, words_target_briefly(target).text);
	vec_each(set, &versions->sets)
		index_add_text(&kinds, kind_of(versions, set).text, NULL);
	for (size_t i = 0; i < kinds.keys.count * versions->sets.count; i++) {
		const struct release_set *set = &versions->sets.at[i % versions->sets.count];

		if ((!set->is_whole && !set->obstacle && !page->verbose) ||
		    !same_text(kind_of(versions, set).text,
			       kinds.keys.at[i / versions->sets.count].bytes))
			continue;
		if (newest && (page->verbose || !are_alike(versions, newest, set)))
			add_row(&table, versions, TAKE(newest), oldest);
		newest = newest ? newest : set;
		oldest = set;
	}
	if (newest)
		add_row(&table, versions, newest, oldest);
	table_flush(&table, page);
}

static struct phrase words_set(const struct versions *versions, const struct release_set *set)
{
	SCOPED(text_deinit) struct text text = { 0 };

	for (size_t i = 0; i < versions->names->count; i++)
		text_join(&text, i == 1 ? " with " : ", ", "%s",
			  name_of_package(set->releases[i]).text);
	return phrase_printf("%s", text_string(&text));
}

static void print_doubts(struct page *page, const struct versions *versions)
{
	const struct naming naming = { .most_named = NAMES_SHOWN };
	const struct release_set *best = versions->best;
	SCOPED(text_deinit) struct text unread = { 0 };
	SCOPED(text_deinit) struct text needs = { 0 };

	add_names(&unread, &naming, &versions->unread, versions->unread.count, "package");
	add_names(&needs, &naming, &best->needs, best->needs.count, "file");
	if (unread.size)
		page_detail(page, "fatscan has no record of %s; see --fetch and --ignore.",
			    unread.data);
	if (needs.size)
		page_detail(page, "That is, if the machine has %s.%s", needs.data,
			    best->extra.text[0] ?
				    phrase_printf(" If not, ask for %s[%s].",
						  versions->names->at[0], best->extra.text)
					    .text :
				    "");
}

static void print_best(struct page *page, const struct versions *versions)
{
	SCOPED(text_deinit) struct text limited = { 0 };
	struct phrase where = phrase_printf(
		"%s",
		versions->targets->count > 1 ? "all" : words_machine(versions->targets->at).text);

	if (versions->is_certain)
		page_tagged(page, TONE_GOOD, "LOADS", "%s is the newest that loads on %s.",
			    words_set(versions, versions->best).text, where.text);
	else
		page_tagged(page, answer_tone(ANSWER_UNKNOWN), "UNKNOWN",
			    "%s is the newest that may load on %s.",
			    words_set(versions, versions->best).text, where.text);
	print_doubts(page, versions);
	for (size_t i = 0; i < versions->targets->count; i++)
		if (versions->best->answers[i] == ANSWER_LIMITED)
			text_join(&limited, ", ", "%s",
				  words_target_briefly(&versions->targets->at[i]).text);
	if (limited.size)
		page_detail(page, "Some optional part of it cannot be used on %s.", limited.data);
	if (versions->fix.command)
		page_command(page, "Run:", versions->fix.command);
	else if (!versions->fix.is_tried)
		page_detail(page, "It is installed already.");
}

static void print_conflict(struct page *page, const struct versions *versions)
{
	const struct target *first = &versions->targets->at[versions->conflict[0]],
			    *second = &versions->targets->at[versions->conflict[1]];
	const struct release_set *set = versions->with_drivers;
	SCOPED(text_deinit) struct text drivers = { 0 };

	if (versions->has_unread_releases)
		page_tagged(
			page, answer_tone(ANSWER_UNKNOWN), "UNKNOWN",
			"None of these will do, and there are others that fatscan has not read.");
	else if (first == second)
		page_tagged(page, TONE_BAD, "FAILS", "No release loads on %s.",
			    words_machine(first).text);
	else
		page_tagged(page, TONE_BAD, "FAILS", "No release loads on both %s and %s.",
			    words_target_briefly(first).text, words_target_briefly(second).text);
	for (size_t i = 0; set && i < versions->targets->count; i++)
		if (set->drivers[i])
			text_join(&drivers, ", ", "driver %s on %s",
				  words_branch(set->drivers[i]).text,
				  words_target_briefly(&versions->targets->at[i]).text);
	if (set)
		page_labelled(page, "Fix:", "with %s, %s loads on all.", text_string(&drivers),
			      words_set(versions, set).text);
	else if (!versions->has_unread_releases)
		page_detail(page,
			    first == second ?
				    "No driver changes that." :
				    "No driver changes that: they need an installation each.");
}

void text_versions(struct page *page, const struct results *results)
{
	const struct versions *versions = results->versions;
	const struct package *obstacle = NULL;

	page->width = page->width || page->format != OUTPUT_TEXT ? page->width : USUAL_WIDTH;
	print_grid(page, versions);
	page_gap(page);
	(versions->best ? print_best : print_conflict)(page, versions);
	page_gap(page);
	vec_each(set, &versions->sets)
		obstacle = obstacle ? obstacle : set->obstacle;
	if (obstacle)
		page_fact(page, "Note", "\"-\" is a release that %s is not known to go with",
			  name_of_package(obstacle).text);
	page_fact(page, "Catalog", "of %s; it has at least the last patch of each minor release",
		  versions->catalog_date);
}

static json_t *set_json(const struct versions *versions, const struct release_set *set)
{
	if (!set)
		return json_null();

	json_t *object = json_object(), *releases = json_array(), *answers = json_array();

	for (size_t i = 0; i < versions->names->count; i++) {
		json_t *release = json_object();

		store_set_string(release, "name",
				 set->releases[i] && !names_are_alike(set->releases[i]->name,
								      versions->names->at[i]) ?
					 set->releases[i]->name :
					 versions->names->at[i]);
		store_set_unless_empty(
			release, "build",
			store_string(set->releases[i] ? set->releases[i]->build : NULL));
		store_set_string(release, "version",
				 set->releases[i] ? set->releases[i]->version : NULL);
		store_append(releases, release);
	}
	for (size_t i = 0; set->is_whole && i < versions->targets->count; i++) {
		json_t *answer = json_object();

		store_set_string(answer, "answer", answer_names[set->answers[i]]);
		store_set(answer, "fix_driver", store_branch(set->drivers[i]));
		store_append(answers, answer);
	}
	store_set(object, "releases", releases);
	store_set(object, "answers", answers);
	store_set(object, "needs", store_strings(&set->needs));
	return object;
}

void json_versions(struct page *page, const struct results *results)
{
	const struct versions *versions = results->versions;
	json_t *document = store_document(), *sets = json_array(), *conflict = json_array();

	vec_each(set, &versions->sets)
		store_append(sets, set_json(versions, set));
	for (size_t i = 0;
	     !versions->best && i < 1 + (size_t)(versions->conflict[0] != versions->conflict[1]);
	     i++)
		store_append(conflict, json_integer((json_int_t)versions->conflict[i]));
	store_set_string(document, "catalog", versions->catalog_date);
	store_set(document, "targets", store_targets(versions->targets));
	store_set(document, "sets", sets);
	store_set(document, "newest", set_json(versions, versions->best));
	store_set_string(document, "command", versions->fix.command);
	store_set(document, "conflict", conflict);
	store_set(document, "newest_with_drivers", set_json(versions, versions->with_drivers));
	store_print(document, page->out);
}
