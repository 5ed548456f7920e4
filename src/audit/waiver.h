/* Findings that the user has accepted: by --ignore patterns, or in a baseline. */
#pragma once

#include "audit/finding.h"
#include "base/index.h"

#define WAIVED_BY_BASELINE "baseline"

struct ignore {
	const char *text; /* as given */
	const char *glob;
	int rule; /* -1 for all */
	bool used;
};

/* A finding as a baseline keeps it: without offsets, versions or tags, so that it survives a
 * rebuild. */
struct accepted {
	const char *rule, *file, *source, *subject;
	size_t container_count;
	bool used;
	size_t next; /* the number, plus one, of another with the same rule, file and source */
};

struct waivers {
	VEC(struct ignore) ignores;
	VEC(struct accepted) baseline;
	struct index keys;
	VEC(size_t) first_of_key;
	struct arena arena;
};

/* "GLOB[:RULE]" */
MUST_CHECK struct error *waivers_add_ignore(struct waivers *waivers, const char *text);
/* Copies the strings. */
void waivers_add_accepted(struct waivers *waivers, struct accepted accepted);
/* Marks every waiver that covers the finding as used, and names one; NULL if none does. */
const char *waivers_match(struct waivers *waivers, const struct finding *finding);
void waivers_deinit(struct waivers *waivers);

/* What could not be read, decided or found does not go into a baseline, nor does a size, and notes
 * need not. */
bool finding_suits_baseline(const struct finding *finding);
