#include "audit/path_key.h"
#include "audit/rules.h"
#include "fatbin/kernels.h"
#include "predict/verdict.h"
#include "result/complete.h"
#include "stack/variants.h"

static bool has_list(const struct check_options *options)
{
	vec_each(override, &options->overrides)
		if (override->list.text)
			return true;
	return options->archs;
}

bool check_runs_rule(const struct check_options *options, enum rule rule)
{
	enum rule_need need = rule_facts(rule).need;

	if (need < NEEDS_ANY_QUESTION && options->selected.has_any &&
	    !(options->selected.has[rule]))
		return false;
	switch (need) {
	case NEEDS_LIST:
		return has_list(options);
	case NEEDS_EXACT_LIST:
		return has_list(options) && options->exact;
	case NEEDS_NO_LIST:
		return !options->archs || options->selected.has_any;
	case NEEDS_NO_LIST_OR_TARGET:
		return !(options->archs || options->has_targets) || options->selected.has_any;
	case NEEDS_TARGETS:
		return options->has_targets;
	case NEEDS_TARGETS_PER_CONTAINER:
		return options->has_targets && (!options->per_file || options->strict);
	case NEEDS_MIN_DRIVER:
		return options->min_driver;
	case NEEDS_CONSISTENT:
		return options->consistent;
	case NEEDS_MAX_SIZE:
		return options->max_size;
	case NEEDS_REQUIRED_FILES:
		return options->required_files.count;
	case NEEDS_SELECTING:
		return options->selected.has_any;
	case NEEDS_ANY_QUESTION:
		return has_list(options) || options->has_targets || options->min_driver ||
		       !options->selected.has_any;
	default:
		return true;
	}
}

struct marked {
	const struct file *file;
	const bool *marks;
};

static bool is_marked(const struct container *container, const void *context)
{
	const struct marked *marked = context;

	return marked->marks[container - marked->file->containers.at];
}

static void mark_stranded(const struct profile *profile, const struct target *target, bool *marks)
{
	AUTO(free) struct load *loads = memory_zeroed(profile->shapes.count, sizeof(*loads));

	if (verdict_on(profile, target, loads).kind != VERDICT_PARTIAL)
		return;
	vec_each(container, &profile->file->containers)
		marks[container - profile->file->containers.at] |=
			container_counts(profile, container) &&
			loads[shape_number(profile, container)].outcome == OUTCOME_FAILS;
}

void check_read_bytes(const struct check_options *options, const target_list *targets,
		      struct file *file, struct workers *workers)
{
	SCOPED(file_overrides_deinit) struct file_overrides overrides = { 0 };
	SCOPED(profile_deinit) struct profile profile;

	vec_each(override, &options->overrides)
		if (override->kernels.count)
			kernels_load(file, OF_ONE_IMAGE, NULL, NULL, workers);
	file_overrides_init(&overrides, &options->overrides, file);
	profile_init(&profile, file);

	AUTO(free) bool *marks = list_find_gaps(options, &overrides, &profile);
	vec_each(target, targets)
		if (check_runs_rule(options, RULE_LOAD_PARTIAL))
			mark_stranded(&profile, target, marks);
	kernels_load(file, OF_EVERY_IMAGE, is_marked, &(struct marked){ file, marks }, workers);
	if (check_runs_rule(options, RULE_STUB_KERNEL))
		stub_kernels_find(options, &overrides, file, workers);
}

static struct finding finding_new(struct check *check, enum rule rule, const char *path,
				  const char *inner_path)
{
	AUTO(free) char *key = path_key(inner_path);

	return (struct finding){ rule, rule_facts(rule).severity, path,
				 arena_string(&check->arena, key) };
}

struct finding finding_at(struct check *check, enum rule rule, const char *path)
{
	return finding_new(check, rule, path, base_name(path));
}

struct finding finding_of_file(struct check *check, enum rule rule, const struct file *file)
{
	return finding_new(check, rule, file->path, file_inner_path(file));
}

struct finding finding_in(struct check *check, enum rule rule, const struct stack_file *file)
{
	struct finding finding = finding_of_file(check, rule, file->file);

	finding.file = file;
	return finding;
}

static struct finding *add_part(struct check *check, const struct finding *finding,
				const struct override *waiver)
{
	struct finding *part = vec_push(&check->parts);

	*part = *finding;
	part->subject = arena_string(&check->arena, finding->subject ? finding->subject : "");
	part->containers = (container_list){ 0 };
	if (waiver)
		part->waived_by = waiver->label;
	return part;
}

/* A rule of the whole comes to a file after the rules of files have left it. */
static const struct override *waiver_of_place(struct check *check, const struct finding *finding)
{
	SCOPED(file_overrides_deinit) struct file_overrides own = { 0 };
	const struct file place = { .path = finding->path };

	file_overrides_init(&own, &check->options->overrides, &place);

	const struct override *waiver = override_waiving(&own, NULL, finding->rule);
	if (waiver)
		check->override_was_used[waiver - check->options->overrides.at] = true;
	return waiver;
}

void check_report(struct check *check, const struct finding *finding)
{
	SCOPED(index_deinit) struct index waivers = { 0 };
	size_t first = check->parts.count, number;

	if (!finding->containers.count) {
		add_part(check, finding, waiver_of_place(check, finding));
		return;
	}
	/* An override may waive the finding for some of its containers only. */
	vec_each(container, &finding->containers) {
		const struct override *waiver =
			override_waiving(&check->overrides, *container, finding->rule);

		if (index_add(&waivers, &waiver, sizeof(void *), &number))
			add_part(check, finding, waiver);

		struct finding *part = &check->parts.at[first + number];
		*vec_push(&part->containers) = *container;
		part->container_count = part->containers.count;
	}
}

static bool suits_file(const struct check *check, enum rule rule, const struct stack_file *file,
		       bool was_given)
{
	if (!was_given)
		return rule == RULE_LOAD_FAILS || rule == RULE_LOAD_PARTIAL ||
		       rule_facts(rule).need == RUNS_ALWAYS;
	return !rule_facts(rule).is_for_builder || check->options->selected.has_any ||
	       !file_is_someone_elses(file->file);
}

/* A file that was not given is the system's, or a second environment's view of one that was. */
static void check_file(struct check *check, const struct stack_file *file, bool was_given)
{
	if (!stack_file_is_asked(file))
		return;
	file_overrides_init(&check->overrides, &check->options->overrides, file->file);
	vec_each(override, &check->overrides.taking)
		check->override_was_used[*override - check->options->overrides.at] = true;
	for (enum rule rule = 0; rule < RULE_FIRST_FAULT; rule++)
		if (rule_facts(rule).of_file && check_runs_rule(check->options, rule) &&
		    suits_file(check, rule, file, was_given))
			rule_facts(rule).of_file(check, file, rule);
	file_overrides_deinit(&check->overrides);
}

const struct stack_file *check_best_variant(struct check *check, const struct variant_set *set,
					    const struct target *target)
{
	const struct settings *settings = &target->settings;
	AUTO(free) char *key =
		memory_printf("%p %u %u %s %d %d %d %d", (const void *)set, target->sm,
			      target->driver.cuda, target->driver.number, target->cpu,
			      settings->force_jit, settings->disable_jit, settings->loading);
	const struct stack_file **best =
		index_text_item(&check->variant_questions, &check->best_variants, key);

	if (!*best)
		*best = set_best_on(set, target);
	return *best;
}

/* How many variants of each set fall short of each word of each rule. */
struct shortfalls {
	struct index seen; /* the same keys, with a file in place of its set */
	struct index keys;
	VEC(size_t) counts;
};

static size_t *shortfall_count(struct shortfalls *all, const struct finding *part, const char *word)
{
	AUTO(free) char *key =
		memory_printf("%d %p %s", part->rule, (const void *)part->file->set, word);

	return index_text_item(&all->keys, &all->counts, key);
}

/* What is said of a target is said of the variant that stands for the set there. */
static bool has_variants_to_ask(const struct finding *part)
{
	return part->file && part->file->set && part->file->set->files.count > 1 &&
	       rule_facts(part->rule).any_variant_will_do && !part->target;
}

static void note_shortfalls(struct shortfalls *all, const struct finding *part)
{
	AUTO(free) char *words = memory_string(part->subject);

	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		AUTO(free) char *key =
			memory_printf("%d %p %s", part->rule, (const void *)part->file, word);

		*shortfall_count(all, part, word) += index_add_text(&all->seen, key, NULL);
	}
}

/* Whether some code of @file is held to the list of that override, or with NULL to the main one. */
static bool is_held_to(const struct check *check, const struct stack_file *file,
		       const struct override *list)
{
	SCOPED(file_overrides_deinit) struct file_overrides overrides = { 0 };

	file_overrides_init(&overrides, &check->options->overrides, file->file);
	vec_each(container, &file->file->containers)
		if (override_with_list(&overrides, container) == list)
			return true;
	return !list && !file->file->containers.count;
}

/* A variant with a list of its own says nothing of what another list demands. */
static size_t count_comparable_variants(const struct check *check, const struct finding *part)
{
	SCOPED(file_overrides_deinit) struct file_overrides overrides = { 0 };
	size_t count = 0;

	if (!part->containers.count || !check->options->overrides.count)
		return part->file->set->files.count;
	file_overrides_init(&overrides, &check->options->overrides, part->file->file);
	vec_each(variant, &part->file->set->files)
		count += is_held_to(check, *variant,
				    override_with_list(&overrides, part->containers.at[0]));
	return count;
}

static bool every_variant_falls_short(const struct check *check, struct shortfalls *all,
				      const struct finding *part)
{
	AUTO(free) char *words = memory_string(part->subject);
	size_t count = count_comparable_variants(check, part);

	for (char *rest = words, *word; (word = strsep(&rest, " "));)
		if (*shortfall_count(all, part, word) >= count)
			return true;
	return false;
}

/* Loose images beside libraries are for a program to pick from, so no one of them need serve. */
static bool is_of_spare_image(const struct check *check, const struct finding *part)
{
	return part->file && part->file->exclusion == EXCLUSION_LOOSE_IMAGE &&
	       !check->stacks->totals.by_stray_images;
}

static void mind_variants(struct check *check)
{
	struct shortfalls all = { 0 };
	size_t kept = 0;

	vec_each(part, &check->parts)
		if (has_variants_to_ask(part))
			note_shortfalls(&all, part);
	vec_each(part, &check->parts) {
		if (is_of_spare_image(check, part) ||
		    (has_variants_to_ask(part) && !every_variant_falls_short(check, &all, part)))
			vec_deinit(&part->containers);
		else
			check->parts.at[kept++] = *part;
	}
	check->parts.count = kept;
	index_deinit(&all.seen);
	index_deinit(&all.keys);
	vec_deinit(&all.counts);
}

static void apply_waivers(struct check *check, size_t from)
{
	for (size_t i = from; i < check->parts.count; i++) {
		struct finding *part = &check->parts.at[i];
		const char *waived_by = waivers_match(check->waivers, part);

		if (!part->waived_by)
			part->waived_by = waived_by;
		if (!part->waived_by && check->options->writes_baseline &&
		    finding_suits_baseline(part))
			part->waived_by = WAIVED_BY_BASELINE;
	}
}

void check_init(struct check *check, const struct check_options *options, struct waivers *waivers,
		const struct stacks *stacks)
{
	*check = (struct check){ options, waivers, stacks };
	check->override_was_used =
		arena_zeroed(&check->arena, options->overrides.count, sizeof(bool));
	if (options->unread) {
		struct finding finding = finding_at(check, RULE_UNREADABLE, "");

		finding.text = options->unread;
		check_report(check, &finding);
	}
	vec_each(file, &stacks->files)
		check_file(check, file, true);
	vec_each(file, &stacks->other_files)
		check_file(check, *file, false);
	mind_variants(check);
	apply_waivers(check, 0);

	size_t of_files = check->parts.count;
	each_rule(rule)
		if (rule_facts(rule).of_whole && check_runs_rule(options, rule))
			rule_facts(rule).of_whole(check, rule);
	apply_waivers(check, of_files);
	findings_merge(&check->parts, &check->findings);
	vec_each(finding, &check->findings) {
		if (!finding->file || !finding->target)
			continue;

		struct file_account account =
			file_account_on(finding->file, finding->target, &check->arena);
		finding->account = arena_copy(&check->arena, &account, sizeof(account));
	}
}

static bool is_undecided(const struct finding *finding)
{
	return !finding->waived_by &&
	       (rule_facts(finding->rule).need == RUNS_ALWAYS ||
		(finding->cause && finding->cause->fault->weight == ANSWER_UNKNOWN));
}

bool check_fails_on(const struct check *check, const struct finding *finding)
{
	enum severity mildest =
		check->options->fails_on_warning ? SEVERITY_WARNING : SEVERITY_ERROR;

	return !finding->waived_by && finding->severity <= mildest && !check->options->warns_only;
}

bool check_has_failure(const struct check *check)
{
	vec_each(finding, &check->findings)
		if (check_fails_on(check, finding))
			return true;
	return false;
}

bool check_is_undecided(const struct check *check)
{
	vec_each(part, &check->parts)
		if (is_undecided(part))
			return true;
	return false;
}

void check_deinit(struct check *check)
{
	finding_list_deinit(&check->parts);
	finding_list_deinit(&check->findings);
	index_deinit(&check->variant_questions);
	vec_deinit(&check->best_variants);
	arena_deinit(&check->arena);
}
