/* `fatscan list`: every container and image. */
#include <stdlib.h>

#include "base/demangle.h"
#include "report/file.h"
#include "report/format.h"

static void print_container_line(struct page *page, const struct container *container,
				 size_t number)
{
	static const char *const kernels[] = { [KERNELS_UNKNOWN] = "kernels unknown",
					       [KERNELS_NONE] = "no kernels",
					       [KERNELS_PRESENT] = "has kernels" };
	SCOPED(text_deinit) struct text line = { 0 };
	AUTO(free) char *place = container_place(container);

	text_printf(&line, "%s, %s, %s", place, origin_names[container->origin],
		    kernels[container->has_kernels]);
	if (container->device_link)
		text_printf(&line,
			    container->origin == ORIGIN_RELOCATABLE ? ", input of device link %u" :
								      ", device link %u",
			    container->device_link);
	if (container->managed)
		text_printf(&line, ", managed variables");
	if (container->damaged)
		text_printf(&line, ", damaged");
	if (container->source)
		text_printf(&line, ", from %s", container->source);
	page_say(page, "Container %zu: %s", number, line.data);
}

static void add_notes(struct table *table, const account_list *accounts,
		      const struct container *container, const struct image *image)
{
	SCOPED(text_deinit) struct text notes = { 0 };
	struct label target =
		label_printf("its .target is %s", arch_label("sm_", image->ptx_target).text);
	const char *const words[] = {
		image->ptx_target.sm ? target.text : NULL, image->debug ? "debug" : NULL,
		image->grouped ? "grouped" : NULL,	   image->obfuscated ? "obfuscated" : NULL,
		image->damaged ? "damaged" : NULL,	   image->options,
	};

	vec_each(account, accounts)
		if (load_image_of(account_of(account, container)->load, container) == image)
			text_join(&notes, "; ", "picked on %s",
				  words_target_briefly(account->target).text);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (words[i])
			text_join(&notes, "; ", "%s", words[i]);
	table_text(table, notes.data);
}

static void print_container(struct page *page, const account_list *accounts,
			    const struct container *container)
{
	SCOPED(table_deinit) struct table table = { 0 };

	table_headings(&table, "image|PTX ISA|toolkit|compression|>stored|>unpacked|notes");
	each_image(image, container) {
		table_text(&table, image_label(image).text);
		table_text(&table, image->ptx_isa ? version_label(image->ptx_isa).text : NULL);
		table_cell(&table, "%s%s", words_toolkits(image->toolkit, image->toolkit).text,
			   image->toolkit_inferred ? " (inferred)" : "");
		table_text(&table, codec_names[image->codec]);
		table_text(&table, words_count(image->stored_size).text);
		table_text(&table, words_count(image->unpacked_size).text);
		add_notes(&table, accounts, container, image);
	}
	if (container->image_count)
		table_flush(&table, page);
	vec_each(account, accounts) {
		struct load load = account_of(account, container)->load;
		struct label target = words_target_briefly(account->target);

		if (load.status)
			page_fact(page, outcome_names[load.outcome], "on %s: %s", target.text,
				  words_status(load.status, 0).text);
		else
			page_fact(page, outcome_names[load.outcome], "on %s", target.text);
	}
}

static void print_kernels(struct page *page, const struct kernel_list *kernels)
{
	page_fact(page, "Kernels", "%s", kernels ? words_count(kernels->count).text : "not known");
	for (size_t i = 0; kernels && i < kernels->count; i++) {
		AUTO(free) char *name = demangle(kernels->symbols[i]);

		page_detail(page, "  %s", name);
	}
}

static void print_file(struct page *page, const struct results *results,
		       const struct stack_file *file)
{
	const account_list accounts = { file->accounts, results->stacks->targets->count };
	page_file_heading(page, file);
	vec_each(container, &file->file->containers) {
		page_gap(page);
		print_container_line(page, container,
				     (size_t)(container - file->file->containers.at) + 1);
		print_container(page, &accounts, container);
		if (results->with_kernels && container->has_kernels != KERNELS_NONE)
			print_kernels(page, container->kernels);
	}
}

void text_list(struct page *page, const struct results *results)
{
	bool has_something = false;

	vec_each(note, &results->notes)
		page_say(page, "Note: %s.", *note);
	vec_each(file, &results->stacks->files) {
		bool is_listed =
			file->file->containers.count || file->file->place.reach == REACH_NAMED;

		if (is_listed && !ferror(page->out))
			print_file(page, results, file);
		has_something |= is_listed || file->file->problems.count;
	}
	if (!has_something)
		page_say(page, "No device code in %s.",
			 words_counted(results->stacks->inventory->examined, "file").text);
}

void text_extraction(struct page *page, const struct results *results)
{
	uint64_t size = 0, packed = 0;

	vec_each(note, &results->notes)
		page_say(page, "Note: %s.", *note);
	vec_each(written, results->extracted) {
		size += written->size;
		packed += written->is_packed;
		if (page->verbose)
			page_say(page, "%s", written->output);
	}
	page_say(page, "Wrote %s (%s) to %s",
		 words_counted(results->extracted->count, "image").text, words_size(size).text,
		 results->folder);
	if (packed)
		page_say(
			page,
			"The *.packed files (%s) are as they were stored: obfuscated, or compressed in an unknown way.",
			words_count(packed).text);
}
