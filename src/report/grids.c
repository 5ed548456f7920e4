/* Two tables of a whole stack: its answer on each machine of a fleet, and on each GPU that there
 * is. */
#include <string.h>

#include "faults/answer.h"
#include "model/supplier.h"
#include "report/answers.h"
#include "report/page.h"

#define MOST_MACHINES 12
#define MOST_PACKAGES 6

typedef VEC(const struct stack_package *) column_list;

static size_t room_for_packages(const struct page *page, const struct stack *stack,
				size_t target_count)
{
	size_t widest = 0;

	for (size_t i = 0; i < target_count; i++)
		widest = MAX(widest, strlen(words_machine(stack->answers[i].machine).text));
	return page->width ? page->width - MIN(page->width, strlen("UNKNOWN  ") + widest) :
			     SIZE_MAX;
}

/* Whether the package has the answer of a machine that none of the columns so far explains. */
static bool explains_more(const struct stack *stack, size_t target_count,
			  const column_list *columns, const struct stack_package *package)
{
	for (size_t i = 0; i < target_count; i++) {
		bool is_explained = stack->answers[i].kind <= ANSWER_LOADS;

		vec_each(column, columns)
			is_explained |= (*column)->answers[i] == stack->answers[i].kind;
		if (!is_explained && package->answers[i] == stack->answers[i].kind)
			return true;
	}
	return false;
}

static bool is_nvidias(const struct stack_package *package)
{
	return package->package && supplier_is_nvidias(package->package->name);
}

/* The columns are what is in trouble, the worst first. One of NVIDIA's packages comes only where no
 * other is to blame. */
static void choose_columns(const struct naming *naming, const struct stack *stack,
			   size_t target_count, size_t room, column_list *ret)
{
	for (unsigned rank = 0;
	     rank < 2 * (ANSWER_FAILS - ANSWER_LOADS) && stack->packages.count > 1; rank++) {
		vec_each(item, &stack->packages) {
			const struct stack_package *package = *item;
			size_t width = 2 + MAX(strlen(name_of_stack_package(naming, package).text),
					       strlen("limited"));
			enum answer_kind worst = ANSWER_NONE;

			for (size_t i = 0; i < target_count; i++)
				worst = MAX(worst, package->answers[i]);
			if (worst != ANSWER_FAILS - rank / 2 || is_nvidias(package) != rank % 2 ||
			    !package->counts || (ret->count && width > room) ||
			    ret->count == MOST_PACKAGES ||
			    (is_nvidias(package) &&
			     !explains_more(stack, target_count, ret, package)))
				continue;
			room -= MIN(width, room);
			*vec_push(ret) = package;
		}
	}
}

static void add_machine(struct table *table, const struct stack *stack, const column_list *columns,
			size_t target, bool has_hosts)
{
	const struct answer *answer = &stack->answers[target];
	const name_list *hosts = &answer->machine->hosts;

	table_text(table, words_tag(answer_names[answer->kind]).text)->tone =
		answer_tone(answer->kind);
	table_text(table, words_machine(answer->machine).text);
	if (has_hosts && hosts->count > 1)
		table_cell(table, "%s and %zu more", words_head(hosts->at[0], 16).text,
			   hosts->count - 1);
	else if (has_hosts)
		table_text(table, hosts->count ? words_head(hosts->at[0], 24).text : NULL);
	vec_each(package, columns) {
		enum answer_kind kind = (*package)->answers[target];

		table_text(table, kind ? answer_names[kind] : NULL)->tone = answer_tone(kind);
	}
}

void page_fleet_grid(struct page *page, const struct naming *naming, const struct stack *stack,
		     size_t target_count)
{
	SCOPED(table_deinit) struct table table = { .starts_at_margin = true };
	SCOPED(vec_deinit) column_list columns = { 0 };
	size_t most = page->verbose || page->format != OUTPUT_TEXT ? SIZE_MAX : MOST_MACHINES,
	       shown = 0;
	size_t room = room_for_packages(page, stack, target_count);
	bool has_hosts = false;

	for (size_t i = 0; i < target_count; i++)
		has_hosts |= stack->answers[i].machine->hosts.count > 0;
	room -= MIN(room, has_hosts ? strlen("  0123456789abcdef and 999 more") : 0);
	choose_columns(naming, stack, target_count, room, &columns);
	table_headings(&table, has_hosts ? "answer|machine|hosts" : "answer|machine");
	vec_each(package, &columns)
		table_heading(&table, words_head(name_of_stack_package(naming, *package).text,
						 MAX(room, 14) - 2)
					      .text);
	for (enum answer_kind kind = ANSWER_COUNT; kind--;)
		for (size_t i = 0; i < target_count; i++)
			if ((target_count <= most ? !kind : stack->answers[i].kind == kind) &&
			    shown++ < most)
				add_machine(&table, stack, &columns, i, has_hosts);
	page_gap(page);
	table_flush(&table, page);
	if (target_count > most)
		page_say(page, "and %s, none of them worse; -v shows all",
			 words_counted(target_count - most, "more machine").text);
	page_gap(page);
}

void page_support_table(struct page *page, const struct stack *stack)
{
	SCOPED(table_deinit) struct table table = { 0 };
	struct support support = stack->support;
	uint64_t loading = support.of_kind[ANSWER_LOADS] | support.of_kind[ANSWER_LIMITED];
	unsigned lowest = 0;

	uint64_t by_jit = stack->totals.coverage.jit;

	table_headings(&table, "GPU|Compute capability|Oldest driver|Note");
	each_gpu(row, loading & ~ARCH_BIT(ARCH_LATER)) {
		unsigned cuda = support.oldest_driver[row];

		table_text(&table, arch_table[row].examples);
		table_text(&table, cc_label(arch_table[row].sm).text);
		table_cell(&table, "%s (CUDA %s)", words_branch(cuda).text,
			   version_label(cuda).text);
		if (support.of_kind[ANSWER_LIMITED] & ARCH_BIT(row))
			table_text(&table, "some parts cannot be used");
		else
			table_text(&table,
				   by_jit & ARCH_BIT(row) ? "compiled at the first start" : " ");
		lowest = lowest ? MIN(lowest, cuda) : cuda;
	}
	if (!lowest)
		return;
	page_gap(page);
	table_flush(&table, page);
	page_gap(page);
	page_code(page, "The bound for a conda recipe is",
		  label_printf("__cuda >=%s", version_label(lowest).text).text);
}
