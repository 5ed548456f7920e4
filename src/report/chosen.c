/* The packages that someone chose, each with its own answer on one machine. What came with them is
 * folded. */
#include "report/answers.h"

#define WIDEST_NAME 38

struct folded {
	size_t of_kind[ANSWER_COUNT];
};

static struct phrase words_role(const struct package_role *role, enum answer_kind kind)
{
	const struct run *run = role->package->run;

	if (role->processor_only) {
		struct label wanted = gpu_build_wanted(role->processor_only);

		return phrase_printf(wanted.text[0] ? "processor only; %s can use the GPU" :
						      "processor only",
				     wanted.text);
	}
	if (run && run->outcome == RUN_NOT_TRIED)
		return phrase_printf("%s%snot tried: it needs the driver",
				     kind ? answer_names[kind] : "", kind ? "; " : "");
	if (run && !run_has_failed(run) && kind <= ANSWER_LOADS)
		return phrase_printf("%s", run_outcome_names[run->outcome]);
	return phrase_printf("%s", kind ? answer_names[kind] : "-");
}

static void print_folded(struct page *page, const struct folded *folded, const char *what)
{
	static const char *const verbs[ANSWER_COUNT][2] = {
		[ANSWER_LOADS] = { "loads", "load" },
		[ANSWER_LIMITED] = { "is limited", "are limited" },
		[ANSWER_UNKNOWN] = { "is unknown", "are unknown" },
		[ANSWER_FAILS] = { "fails", "fail" },
	};
	SCOPED(text_deinit) struct text text = { 0 };

	for (enum answer_kind kind = ANSWER_LOADS; kind < ANSWER_COUNT; kind++)
		if (folded->of_kind[kind])
			text_join(&text, ", ", "%zu %s%s", folded->of_kind[kind],
				  text.size ? "" : what, verbs[kind][folded->of_kind[kind] > 1]);
	if (text.size)
		page_footer(page, "%s.", text.data);
}

static int compare_roles(const void *a, const void *b)
{
	const struct package_role *x = *(const struct package_role *const *)a,
				  *y = *(const struct package_role *const *)b;
	int x_rank = 2 * (int)MAX(x->answers[0], ANSWER_LOADS) + !!x->processor_only,
	    y_rank = 2 * (int)MAX(y->answers[0], ANSWER_LOADS) + !!y->processor_only;

	if (x_rank != y_rank)
		return y_rank - x_rank;
	return x->is_required != y->is_required ?
		       x->is_required - y->is_required :
		       text_compare(name_normalised(x->package->name).text,
				    name_normalised(y->package->name).text);
}

void page_chosen(struct page *page, const struct stack *stack, size_t most, bool only_processors)
{
	SCOPED(vec_deinit) VEC(const struct package_role *) shown = { 0 };
	struct folded nvidias = { 0 }, others = { 0 };
	SCOPED(table_deinit) struct table table = { .hides_heading = true };

	vec_each(role, &stack->roles) {
		if (only_processors ? role->processor_only != NULL : role->is_shown)
			*vec_push(&shown) = role;
		else if (!only_processors)
			(role->is_nvidias ? &nvidias : &others)->of_kind[role->answers[0]]++;
	}
	vec_sort(&shown, compare_roles);
	for (most = MAX(most, 3); shown.count > most;)
		others.of_kind[shown.at[--shown.count]->answers[0]]++;
	if (!shown.count)
		return;
	table_headings(&table, "package|answer");
	vec_each(role, &shown) {
		table_text(&table,
			   words_head(name_of_package((*role)->package).text, WIDEST_NAME).text);
		table_text(&table, words_role(*role, (*role)->answers[0]).text)->tone =
			answer_tone((*role)->answers[0]);
	}
	page_gap(page);
	table_flush(&table, page);
	print_folded(page, &others, "more ");
	print_folded(page, &nvidias, "of NVIDIA's libraries ");
}
