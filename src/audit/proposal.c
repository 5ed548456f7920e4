#include "audit/proposal.h"

#include "audit/contents.h"
#include "audit/path_key.h"
#include "audit/rules.h"
#include "audit/toolkit.h"
#include "base/path.h"
#include "faults/judge.h"

/* Fewer names than this are clearer written out than as a pattern. */
#define NAMES_PER_PATTERN 3

/* Containers that settings cannot tell apart: those of one source file's name, in files of one key.
 */
struct unit {
	const char *source; /* NULL for those that do not name theirs */
	arch_entries archs; /* that all of them serve */
	const char *spelled;
	bool is_started;
};

struct surveyed_file {
	const char *glob;
	struct index sources;
	VEC(struct unit) units;
	const struct unit *usual; /* whose list is the file's own */
};

struct survey {
	struct index globs;
	VEC(struct surveyed_file) files;
	struct proposal *proposal;
};

static void keep_served(arch_entries *archs, struct arch_loads *loads, size_t shape,
			const arch_entries *own)
{
	size_t kept = 0;

	vec_each(entry, archs) {
		const struct arch_entry *same = arch_entries_find(own, entry->arch);

		entry->sass = entry->sass &&
			      ((same && same->sass) ||
			       arch_loads_outcome(loads, shape, entry->arch) == OUTCOME_NATIVE);
		entry->ptx = entry->ptx && same && same->ptx;
		entry->lto = false;
		if (entry->sass || entry->ptx)
			archs->at[kept++] = *entry;
	}
	archs->count = kept;
}

static struct unit *unit_for(struct surveyed_file *surveyed, const char *source)
{
	const char *name = source ? base_name(source) : NULL;
	struct unit *unit = index_text_item(&surveyed->sources, &surveyed->units, name ? name : "");

	unit->source = name;
	return unit;
}

static void survey_file(struct survey *survey, const struct stack_file *file)
{
	const struct profile *profile = &file->profile;
	const char *in_package = strrchr(file->file->path, '!');
	AUTO(free) char *glob =
		path_key_as_glob(in_package ? in_package + 1 : file_inner_path(file->file));
	SCOPED(arch_loads_deinit) struct arch_loads loads = { profile };
	struct surveyed_file *surveyed = NULL;

	vec_each(container, &file->file->containers) {
		SCOPED(vec_deinit) arch_entries own = { 0 };

		if (!container_counts(profile, container))
			continue;
		if (!surveyed) {
			surveyed = index_text_item(&survey->globs, &survey->files, glob);
			surveyed->glob = arena_string(&survey->proposal->arena, glob);
		}

		struct unit *unit = unit_for(
			surveyed, profile->by_embedded ? NULL : container_source(container));
		contents_of_shape(profile, shape_number(profile, container), &own);
		/* Of embedded containers, the union is judged. */
		vec_each(entry, &own)
			if (!unit->is_started || profile->by_embedded)
				arch_entries_add(&unit->archs, *entry);
		if (!profile->by_embedded)
			keep_served(&unit->archs, &loads, shape_number(profile, container), &own);
		unit->is_started = true;
	}
}

/* Counts lists by their spelling, and keeps the commonest that is not empty. */
struct vote {
	struct index lists;
	VEC(size_t) counts;
	const struct unit *winner;
	size_t most;
};

static void vote_for(struct vote *vote, const struct unit *unit, size_t weight)
{
	size_t *count = index_text_item(&vote->lists, &vote->counts, unit->spelled);

	*count += unit->archs.count ? weight : 0;
	if (!vote->winner || *count > vote->most) {
		vote->most = *count;
		vote->winner = unit;
	}
}

static void vote_deinit(struct vote *vote)
{
	index_deinit(&vote->lists);
	vec_deinit(&vote->counts);
}

/* Containers without a source's name can be reached only through their file. */
static void choose_usual(struct surveyed_file *surveyed, struct arena *arena)
{
	SCOPED(vote_deinit) struct vote vote = { 0 };

	vec_each(unit, &surveyed->units) {
		SCOPED(text_deinit) struct text spelled = { 0 };

		arch_entries_spell(&unit->archs, DIALECT_CMAKE, &spelled);
		unit->spelled = arena_string(arena, text_string(&spelled));
		vote_for(&vote, unit, 1);
		if (!unit->source)
			surveyed->usual = unit;
	}
	if (!surveyed->usual)
		surveyed->usual = vote.winner;
	assert(surveyed->usual);
}

/* For each start of a name, up to a '_': how many sources have it, and the list that they all
 * share. */
struct prefixes {
	struct index texts;
	VEC(struct prefix {
		size_t count;
		const char *spelled; /* NULL if they differ */
		bool is_written;
	}) all;
};

static size_t next_prefix_size(const char *name, size_t after)
{
	const char *mark = strchr(name + after, '_');

	return mark ? (size_t)(mark + 1 - name) : 0;
}

static void count_prefixes(const struct surveyed_file *surveyed, struct prefixes *prefixes)
{
	vec_each(unit, &surveyed->units) {
		for (size_t size = 0;
		     unit->source && (size = next_prefix_size(unit->source, size));) {
			struct prefix *prefix =
				index_item(&prefixes->texts, &prefixes->all, unit->source, size);

			prefix->spelled =
				!prefix->count++ || same_text(prefix->spelled, unit->spelled) ?
					unit->spelled :
					NULL;
		}
	}
}

static const char *as_glob(const char *name, size_t size, const char *ending, struct arena *arena)
{
	SCOPED(text_deinit) struct text glob = { 0 };

	for (size_t i = 0; i < size; i++)
		text_printf(&glob, "%s%c", strchr(GLOB_LETTERS, name[i]) ? "\\" : "", name[i]);
	return arena_printf(arena, "%s%s", text_string(&glob), ending);
}

/* The name, or the shortest pattern that takes only sources with the same list; NULL if that is
 * written already. */
static const char *pattern_for(const struct unit *unit, struct prefixes *prefixes,
			       struct arena *arena)
{
	for (size_t size = 0; (size = next_prefix_size(unit->source, size));) {
		struct prefix *prefix =
			index_item(&prefixes->texts, &prefixes->all, unit->source, size);

		if (!prefix->spelled || prefix->count < NAMES_PER_PATTERN)
			continue;
		if (prefix->is_written)
			return NULL;
		prefix->is_written = true;
		return as_glob(unit->source, size, "*", arena);
	}
	return as_glob(unit->source, strlen(unit->source), "", arena);
}

static struct proposed_override *
add_override(struct survey *survey, const struct surveyed_file *surveyed, const struct unit *unit)
{
	struct proposed_override *override = vec_push(&survey->proposal->overrides);

	override->path = survey->files.count > 1 ? surveyed->glob : NULL;
	vec_each(entry, &unit->archs)
		*vec_push(&override->archs) = *entry;
	return override;
}

static void propose_for_sources(struct survey *survey, const struct surveyed_file *surveyed)
{
	SCOPED(index_deinit) struct index lists = { 0 };
	struct proposal *proposal = survey->proposal;
	struct prefixes prefixes = { 0 };
	size_t first = proposal->overrides.count, number;

	count_prefixes(surveyed, &prefixes);
	vec_each(unit, &surveyed->units) {
		if (same_text(unit->spelled, surveyed->usual->spelled))
			continue;
		if (index_add_text(&lists, unit->spelled, &number))
			add_override(survey, surveyed, unit);

		const char *pattern = pattern_for(unit, &prefixes, &proposal->arena);
		if (pattern)
			*vec_push(&proposal->overrides.at[first + number].sources) = pattern;
	}
	for (size_t i = first; i < proposal->overrides.count; i++)
		vec_sort(&proposal->overrides.at[i].sources, names_compare);
	index_deinit(&prefixes.texts);
	vec_deinit(&prefixes.all);
}

static bool passes_on(const struct stacks *stacks, unsigned cuda)
{
	struct driver driver = driver_from_cuda(cuda);
	struct target example;

	vec_each(file, &stacks->files) {
		uint64_t failing = file->set && !file_is_stray_image(file->file) ?
					   gpus_failing_on(file, &driver, &example) :
					   0;

		each_gpu(row, failing) {
			struct target target = target_for_gpu(gpu_sm(row));

			target.driver = driver;
			if (!variant_stands_in(set_best_on(file->set, &target), file, &target))
				return false;
		}
	}
	return true;
}

/* min-driver says nothing of JIT, of a GPU that came after that driver, or of one that only a
 * variant for a newer driver keeps. */
static void propose_targets(struct proposal *proposal, const struct stacks *stacks)
{
	const struct totals totals = stacks->totals;
	struct coverage listed = arch_entries_coverage(&proposal->archs, 0);
	unsigned floors[ARCH_LATER + 1] = { 0 };
	uint64_t unheld = 0;

	vec_each(set, &totals.sets) {
		struct coverage own = set_coverage(*set);

		each_gpu(row, coverage_served(&own)) {
			floors[row] = MAX(floors[row], own.floor_of[row]);
			if ((*set)->files.count > 1 || own.floor_of[row] > proposal->min_driver ||
			    (own.jit | own.partial) & ARCH_BIT(row))
				unheld |= ARCH_BIT(row);
		}
	}
	each_gpu(row, unheld & coverage_served(&listed) & gpus_discrete() & ~ARCH_BIT(ARCH_LATER))
		if (floors[row])
			*vec_push(&proposal->targets) = arena_printf(
				&proposal->arena, "%s@cuda%s", cc_label(gpu_sm(row)).text,
				version_label(floors[row]).text);
}

/* Each variant too, since it may be the only one for some GPU or driver. */
static void propose_required_files(struct proposal *proposal, const struct stacks *stacks)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	vec_each(file, &stacks->files) {
		if (!file->profile.has_kernels || file_is_stray_image(file->file) || file->library)
			continue;

		size_t start = MAX((size_t)(file_inner_path(file->file) - file->file->path),
				   file->file->place.archive_size);
		AUTO(free) char *glob = path_key_as_glob(file->file->path + start);

		if (index_add_text(&seen, glob, NULL))
			*vec_push(&proposal->required_files) = arena_string(&proposal->arena, glob);
	}
	if (proposal->required_files.count == 1)
		proposal->required_files.count = 0;
}

static unsigned oldest_passing_driver(const struct stacks *stacks)
{
	const struct totals totals = stacks->totals;

	unsigned floor = totals_coverage(&totals, NULL).floor;
	for (size_t i = 0; floor && i < release_count; i++)
		if (release_table[i].cuda >= floor && passes_on(stacks, release_table[i].cuda))
			return release_table[i].cuda;
	return 0;
}

static int compare_files(const void *a, const void *b)
{
	const struct surveyed_file *x = a, *y = b;
	/* A pattern also takes the longer paths that end in it, so theirs must come after it. */
	size_t x_size = strlen(x->glob), y_size = strlen(y->glob);

	return x_size != y_size ? COMPARE(x_size, y_size) : strcmp(x->glob, y->glob);
}

static bool is_taken_by_earlier(const struct proposal *proposal,
				const struct surveyed_file *surveyed)
{
	vec_each(override, &proposal->overrides)
		if (override->path && path_matches(override->path, surveyed->glob))
			return true;
	return false;
}

void proposal_init(struct proposal *proposal, const struct stacks *stacks)
{
	struct survey survey = { .proposal = proposal };
	SCOPED(vote_deinit) struct vote vote = { 0 };

	*proposal = (struct proposal){ .min_driver = oldest_passing_driver(stacks) };
	vec_each(file, &stacks->files)
		if (file->profile.has_kernels && !file_is_stray_image(file->file))
			survey_file(&survey, file);
	vec_sort(&survey.files, compare_files);
	vec_each(surveyed, &survey.files) {
		choose_usual(surveyed, &proposal->arena);
		/* New sources will be held to this list, so the one that most files have is the
		 * best guess. */
		vote_for(&vote, surveyed->usual, 1);
	}
	vec_each(surveyed, &survey.files) {
		assert(vote.winner);
		if (!same_text(surveyed->usual->spelled, vote.winner->spelled) ||
		    is_taken_by_earlier(proposal, surveyed))
			add_override(&survey, surveyed, surveyed->usual);
		propose_for_sources(&survey, surveyed);
	}
	for (size_t i = 0; vote.winner && i < vote.winner->archs.count; i++)
		*vec_push(&proposal->archs) = vote.winner->archs.at[i];
	vec_each(surveyed, &survey.files) {
		vec_each(unit, &surveyed->units)
			vec_deinit(&unit->archs);
		vec_deinit(&surveyed->units);
		index_deinit(&surveyed->sources);
	}
	propose_targets(proposal, stacks);
	propose_required_files(proposal, stacks);
	vec_deinit(&survey.files);
	index_deinit(&survey.globs);
}

void proposal_deinit(struct proposal *proposal)
{
	vec_each(override, &proposal->overrides) {
		vec_deinit(&override->sources);
		vec_deinit(&override->archs);
	}
	vec_deinit(&proposal->overrides);
	vec_deinit(&proposal->archs);
	vec_deinit(&proposal->targets);
	vec_deinit(&proposal->required_files);
	arena_deinit(&proposal->arena);
}
