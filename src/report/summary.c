/* The summary: the answer, then the packages or the one file, then what a maintainer would ask
 * next. */
#include <string.h>

#include "report/answers.h"
#include "report/file.h"
#include "report/format.h"
#include "report/headline.h"

/* A screen has 24 lines, of which the next prompt takes one. */
#define SCREEN_LINES 23
#define NEEDS_SHOWN 12
#define FILES_SHOWN 3

/* From the most to the least that can be said. */
/* clang-format off */
static const struct detail details[] = {
	{ 3, MOST_NAMED, 14, true, true, true, true },
	{ 3, MOST_NAMED, 8, true, true, true, true },
	{ 2, MOST_NAMED, 6, true, true, true, true },
	{ 1, MOST_NAMED, 6, true, true, true, true },
	{ 1, MOST_NAMED, 4, true, false, true, true },
	{ 1, MOST_NAMED, 3, false, false, true, true },
	{ 1, MOST_NAMED, 0, false, false, true, true },
	{ 1, 2, 0, false, false, true, false },
};
/* clang-format on */
static const struct detail in_markdown = { 10, MOST_NAMED, 50, true, true, true, true };
static const struct detail next_step = { SIZE_MAX, 2 * (size_t)MOST_NAMED, 40, true, true, true,
					 true };
static const struct detail everything = { SIZE_MAX, SIZE_MAX, SIZE_MAX, true, true, true, true };

static bool has_view(const struct stack_file *file)
{
	return file->file->containers.count || file->file->problems.count ||
	       file->file->place.reach == REACH_NAMED ||
	       (file->set && (file->faults.count || file->uses_gpu)) ||
	       file->profile.driver_function;
}

static void print_components(struct page *page, const struct stack *stack)
{
	SCOPED(text_deinit) struct text text = { 0 };

	add_components(&text, stack, page->verbose);
	if (text.size)
		page_fact(page, "CUDA", "%s",
			  page->verbose ? text.data : words_head(text.data, 200).text);
}

/* @named: a library that the screen has named already, or NULL. */
static void print_needs(struct page *page, const struct naming *naming, const struct stack *stack,
			const char *named)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(vec_deinit) name_list needs = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };
	struct naming of_needs = *naming;

	vec_each(file, &stack->files) {
		/* Each variant needs its own CUDA, and only one of them is ever loaded. */
		if (!page->verbose && (*file)->set && (*file)->set->files.count > 1)
			continue;
		vec_each(fault, &(*file)->faults)
			if (fault_is_system_need(fault) && !same_text(fault->need, named) &&
			    index_add_text(&seen, fault->need, NULL))
				*vec_push(&needs) = fault->need;
	}
	vec_sort(&needs, names_compare);
	of_needs.most_named = page->verbose ? SIZE_MAX : MIN(NEEDS_SHOWN, 3 * naming->most_named);
	add_names(&text, &of_needs, &needs, needs.count, "file");
	if (needs.count)
		page_fact(page, "Needs", "from %s: %s",
			  stack->rootfs ? "outside the image" : "the system", text.data);
}

static void print_image(struct page *page, const struct rootfs *rootfs)
{
	SCOPED(text_deinit) struct text text = { 0 };

	if (rootfs->name)
		text_join(&text, ", ", "%s", rootfs->name);
	if (rootfs->platform)
		text_join(&text, ", ", "%s", rootfs->platform);
	if (rootfs->layers.count)
		text_join(&text, ", ", "%s", words_counted(rootfs->layers.count, "layer").text);
	if (text.size)
		page_fact(page, "Image", "%s", text.data);
}

static void print_links_out(struct page *page, const struct stack *stack)
{
	size_t count = 0;

	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if (file->link_target && (*item)->set && (!count++ || page->verbose))
			page_fact(page, "Note", "%s is a link to %s, outside what was given",
				  base_name(file->path), file->link_target);
	}
	if (count > 1 && !page->verbose)
		page_fact(page, "", "and so %s %s; -v names them", count > 2 ? "are" : "is",
			  words_counted(count - 1, "more file").text);
}

static void print_gone_files(struct page *page, const struct naming *naming,
			     const struct stack *stack)
{
	SCOPED(vec_deinit) name_list names = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };
	struct naming briefly = *naming;

	vec_each(fault, &stack->faults)
		if (fault_has(fault, TRAIT_FILE_IS_GONE) && fault->weight == WEIGHT_NOTE)
			*vec_push(&names) = page->verbose ? fault->text : fault->need;
	briefly.most_named = page->verbose ? SIZE_MAX : 2;
	add_names(&text, &briefly, &names, names.count, "file");
	if (names.count)
		page_fact(page, "Gone", "%s, which an installer put there", text.data);
}

/* What was judged by something other than its own files. */
static void print_records_taken(struct page *page, const struct naming *naming,
				const struct stack *stack)
{
	SCOPED(vec_deinit) name_list declared = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };
	size_t alike = 0;

	vec_each(role, &stack->roles) {
		alike += role->package->stands_for_any_release;
		if (role->package->is_declared)
			*vec_push(&declared) = role->package->name;
	}
	add_names(&text, naming, &declared, declared.count, "package");
	if (declared.count)
		page_fact(page, "Note",
			  "for %s, this rests on PyTorch's word; its index was not read",
			  text.data);
	if (alike && page->verbose)
		page_fact(
			page, "Note",
			"one release of each of %s was read, and had nothing to do with CUDA; the others are taken to be alike",
			words_counted(alike, "package").text);
}

static bool has_run(const struct stack *stack)
{
	vec_each(role, &stack->roles)
		if (role->package->run)
			return true;
	return false;
}

static bool has_chosen(const struct stack *stack)
{
	vec_each(role, &stack->roles)
		if (role->is_shown)
			return true;
	return false;
}

static void print_stack(struct page *page, const struct naming *naming, const struct detail *detail,
			const struct results *results, const struct stack *stack)
{
	const target_list *targets = results->stacks->targets;
	const struct stack_file *only = stack_only_file(stack);
	bool is_installed = only && only->file->owner && only->file->owner->is_installed;
	bool has_grid = targets->count >= SMALLEST_FLEET && !page->verbose;
	bool shows_contents = only && !is_installed && !page->verbose && detail->rows;

	bool lists_chosen = has_run(stack) ?
				    targets->count <= 1 :
				    targets->count == 1 && !page->verbose && has_chosen(stack);
	if (results->stacks->each.count > 1)
		page_heading(page, stack->name ? stack->name : "The other files");
	if (targets->count)
		page_answers(page, naming, detail, stack, targets->count);
	else
		page_support(page, naming, detail, stack);
	if (shows_contents)
		page_file_contents(page, only, detail->rows);
	else if (lists_chosen)
		page_chosen(page, stack, detail->rows, false);
	else if (!has_grid)
		page_packages(page, naming, detail, stack, targets);
	if (!lists_chosen)
		page_chosen(page, stack, detail->rows, true);
	if (!only || is_installed)
		page_gap(page);
	if (!only || only->file->place.reach != REACH_NAMED || page->verbose)
		print_components(page, stack);
	print_needs(page, naming, stack, shows_contents ? only->file->runtime.library : NULL);
	if (stack->rootfs)
		print_image(page, stack->rootfs);
	print_links_out(page, stack);
	print_gone_files(page, naming, stack);
	print_records_taken(page, naming, stack);
	if (stack->facts != FACTS_ALL)
		page_fact(page, "Note", "%s", words_old_report(stack->facts).text);
}

static void print_records_read(struct page *page, const struct inventory *inventory,
			       const char *title)
{
	size_t count = 0;

	vec_each(package, &inventory->packages)
		count += !(*package)->is_unread;

	size_t unread = inventory->packages.count - count;

	page_fact(page, "Scanned", "%s: by the records of %s%s", title,
		  words_counted(count, "package").text,
		  unread ? label_printf("; %s without one", words_count(unread).text).text : "");
}

static bool has_unsearched(const struct stacks *stacks)
{
	vec_each(file, &stacks->files)
		if (file->file->is_unsearched)
			return true;
	return false;
}

static void print_scanned(struct page *page, const struct results *results)
{
	const struct totals totals = results->stacks->totals;
	uint64_t examined = results->stacks->inventory->examined;
	struct phrase title = words_tail(results->title, page->verbose ? SIZE_MAX : 60);

	if (results->stacks->each.count > 1)
		page_gap(page);
	if (totals.files_with_problems && results->stacks->targets->count)
		page_fact(page, "Unread", "%s could not be read whole",
			  words_counted(totals.files_with_problems, "file").text);
	if (examined == 1 && results->stacks->files.count == 1 &&
	    results->stacks->files.at->file->place.reach == REACH_NAMED)
		return;
	if (results->stacks->inventory->lists_of_pins == examined && examined)
		print_records_read(page, results->stacks->inventory, title.text);
	else if (totals.files_with_code)
		page_fact(page, "Scanned", "%s: %s%s of device code in %s of %s", title.text,
			  has_unsearched(results->stacks) ? "over " : "",
			  words_size(totals.device_code_size).text,
			  words_count(totals.files_with_code).text,
			  words_counted(examined, "file").text);
	else
		page_fact(page, "Scanned", "%s: no device code in %s%s", title.text,
			  words_counted(examined, "file").text,
			  totals.files_with_problems ? ", as far as they could be read" : "");
}

static bool has_device_code(const struct stacks *stacks)
{
	vec_each(file, &stacks->files)
		if (file->file->containers.count)
			return true;
	return false;
}

static void print_machine_trouble(struct page *page, const struct results *results)
{
	const struct machine *machine = results->machine;

	if (!machine || machine->targets.count || setup_has_gpu(&machine->setup) ||
	    (machine->state == MACHINE_NO_DRIVER &&
	     (page->format == OUTPUT_MARKDOWN || !has_device_code(results->stacks))))
		return;
	page_gap(page);
	page_say(page, "%s. To judge another machine: --on GPU[@DRIVER]",
		 words_machine_trouble(machine).text);
}

/* A folder that looks like a system, as a conda compiler's sysroot does, beside what was asked
 * about. */
static bool is_idle_root(const struct stacks *stacks, const struct stack *stack)
{
	bool has_other = false;

	if (!stack->rootfs || stack->rootfs->layers.count ||
	    stack->without_target->kind != ANSWER_NONE)
		return false;
	vec_each(other, &stacks->each)
		has_other |= !(*other)->rootfs && (*other)->name && stack->name &&
			     starts_with(stack->name, (*other)->name);
	return has_other;
}

static void offer_run(struct page *page, const struct results *results)
{
	const struct stacks *stacks = results->stacks;
	const struct stack *stack = stacks->each.at[0];

	if (!results->machine || !stacks->targets->count || stacks->answers->kind != ANSWER_LOADS ||
	    !has_chosen(stack) || has_run(stack) ||
	    !stack->roles.at->environment->space.is_on_disk || stack->rootfs)
		return;
	page_gap(page);
	page_say(page, "Still failing? This tries each package: python -m fatscan --run");
}

static void print_all(struct page *page, struct naming *naming, const struct detail *detail,
		      const struct results *results)
{
	naming->most_named = detail->most_named;
	vec_each(stack, &results->stacks->each) {
		if (is_idle_root(results->stacks, *stack) && !page->verbose)
			continue;
		page_gap(page);
		print_stack(page, naming, detail, results, *stack);
	}
	print_scanned(page, results);
	vec_each(note, &results->notes)
		page_fact(page, "Note", "%s", *note);
	print_machine_trouble(page, results);
	offer_run(page, results);
}

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

static void print_screen(struct page *page, struct naming *naming, const struct results *results)
{
	for (size_t i = 0; i < COUNT_OF(details); i++) {
		SCOPED(draft_deinit) struct draft draft;

		draft_init(&draft, page);
		print_all(&draft.page, naming, &details[i], results);
		if (count_lines(draft_text(&draft)) <= SCREEN_LINES || i + 1 == COUNT_OF(details)) {
			page_continue(page, draft_text(&draft));
			return;
		}
	}
}

static void add_blamed_files(struct index *shown, const struct answer *answer)
{
	vec_each(cause, &answer->causes)
		if (cause->fault->file && shown->keys.count < FILES_SHOWN &&
		    !cause_follows_from_first(answer, cause))
			index_add(shown, &cause->fault->file, sizeof(void *), NULL);
}

/* Of a large stack, -v shows the files that were named and those that lead a cause. */
static void print_files(struct page *page, const struct naming *naming, const struct stacks *stacks)
{
	SCOPED(index_deinit) struct index blamed = { 0 };
	size_t count = 0, shown = 0;

	vec_each(file, &stacks->files)
		count += has_view(file);
	add_blamed_files(&blamed, stacks->without_target);
	for (size_t i = 0; i < stacks->targets->count; i++)
		add_blamed_files(&blamed, &stacks->answers[i]);
	vec_each(file, &stacks->files) {
		bool is_named = file->file->place.reach == REACH_NAMED;

		if (!has_view(file) ||
		    !(page->leaves_nothing_out || is_named || count <= 2 * (size_t)FILES_SHOWN ||
		      index_find(&blamed, &file, sizeof(void *), NULL)))
			continue;
		page_file(page, naming, file, stacks->targets,
			  page->leaves_nothing_out || is_named);
		shown++;
	}
	if (shown == count)
		return;
	page_suppliers(page, stacks);
	page_gap(page);
	page_say(page, "-vv shows %s, and every kernel that cannot be used.",
		 words_counted(count - shown, "more file").text);
}

void text_summary(struct page *page, const struct results *results)
{
	SCOPED(naming_deinit) struct naming naming;

	naming_init(&naming, results->stacks, page->verbose);
	if (page->verbose) {
		print_all(page, &naming, page->leaves_nothing_out ? &everything : &next_step,
			  results);
		print_files(page, &naming, results->stacks);
	} else if (page->format == OUTPUT_MARKDOWN) {
		print_all(page, &naming, &in_markdown, results);
	} else {
		/* It is pasted into reports as often as it is read on a terminal. */
		page->width = page->width ? page->width : USUAL_WIDTH;
		print_screen(page, &naming, results);
	}
	page_gap(page);
	vec_each(file, &results->stacks->files)
		page_trials(page, file->file, results->stacks->targets);
}
