/* The summary's table: a row for each package, the worst first. */
#include <string.h>

#include "model/supplier.h"
#include "report/answers.h"
#include "report/page.h"

#define WIDEST_NAME 38
#define CODE_COLUMN_WIDTH 10

struct row {
	const struct stack_package *package;
	enum answer_kind worst;
	size_t order;
	bool is_folded; /* one of NVIDIA's libraries, in a Python environment */
};

typedef VEC(struct row) row_list;

struct layout {
	const struct naming *naming;
	const target_list *targets;
	bool has_column_per_target;
	size_t name_width, room; /* what is left for the last column */
};

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	if (x->is_folded != y->is_folded)
		return x->is_folded - y->is_folded;
	return x->worst != y->worst ? COMPARE(y->worst, x->worst) : COMPARE(x->order, y->order);
}

static bool uses_gpu(const struct stack_package *package)
{
	vec_each(set, &package->sets)
		if ((*set)->files.at[0]->uses_gpu)
			return true;
	return false;
}

static void collect_rows(const struct stack *stack, size_t target_count, bool with_left_out,
			 bool folds, row_list *ret)
{
	vec_each(package, &stack->packages) {
		struct row row = { *package, .order = ret->count,
				   .is_folded = folds && (*package)->package &&
						supplier_is_nvidias((*package)->package->name) };

		for (size_t i = 0; i < target_count; i++)
			row.worst = MAX(row.worst, (*package)->answers[i]);
		/* A file that only uses the driver is news only where it fails. */
		if (with_left_out ||
		    ((*package)->counts && ((*package)->device_code_size ||
					    row.worst > ANSWER_LOADS || uses_gpu(*package))))
			*vec_push(ret) = row;
	}
	vec_sort(ret, compare_rows);
}

/* The rows' answer if they agree, and else how many have the worst. */
static void add_answer_cell(struct table *table, const struct row *rows, size_t count,
			    size_t target)
{
	enum answer_kind worst = ANSWER_NONE;
	size_t with_worst = 0, with_any = 0;

	for (size_t i = 0; i < count; i++)
		worst = MAX(worst, rows[i].package->answers[target]);
	for (size_t i = 0; i < count; i++) {
		with_worst += rows[i].package->answers[target] == worst;
		with_any += rows[i].package->answers[target] != ANSWER_NONE;
	}
	if (with_worst >= with_any)
		table_text(table, worst ? answer_names[worst] : NULL)->tone = answer_tone(worst);
	else
		table_cell(table, "%zu %s", with_worst,
			   worst == ANSWER_FAILS && with_worst > 1 ? "fail" : answer_names[worst])
			->tone = answer_tone(worst);
}

/* "fails on T4@535 and 2 more; limited on 1" */
static void add_trouble_cell(struct table *table, const struct layout *layout,
			     const struct row *rows, size_t count)
{
	SCOPED(text_deinit) struct text text = { 0 };
	enum answer_kind worst = ANSWER_NONE;
	size_t targets[ANSWER_COUNT] = { 0 };

	for (size_t target = 0; target < layout->targets->count; target++) {
		enum answer_kind kind = ANSWER_NONE;

		for (size_t i = 0; i < count; i++)
			kind = MAX(kind, rows[i].package->answers[target]);
		targets[kind]++;
		worst = MAX(worst, kind);
	}
	for (enum answer_kind kind = ANSWER_FAILS; kind > ANSWER_NONE; kind--)
		if (targets[kind])
			text_join(&text, ", ", "%s on %s", answer_names[kind],
				  targets[kind] == layout->targets->count ?
					  "all" :
					  words_count(targets[kind]).text);
	table_text(table, words_head(text_string(&text), layout->room).text)->tone =
		answer_tone(worst);
}

static void add_support_cells(struct table *table, const struct layout *layout,
			      const struct stack_package *package)
{
	struct support support = package->support;
	bool is_optional = package->sets.at[0]->files.at[0]->is_optional_library;
	/* Where an optional library does not load at all, it only limits the whole. */
	uint64_t loading =
		support.of_kind[ANSWER_LOADS] | (is_optional ? 0 : support.of_kind[ANSWER_LIMITED]);
	unsigned toolkit = 0;

	vec_each(set, &package->sets)
		toolkit = MAX(toolkit, (*set)->newest_toolkit);
	table_text(table, words_toolkits(toolkit, toolkit).text);
	table_text(table, words_branch(package->driver_floor).text);
	if (!package->device_code_size)
		table_text(table, "no code of its own");
	else if (loading)
		table_text(table, words_head(words_gpus_briefly(loading).text, layout->room).text);
	else if (support.of_kind[ANSWER_UNKNOWN])
		table_text(table, "unknown");
	else
		table_text(table, support.of_kind[ANSWER_FAILS] ? "no GPU" : "no kernels");
}

static void add_row(struct table *table, const struct layout *layout, const struct row *rows,
		    size_t count)
{
	uint64_t size = 0;
	bool are_packages = true;

	for (size_t i = 0; i < count; i++) {
		size += rows[i].package->device_code_size;
		are_packages &= rows[i].package->package != NULL;
	}
	if (count == 1)
		table_text(table,
			   words_head(name_of_stack_package(layout->naming, rows->package).text,
				      layout->name_width)
				   .text);
	else if (rows->is_folded)
		table_cell(table, "%s of NVIDIA's", words_count(count).text);
	else
		table_cell(table, "%s more%s", words_count(count).text,
			   are_packages ? " packages" : "");
	table_text(table, words_size(size).text);
	if (layout->has_column_per_target)
		for (size_t i = 0; i < layout->targets->count; i++)
			add_answer_cell(table, rows, count, i);
	else if (layout->targets->count)
		add_trouble_cell(table, layout, rows, count);
	else if (count == 1)
		add_support_cells(table, layout, rows->package);
	else
		for (int i = 0; i < 3; i++)
			table_text(table, NULL);
}

static struct layout choose_layout(const struct page *page, const struct naming *naming,
				   const target_list *targets, const row_list *rows, size_t shown)
{
	size_t width = page->width ? page->width : USUAL_WIDTH,
	       name_width = strlen("1,000 more packages"), columns = 0;
	bool is_free = page->verbose || page->format != OUTPUT_TEXT;

	for (size_t i = 0; i < shown; i++)
		name_width = MAX(name_width,
				 strlen(name_of_stack_package(naming, rows->at[i].package).text));
	if (!is_free)
		name_width = MIN(name_width, MIN(WIDEST_NAME, width / 2));
	vec_each(target, targets)
		columns += 2 + MAX(strlen(words_target_briefly(target).text), strlen("9 limited"));

	size_t taken = 2 + name_width + CODE_COLUMN_WIDTH,
	       before_last = taken + 2 + (targets->count ? 0 : strlen("  CUDA  driver"));
	return (struct layout){
		naming,
		targets,
		.has_column_per_target =
			targets->count && (page->format != OUTPUT_TEXT || taken + columns <= width),
		.name_width = name_width,
		.room = is_free ? SIZE_MAX : MAX(width - MIN(width, before_last), 8),
	};
}

void page_packages(struct page *page, const struct naming *naming, const struct detail *detail,
		   const struct stack *stack, const target_list *targets)
{
	SCOPED(vec_deinit) row_list rows = { 0 };
	SCOPED(table_deinit) struct table table = { 0 };
	bool has_package = false;

	collect_rows(stack, targets->count, page->leaves_nothing_out,
		     stack->roles.count && !page->verbose && page->format == OUTPUT_TEXT, &rows);
	if (rows.count < 2 || !detail->rows)
		return;

	size_t shown = rows.count <= detail->rows ? rows.count : detail->rows - 1;
	while (!rows.at->is_folded && rows.at[shown - 1].is_folded)
		shown--;
	struct layout layout = choose_layout(page, naming, targets, &rows, shown);
	vec_each(row, &rows)
		has_package |= row->package->package != NULL;
	table_headings(&table, has_package ? "package|>code" : "file|>code");
	if (layout.has_column_per_target)
		vec_each(target, targets)
			table_heading(&table, words_target_briefly(target).text);
	else
		table_headings(&table, targets->count ? "targets" : "CUDA|driver|loads on");
	for (size_t i = 0; i < shown; i++)
		add_row(&table, &layout, &rows.at[i], 1);
	if (shown < rows.count)
		add_row(&table, &layout, &rows.at[shown], rows.count - shown);
	page_gap(page);
	table_flush(&table, page);
}
