#include "report/overview.h"

#define PATH_WIDTH 44
/* With more targets than this, their columns are numbered and a key follows. */
#define MAX_NAMED_COLUMNS 4
#define MAX_EXPLAINED 10
#define MAX_EXPLAINED_ON_SCREEN 2

struct phrase words_serves(const struct assessment *assessment)
{
	const struct coverage *coverage = &assessment->coverage;
	SCOPED(text_deinit) struct text text = { 0 };
	uint64_t served = coverage_served(coverage);

	if (assessment->file->problems.count)
		text_printf(&text, "not read whole");
	else if (!assessment->has_kernels)
		text_printf(&text, coverage->harmful_below	      ? "no kernels, yet PTX" :
				   assessment->file->containers.count ? "no kernels" :
									"no device code");
	else if (!served && coverage->unknown)
		text_printf(&text, "unknown");
	else
		text_printf(&text, "%s%s", words_gpus_briefly(served).text,
			    coverage->partial		? ", partly" :
			    served && !coverage->native ? ", by JIT" :
							  "");
	return words_head(text.data, 200);
}

static int oddness_of(const struct assessment *assessment, enum verdict_kind worst)
{
	static const int by_verdict[VERDICT_COUNT] = { [VERDICT_NATIVE] = 1,
						       [VERDICT_JIT] = 2,
						       [VERDICT_PARTIAL] = 3,
						       [VERDICT_UNKNOWN] = 5,
						       [VERDICT_FAILS] = 6 };

	if (assessment->file->problems.count)
		return 4;
	if (file_is_stray_image(assessment->file))
		return -1;
	return MAX(by_verdict[worst],
		   assessment->coverage.harmful_below ? 3 : assessment->has_kernels);
}

static void add_troubles(struct fold *fold, const struct assessment *assessment,
			 enum verdict_kind kind)
{
	for (size_t i = 0; i < assessment->target_count && fold->troubles.count < MAX_EXPLAINED;
	     i++) {
		if (fold->verdicts[i] != kind)
			continue;

		struct trouble *trouble = vec_push(&fold->troubles);
		*trouble = (struct trouble){ .target = i };
		explanation_init(&trouble->explanation, assessment, &assessment->judgements[i]);
	}
}

static void start_fold(struct overview *overview, struct fold *fold,
		       const struct assessment *assessment)
{
	const struct file *file = assessment->file;
	enum verdict_kind worst = VERDICT_NONE;
	struct arena *arena = &overview->arena;

	*fold = (struct fold){
		.path = arena_string(arena, file->path),
		.inner_path = arena_string(arena, file_inner_path(file)),
		.variant_key = arena_string(arena, assessment->variant_key),
		.order = overview->folds.count,
		.toolkits = arena_string(arena, words_toolkits(assessment->newest_toolkit,
							       assessment->newest_toolkit)
							.text),
		.serves = arena_string(arena, words_serves(assessment).text),
		.floor = arena_string(arena, words_branch(MAX(assessment->coverage.floor,
							      assessment->coverage.harmful_below))
						     .text),
		.has_problems = file->problems.count,
		.is_stray = file_is_stray_image(file),
		.verdicts = arena_zeroed(arena, assessment->target_count, sizeof(*fold->verdicts)),
	};
	for (size_t i = 0; i < assessment->target_count; i++) {
		fold->verdicts[i] = assessment->judgements[i].verdict.kind;
		if (fold->verdicts[i] != VERDICT_NONE &&
		    (worst == VERDICT_NONE || fold->verdicts[i] > worst))
			worst = fold->verdicts[i];
	}
	fold->oddness = oddness_of(assessment, worst);
	if (!fold->has_problems && !fold->is_stray) {
		add_troubles(fold, assessment, VERDICT_FAILS);
		add_troubles(fold, assessment, VERDICT_UNKNOWN);
	}
}

void overview_add(struct overview *overview, const struct assessment *assessment)
{
	const struct file *file = assessment->file;
	SCOPED(text_deinit) struct text signature = { 0 };

	if (!file->containers.count && !file->problems.count)
		return;
	if (!overview->last_root || strlen(overview->last_root) != file->root_size ||
	    strncmp(overview->last_root, file->path, file->root_size) != 0) {
		if (file->path[file->root_size] && overview->root_count++ < 2)
			overview->last_root =
				arena_text(&overview->arena, file->path, file->root_size);
	}
	text_printf(&signature, "%s %u %u %d %s", words_serves(assessment).text,
		    assessment->newest_toolkit, assessment->coverage.floor,
		    file_is_stray_image(file),
		    assessment->variant_key ? assessment->variant_key : "");
	for (size_t i = 0; i < assessment->target_count; i++)
		text_printf(&signature, " %d.%d", assessment->judgements[i].verdict.kind,
			    assessment->judgements[i].verdict.cause.reason);

	struct fold *fold =
		index_item(&overview->signatures, &overview->folds, signature.data, signature.size);
	if (!fold->file_count)
		start_fold(overview, fold, assessment);
	fold->file_count++;
	fold->device_code_size += file_device_code_size(file);
}

static int compare_folds(const void *a, const void *b)
{
	const struct fold *x = a, *y = b;

	if (x->oddness != y->oddness)
		return y->oddness - x->oddness;
	return x->file_count != y->file_count ? COMPARE(x->file_count, y->file_count) :
						COMPARE(x->order, y->order);
}

/* A variant that fails is no news while a sibling loads. */
static void excuse_variants(struct overview *overview, const struct tally *tally)
{
	vec_each(fold, &overview->folds) {
		size_t number;

		if (!fold->troubles.count || !fold->variant_key ||
		    !index_find(&tally->variant_keys, fold->variant_key, strlen(fold->variant_key),
				&number))
			continue;

		const struct unit *unit = &tally->units.at[tally->variant_units.at[number] - 1];
		size_t excused = 0;
		vec_each(trouble, &fold->troubles) {
			trouble->is_settled =
				unit->standings[trouble->target].kind < VERDICT_UNKNOWN;
			excused += trouble->is_settled;
		}
		if (excused == fold->troubles.count)
			fold->oddness = 0;
	}
}

static const char *fold_name(const struct overview *overview, const struct fold *fold)
{
	return overview->root_count > 1 ? fold->path : fold->inner_path;
}

static void add_row(struct table *table, const struct overview *overview, const struct fold *fold,
		    bool whole_path)
{
	struct label more =
		fold->file_count > 1 ?
			label_printf(" and %s alike", words_count(fold->file_count - 1).text) :
			(struct label){ 0 };
	size_t room = whole_path ? SIZE_MAX : PATH_WIDTH - strlen(more.text);
	const char *name = fold_name(overview, fold);

	table_cell(table, "%s%s",
		   strlen(name) <= room ? name : words_head(base_name(name), MAX(room, 38)).text,
		   more.text);
	table_text(table, words_size(fold->device_code_size).text);
	table_text(table, fold->toolkits);
	table_text(table, fold->floor);
	/* Verdicts say the same more exactly, and a screen has room for only one of the two. */
	if (overview->targets->count <= 1)
		table_text(table, fold->serves);
	for (size_t i = 0; i < overview->targets->count; i++)
		table_text(table, verdict_names[fold->verdicts[i]])->tone =
			verdict_tone(fold->verdicts[i]);
}

static void print_table(struct page *page, const struct overview *overview, size_t limit)
{
	SCOPED(table_deinit) struct table table = { 0 };
	const target_list *targets = overview->targets;
	size_t hidden = 0;

	table_headings(&table, targets->count <= 1 ? "file|>code|CUDA|driver|serves" :
						     "file|>code|CUDA|driver");
	for (size_t i = 0; i < targets->count; i++)
		table_heading(&table,
			      targets->count <= MAX_NAMED_COLUMNS || page->format != OUTPUT_TEXT ?
				      words_target_briefly(&targets->at[i]).text :
				      label_printf("[%zu]", i + 1).text);
	for (size_t i = 0; i < overview->folds.count; i++) {
		if (i < limit)
			add_row(&table, overview, &overview->folds.at[i],
				page->verbose || page->format != OUTPUT_TEXT);
		else
			hidden += overview->folds.at[i].file_count;
	}
	table_flush(&table, page);
	if (hidden)
		page_say(page, "  and %s more; -v shows every file", words_count(hidden).text);
}

static void print_trouble(struct page *page, const struct overview *overview,
			  const struct fold *fold, const struct trouble *trouble)
{
	enum verdict_kind kind = fold->verdicts[trouble->target];

	page_tagged(page, verdict_tone(kind), verdict_tag(kind).text, "%s on %s: %s",
		    words_tail(fold_name(overview, fold), 80).text,
		    words_target_briefly(&overview->targets->at[trouble->target]).text,
		    trouble->explanation.headline);
	page_explanation(page, &trouble->explanation);
}

/* A target that has no explanation yet comes first, and then a fold that has none. */
static void print_troubles(struct page *page, struct overview *overview)
{
	const target_list *targets = overview->targets;
	AUTO(free) bool *target_has_one = memory_zeroed(targets->count, sizeof(bool));
	size_t room = page->format == OUTPUT_TEXT ? MAX_EXPLAINED_ON_SCREEN : MAX_EXPLAINED;

	for (int round = 0; round < 4; round++) {
		vec_each(fold, &overview->folds) {
			vec_each(trouble, &fold->troubles) {
				size_t target = trouble->target;

				if (trouble->is_settled ||
				    2 * target_has_one[target] + fold->is_explained > round)
					continue;
				if (!room--) {
					page_gap(page);
					page_say(page, "-v explains every verdict.");
					return;
				}
				trouble->is_settled = fold->is_explained = target_has_one[target] =
					true;
				print_trouble(page, overview, fold, trouble);
			}
		}
	}
}

void overview_print_files(struct page *page, struct overview *overview, const struct tally *tally)
{
	if (!overview->folds.count)
		return;
	excuse_variants(overview, tally);
	vec_sort(&overview->folds, compare_folds);
	page_gap(page);
	print_table(page, overview,
		    page->verbose		? SIZE_MAX :
		    page->format == OUTPUT_TEXT ? 8 :
						  50);
	page_gap(page);
	if (!page->verbose)
		print_troubles(page, overview);
}

/* The files that keep the whole from GPUs that others serve. */
static void print_limits(struct page *page, const struct tally *tally)
{
	uint64_t held_back =
		tally->served_by_any & gpus_discrete() &
		~(coverage_served(&tally->whole.coverage) | tally->whole.coverage.unknown);

	for (size_t shown = 0; held_back && (shown < 2 || page->verbose); shown++) {
		const char *path = tally->lacking[__builtin_ctzll(held_back)];
		uint64_t gpus = 0;

		each_gpu(row, held_back)
			gpus |= same_text(tally->lacking[row], path) ? ARCH_BIT(row) : 0;
		page_fact(page, "Limit", "%s has no code for %s", base_name(path),
			  words_gpus(gpus, false).text);
		held_back &= ~gpus;
	}
}

static void print_variants(struct page *page, const struct tally *tally, size_t target)
{
	size_t shown = 0;

	vec_each(unit, &tally->units) {
		SCOPED(text_deinit) struct text names = { 0 };

		if (unit->file_count < 2 || (shown++ >= 2 && !page->verbose))
			continue;
		vec_each(name, &unit->standings[target].loading)
			text_join(&names, ", ", "%s", *name);
		page_detail(page, "Of %zu variants of %s, %s%s", unit->file_count,
			    base_name(unit->path), names.size ? "these load: " : "none loads",
			    words_head(text_string(&names), 400).text);
	}
}

static void print_total(struct page *page, const target_list *targets, const struct tally *tally,
			size_t target)
{
	static const enum verdict_kind order[] = { VERDICT_FAILS, VERDICT_UNKNOWN, VERDICT_PARTIAL,
						   VERDICT_JIT, VERDICT_NATIVE };
	const struct total *total = &tally->totals[target];
	SCOPED(text_deinit) struct text counts = { 0 };

	for (size_t i = 0; i < COUNT_OF(order); i++)
		if (total->units[order[i]])
			text_join(&counts, ", ", "%s %s", words_count(total->units[order[i]]).text,
				  verdict_names[order[i]]);
	page_tagged(page, verdict_tone(total->kind), verdict_tag(total->kind).text, "%s%s: %s",
		    targets->count > MAX_NAMED_COLUMNS && page->format == OUTPUT_TEXT ?
			    label_printf("[%zu] ", target + 1).text :
			    "",
		    words_target(&targets->at[target]).text,
		    tally->by_stray_images ? "the best of the loose images" :
		    counts.size		   ? counts.data :
					     "no kernels to load");
	print_variants(page, tally, target);
}

void overview_print_whole(struct page *page, const target_list *targets, const struct tally *tally)
{
	const struct coverage *whole = &tally->whole.coverage;
	uint64_t served = coverage_served(whole);

	page_gap(page);
	if (tally->units_with_kernels) {
		page_fact(page, tally->by_stray_images ? "Some" : "All", "%s %s%s",
			  tally->by_stray_images ? "image serves" : "files serve",
			  words_gpus(served, true).text,
			  whole->unknown ? "; others are unknown" : "");
		if (served & whole->jit)
			page_fact(page, "JIT", "is needed on %s",
				  words_gpus(whole->jit, false).text);
		if (whole->partial)
			page_fact(page, "Partly", "some containers have no code for %s",
				  words_gpus(whole->partial, false).text);
		print_limits(page, tally);
	}
	if (whole->floor)
		page_fact(page, "Driver", "%s; set by %s", words_floor(whole).text,
			  base_name(tally->sets_floor));
	if (tally->stray_images && !tally->by_stray_images)
		page_fact(page, "Note", "%s not counted: the program picks among those",
			  words_counted(tally->stray_images, "loose image").text);
	if (tally->compiles_at_run_time)
		page_fact(page, "Note",
			  "%s links NVRTC or nvJitLink; what it compiles is beyond any prediction",
			  base_name(tally->compiles_at_run_time));
	if (tally->files_with_problems)
		page_fact(page, "Unread", "%s could not be read whole",
			  words_counted(tally->files_with_problems, "file").text);
	page_gap(page);
	for (size_t i = 0;
	     (tally->files_with_code || tally->files_with_problems) && i < targets->count; i++)
		print_total(page, targets, tally, i);
}

void overview_deinit(struct overview *overview)
{
	vec_each(fold, &overview->folds) {
		vec_each(trouble, &fold->troubles)
			explanation_deinit(&trouble->explanation);
		vec_deinit(&fold->troubles);
	}
	vec_deinit(&overview->folds);
	index_deinit(&overview->signatures);
	arena_deinit(&overview->arena);
}
