#include "audit/check.h"

#include "audit/path_key.h"

/* All loose images that were only come across are alternatives to one another. */
#define STRAY_KEY "(loose images)"

const char *const rule_names[RULE_COUNT] = {
	"arch-missing",	   "ptx-missing",	  "arch-extra",		 "load-fails",
	"load-partial",	   "min-driver",	  "jit-driver",		 "consistent",
	"no-device-code",  "device-link-missing", "ptx-without-kernels", "package-driver",
	"package-toolkit", "package-arch",	  "debug-code",		 "default-arch",
	"no-ptx",	   "unreadable",	  "undecided",
};

const char *const severity_names[SEVERITY_COUNT] = { "error", "warning", "note" };

void check_init(struct check *check, const struct check_options *options, size_t target_count)
{
	*check = (struct check){ .options = *options };
	tally_init(&check->tally, target_count, options->consistent);
}

bool check_runs_rule(const struct check *check, enum rule rule)
{
	const struct check_options *options = &check->options;

	/* What could not be read or decided is never left out. */
	if (rule == RULE_UNREADABLE || rule == RULE_UNDECIDED)
		return true;
	/* Nor may a gate pass because it found nothing to check. */
	if (rule == RULE_NO_DEVICE_CODE)
		return options->archs || options->has_targets || options->min_driver;
	if (options->selected && !(options->selected >> rule & 1))
		return false;
	switch (rule) {
	case RULE_ARCH_MISSING:
	case RULE_PTX_MISSING:
		return options->archs;
	case RULE_ARCH_EXTRA:
		return options->archs && options->exact;
	case RULE_LOAD_FAILS:
		return options->has_targets;
	case RULE_LOAD_PARTIAL:
		return options->has_targets && (!options->per_file || options->strict);
	case RULE_MIN_DRIVER:
		return options->min_driver;
	case RULE_CONSISTENT:
		return options->consistent;
	case RULE_DEFAULT_ARCH:
	case RULE_NO_PTX:
		/* A list states the intent that these two guess at. */
		return !options->archs || options->selected;
	default:
		return true;
	}
}

struct finding check_place_at(struct check *check, const char *path, const char *inner_path)
{
	AUTO(free) char *key = path_key(inner_path);
	const char *copy = arena_string(&check->arena, path), *mark = strchr(copy, '!'),
		   *shown = mark ? mark : copy;

	while (shown > copy && shown[-1] != '/')
		shown--;
	return (struct finding){
		.path = copy,
		.shown_path = shown,
		.key = arena_string(&check->arena, key),
	};
}

struct finding check_place(struct check *check, const struct assessment *assessment)
{
	const struct file *file = assessment->file;
	struct finding place = check_place_at(check, file->path, file_inner_path(file));
	const char *key = file_is_stray_image(file) && assessment->has_kernels ?
				  STRAY_KEY :
				  assessment->variant_key;

	if (key) {
		struct variants *variants =
			index_item(&check->variant_keys, &check->variants, key, strlen(key));

		variants->file_count++;
		if (check->options.min_driver)
			variants->on_min_driver |=
				rules_served_on(assessment, check->options.min_driver);
		place.variant_key = arena_string(&check->arena, key);
	}
	return place;
}

void check_report(struct check *check, struct finding finding, enum rule rule,
		  const struct evidence *evidence)
{
	if (!check_runs_rule(check, rule))
		return;
	finding.rule = rule;
	finding.gpus = evidence->gpus;
	if (rule == RULE_DEBUG_CODE || rule == RULE_DEFAULT_ARCH || rule == RULE_NO_PTX)
		finding.severity = SEVERITY_WARNING;
	if (rule == RULE_JIT_DRIVER)
		finding.severity = SEVERITY_NOTE;
	finding.subject = arena_string(&check->arena, finding.subject ? finding.subject : "");
	finding.source = arena_string(&check->arena, finding.source);
	check->options.describe(&finding, evidence, &check->arena);
	*vec_push(&check->findings) = finding;
}

void check_file(struct check *check, const struct assessment *assessment)
{
	const struct file *file = assessment->file;
	struct finding place = check_place(check, assessment);

	if (check->options.archs && assessment->has_kernels)
		rules_arch(check, assessment, &place);
	rules_driver(check, assessment, &place);
	if (!file_is_stray_image(file)) {
		rules_build(check, assessment, &place);
		if (file->reach == REACH_PACKAGE && file->containers.count)
			rules_remember_packaged(check, assessment, &place);
	}
	/* Last, since naming kernels can bring damage to light. */
	place.variant_key = NULL;
	vec_each(problem, &file->problems)
		check_report(check, place, RULE_UNREADABLE,
			     &(struct evidence){ .text = problem->message });
	tally_add(&check->tally, assessment);
}

static void check_consistency(struct check *check)
{
	const struct unit *serving[ARCH_LATER + 1] = { 0 };
	uint64_t discrete = gpus_discrete();

	vec_each(unit, &check->tally.units)
		each_gpu(row, coverage_served(&unit->coverage) & discrete)
			serving[row] = serving[row] ? serving[row] : unit;
	vec_each(unit, &check->tally.units) {
		uint64_t lacks = check->tally.served_by_any & discrete &
				 ~(coverage_served(&unit->coverage) | unit->coverage.unknown);
		SCOPED(text_deinit) struct text subject = { 0 };

		if (!unit->has_kernels || !lacks)
			continue;
		each_gpu(row, lacks)
			text_join(&subject, " ", "%s",
				  row == ARCH_LATER ? "later" : cc_label(gpu_sm(row)).text);

		struct finding finding = check_place_at(check, unit->path, unit->inner_path);
		const struct unit *other = serving[__builtin_ctzll(lacks)];
		finding.subject = subject.data;
		check_report(
			check, finding, RULE_CONSISTENT,
			&(struct evidence){ .gpus = lacks, .text = other ? other->path : NULL });
	}
}

/* The rules about how a file was built hold for each variant; the others ask that some variant
 * serve. */
static bool variant_can_make_good(const struct finding *finding)
{
	return finding->variant_key && finding->rule != RULE_DEVICE_LINK_MISSING &&
	       finding->rule != RULE_DEBUG_CODE && finding->rule != RULE_ARCH_EXTRA;
}

/* How many variants share each word of each rule's findings. */
struct shortfalls {
	struct index keys;
	VEC(struct shortfall {
		size_t files;
		const char *last_path;
	}) counts;
};

/* Counts the finding's file under each word of its subject, once. Gives the highest of those
 * counts. */
static size_t count_shortfall(struct shortfalls *shortfalls, const struct finding *finding,
			      bool add)
{
	AUTO(free) char *subject = memory_string(finding->subject);
	/* Failing, loading in part and not being known are all ways not to serve a target. */
	enum rule rule = finding->rule == RULE_LOAD_PARTIAL || finding->rule == RULE_UNDECIDED ?
				 RULE_LOAD_FAILS :
				 finding->rule;
	size_t highest = 0;

	for (char *rest = subject, *word; (word = strsep(&rest, " "));) {
		AUTO(free) char *key = memory_printf("%d %s %s", rule, word, finding->variant_key);
		struct shortfall *count =
			index_item(&shortfalls->keys, &shortfalls->counts, key, strlen(key));

		if (add && count->last_path != finding->path)
			*count = (struct shortfall){ count->files + 1, finding->path };
		highest = MAX(highest, count->files);
	}
	return highest;
}

static void mind_variants(struct check *check)
{
	struct shortfalls shortfalls = { 0 };
	size_t kept = 0, number = 0;

	vec_each(finding, &check->findings)
		if (variant_can_make_good(finding))
			count_shortfall(&shortfalls, finding, true);
	vec_each(finding, &check->findings) {
		if (same_text(finding->variant_key, STRAY_KEY) && !check->tally.by_stray_images)
			continue;
		if (variant_can_make_good(finding) &&
		    index_find(&check->variant_keys, finding->variant_key,
			       strlen(finding->variant_key), &number) &&
		    count_shortfall(&shortfalls, finding, false) <
			    check->variants.at[number].file_count &&
		    !(finding->rule == RULE_MIN_DRIVER &&
		      finding->gpus & ~check->variants.at[number].on_min_driver))
			continue;
		check->findings.at[kept++] = *finding;
	}
	check->findings.count = kept;
	index_deinit(&shortfalls.keys);
	vec_deinit(&shortfalls.counts);
}

static void apply_waivers(struct check *check, size_t from)
{
	for (size_t i = from; i < check->findings.count; i++) {
		struct finding *finding = &check->findings.at[i];

		finding->waived_by = waivers_match(check->options.waivers, finding);
		if (!finding->waived_by && check->options.writes_baseline &&
		    finding_suits_baseline(finding))
			finding->waived_by = WAIVED_BY_BASELINE;
	}
}

void check_finish(struct check *check)
{
	tally_finish(&check->tally);
	if (check->options.consistent)
		check_consistency(check);
	mind_variants(check);
	apply_waivers(check, 0);
	if (!check->tally.units_with_kernels && !check_is_undecided(check)) {
		size_t count = check->findings.count;

		check_report(check, check_place_at(check, "", ""), RULE_NO_DEVICE_CODE,
			     &(struct evidence){ 0 });
		apply_waivers(check, count);
	}
}

void check_add_unread(struct check *check, const char *text)
{
	check_report(check, check_place_at(check, "", ""), RULE_UNREADABLE,
		     &(struct evidence){ .text = text });
}

size_t check_count(const struct check *check, enum severity severity)
{
	size_t count = 0;

	vec_each(finding, &check->findings)
		count += finding->severity == severity && !finding->waived_by;
	return count;
}

bool check_is_undecided(const struct check *check)
{
	vec_each(finding, &check->findings)
		if ((finding->rule == RULE_UNREADABLE || finding->rule == RULE_UNDECIDED) &&
		    !finding->waived_by)
			return true;
	return false;
}

void check_deinit(struct check *check)
{
	vec_each(file, &check->packaged)
		vec_deinit(&file->archs);
	vec_deinit(&check->packaged);
	vec_deinit(&check->findings);
	vec_deinit(&check->variants);
	index_deinit(&check->variant_keys);
	tally_deinit(&check->tally);
	arena_deinit(&check->arena);
}
