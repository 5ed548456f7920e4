/* Tab-separated values. A column keeps its name and place; new ones go at the end. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/demangle.h"
#include "report/format.h"

static void add_version(struct table *table, unsigned version)
{
	table_text(table, version ? version_label(version).text : NULL);
}

static void add_number(struct table *table, uint64_t number)
{
	table_cell(table, "%" PRIu64, number);
}

static void add_truth(struct table *table, bool value)
{
	table_text(table, value ? "true" : "false");
}

static void add_blanks(struct table *table, size_t count)
{
	while (count--)
		table_text(table, NULL);
}

/* @target is -1 where there is none. */
static void add_summary_row(struct table *table, const struct stacks *stacks,
			    const struct stack_file *file, ptrdiff_t target)
{
	const struct file *facts = file->file;

	table_text(table, facts->path);
	if (target < 0) {
		add_blanks(table, 7);
	} else {
		const struct target *machine = &stacks->targets->at[target];
		struct code_answer answer = file->accounts[target].answer;

		table_text(table, machine->gpu);
		table_text(table, cc_label(machine->sm).text);
		table_text(table, driver_label(&machine->driver).text);
		add_version(table, driver_known_cuda(&machine->driver));
		table_text(table, verdict_names[answer.verdict.kind]);
		table_text(table, cuda_status_name(answer.verdict.cause.status));
		table_text(table, reason_names[answer.verdict.cause.reason]);
	}
	add_number(table, facts->containers.count);
	add_number(table, file_device_code_size(facts));
	add_version(table, file->profile.newest_toolkit);
	table_text(table, words_branch(file->coverage->floor).text);
	add_number(table, facts->problems.count);
	table_text(table, target < 0 ? NULL : answer_names[file->accounts[target].kind]);
	table_text(table, target < 0 ? NULL : answer_names[file->stack->answers[target].kind]);
	table_text(table, facts->owner ? facts->owner->name : NULL);
	table_text(table, exclusion_names[file->exclusion]);
}

void tsv_summary(struct page *page, const struct results *results)
{
	const struct stacks *stacks = results->stacks;
	SCOPED(table_deinit) struct table table = { 0 };

	table_headings(
		&table,
		"path|gpu|cc|driver|cuda|verdict|error|reason|container_count|device_code_size|toolkit|driver_floor|problem_count|answer|stack_answer|package|left_out");
	vec_each(file, &stacks->files) {
		if (file_is_plain(file->file) && !file->set)
			continue;
		if (!stacks->targets->count)
			add_summary_row(&table, stacks, file, -1);
		for (size_t i = 0; i < stacks->targets->count; i++)
			add_summary_row(&table, stacks, file, (ptrdiff_t)i);
		table_flush(&table, page);
	}
	table_flush(&table, page);
}

static void add_container_cells(struct table *table, const struct file *file,
				const struct container *container)
{
	table_text(table, file->path);
	add_number(table, (uint64_t)(container - file->containers.at) + 1);
	table_text(table, container->section);
	add_number(table, container->offset);
	table_text(table, origin_names[container->origin]);
	if (container->has_kernels == KERNELS_UNKNOWN)
		add_blanks(table, 1);
	else
		add_truth(table, container->has_kernels == KERNELS_PRESENT);
	table_text(table, container->member);
	table_text(table, container->source);
}

static void add_image_cells(struct table *table, const account_list *accounts,
			    const struct container *container, const struct image *image)
{
	table_text(table, image_kind_names[image->kind]);
	table_text(table, image_label(image).text);
	add_version(table, image->ptx_isa);
	add_version(table, image->toolkit);
	add_truth(table, image->toolkit_inferred);
	table_text(table, codec_names[image->codec]);
	add_number(table, image->stored_size);
	add_number(table, image->unpacked_size);
	add_truth(table, image->debug);
	table_text(table, image->options);
	vec_each(account, accounts) {
		struct load load = account_of(account, container)->load;
		bool another_was_picked =
			!load.input && load.image >= 0 && load_image_of(load, container) != image;

		table_text(table, another_was_picked ? NULL : outcome_names[load.outcome]);
	}
}

static void add_kernel_rows(struct table *table, const struct file *file,
			    const struct container *container)
{
	for (size_t i = 0; container->kernels && i < container->kernels->count; i++) {
		AUTO(free) char *name = demangle(container->kernels->symbols[i]);

		add_container_cells(table, file, container);
		table_text(table, container->kernels->symbols[i]);
		table_text(table, name);
	}
}

void tsv_list(struct page *page, const struct results *results)
{
	const target_list *targets = results->stacks->targets;
	SCOPED(table_deinit) struct table table = { 0 };

	table_headings(&table,
		       "path|container_number|section|offset|origin|has_kernels|member|source");
	if (results->with_kernels)
		table_headings(&table, "symbol|kernel");
	else
		table_headings(
			&table,
			"kind|arch|ptx_isa|toolkit|toolkit_inferred|compression|stored_size|unpacked_size|debug|options");
	for (size_t i = 0; !results->with_kernels && i < targets->count; i++)
		table_heading(&table, words_target_briefly(&targets->at[i]).text);
	table_flush(&table, page);
	vec_each(file, &results->stacks->files) {
		const account_list accounts = { file->accounts, targets->count };
		vec_each(container, &file->file->containers) {
			if (results->with_kernels)
				add_kernel_rows(&table, file->file, container);
			for (size_t i = 0; !results->with_kernels && i < container->image_count;
			     i++) {
				add_container_cells(&table, file->file, container);
				add_image_cells(&table, &accounts, container,
						&container->images[i]);
			}
			table_flush(&table, page);
		}
	}
}

void tsv_extraction(struct page *page, const struct results *results)
{
	SCOPED(table_deinit) struct table table = { 0 };

	table_headings(&table, "output|path|container_number|arch|unpacked_size");
	vec_each(written, results->extracted) {
		table_text(&table, written->output);
		table_text(&table, written->path);
		add_number(&table, written->container + 1);
		table_text(&table, written->arch.text);
		add_number(&table, written->size);
	}
	table_flush(&table, page);
}
