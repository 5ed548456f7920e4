#include "audit/waiver.h"

#include "base/path.h"

struct error *waivers_add_ignore(struct waivers *waivers, const char *text)
{
	char *glob = arena_string(&waivers->arena, text), *colon = strrchr(glob, ':');
	struct ignore ignore = { .text = arena_string(&waivers->arena, text),
				 .glob = glob,
				 .rule = -1 };

	/* A path may have a colon of its own. */
	if (colon && !strpbrk(colon, "/.*")) {
		enum rule rule;

		TRY(rule_from_name(colon + 1, &rule));
		ignore.rule = (int)rule;
		*colon = '\0';
	}
	*vec_push(&waivers->ignores) = ignore;
	return NULL;
}

static char *key_of(const char *rule, const char *file, const char *source)
{
	return memory_printf("%s\n%s\n%s", rule, file, source ? base_name(source) : "");
}

void waivers_add_accepted(struct waivers *waivers, struct accepted accepted)
{
	AUTO(free) char *key = key_of(accepted.rule, accepted.file, accepted.source);
	size_t *first = index_item(&waivers->keys, &waivers->first_of_key, key, strlen(key));

	accepted.rule = arena_string(&waivers->arena, accepted.rule);
	accepted.file = arena_string(&waivers->arena, accepted.file);
	accepted.source = arena_string(&waivers->arena, accepted.source);
	accepted.subject = arena_string(&waivers->arena, accepted.subject);
	accepted.next = *first;
	*vec_push(&waivers->baseline) = accepted;
	*first = waivers->baseline.count;
}

/* Mending part of a finding leaves the rest waived; anything new in it does not. */
static bool covers(const struct accepted *accepted, const struct finding *finding)
{
	AUTO(free) char *known = memory_printf(" %s ", accepted->subject);
	AUTO(free) char *subject = memory_string(finding->subject);

	for (char *rest = subject, *word; (word = strsep(&rest, " "));) {
		AUTO(free) char *spaced = memory_printf(" %s ", word);

		if (!strstr(known, spaced))
			return false;
	}
	return finding->container_count <= accepted->container_count;
}

bool finding_suits_baseline(const struct finding *finding)
{
	return finding->severity != SEVERITY_NOTE &&
	       rule_facts(finding->rule).need < NEEDS_ANY_QUESTION &&
	       finding->rule != RULE_MAX_SIZE &&
	       !(finding->cause && finding->cause->fault->weight == ANSWER_UNKNOWN);
}

const char *waivers_match(struct waivers *waivers, const struct finding *finding)
{
	AUTO(free) char *key =
		key_of(rule_facts(finding->rule).name, finding->key, finding->source);
	const char *waived_by = NULL;
	size_t number;

	if (finding_suits_baseline(finding) &&
	    index_find(&waivers->keys, key, strlen(key), &number)) {
		for (size_t at = waivers->first_of_key.at[number]; at;
		     at = waivers->baseline.at[at - 1].next) {
			if (covers(&waivers->baseline.at[at - 1], finding)) {
				waivers->baseline.at[at - 1].used = true;
				waived_by = WAIVED_BY_BASELINE;
			}
		}
	}
	vec_each(ignore, &waivers->ignores) {
		if ((ignore->rule < 0 || ignore->rule == (int)finding->rule) &&
		    path_matches(ignore->glob, finding->path)) {
			ignore->used = true;
			waived_by = ignore->text;
		}
	}
	return waived_by;
}

void waivers_deinit(struct waivers *waivers)
{
	vec_deinit(&waivers->ignores);
	vec_deinit(&waivers->baseline);
	vec_deinit(&waivers->first_of_key);
	index_deinit(&waivers->keys);
	arena_deinit(&waivers->arena);
}
