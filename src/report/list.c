#include "report/list.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "report/file.h"

static struct load load_on(const struct assessment *assessment, const struct container *container,
			   size_t target)
{
	return assessment->judgements[target].loads[shape_number(&assessment->judge, container)];
}

static bool is_picked(struct load load, const struct container *container,
		      const struct image *image)
{
	return !load.input && load.image == image - container->images;
}

static void print_container_line(struct page *page, const struct container *container,
				 size_t number)
{
	static const char *const kernels[] = { "kernels unknown", "no kernels", "has kernels" };
	SCOPED(text_deinit) struct text line = { 0 };
	AUTO(free) char *place = container_place(container);

	text_printf(&line, "%s, %s, %s", place, origin_names[container->origin],
		    kernels[container->has_kernels]);
	if (container->device_link)
		text_printf(&line,
			    container->origin == ORIGIN_RELOCATABLE ? ", input of device link %u" :
								      ", device link %u",
			    container->device_link);
	text_printf(&line, "%s%s", container->managed ? ", managed variables" : "",
		    container->damaged ? ", damaged" : "");
	if (container->source)
		text_printf(&line, ", from %s", container->source);
	page_say(page, "Container %zu: %s", number, line.data);
}

static void add_notes(struct table *table, const struct assessment *assessment,
		      const struct container *container, const struct image *image)
{
	SCOPED(text_deinit) struct text notes = { 0 };
	const char *const words[] = {
		image->debug ? "debug" : NULL,
		image->grouped ? "grouped" : NULL,
		image->obfuscated ? "obfuscated" : NULL,
		image->damaged ? "damaged" : NULL,
		image->options,
	};

	for (size_t i = 0; i < assessment->target_count; i++)
		if (is_picked(load_on(assessment, container, i), container, image))
			text_join(&notes, "; ", "picked on %s",
				  words_target_briefly(assessment->judgements[i].target).text);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (words[i])
			text_join(&notes, "; ", "%s", words[i]);
	table_text(table, notes.data);
}

static void print_container(struct page *page, const struct assessment *assessment,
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
		add_notes(&table, assessment, container, image);
	}
	if (container->image_count)
		table_flush(&table, page);
	for (size_t i = 0; i < assessment->target_count; i++) {
		struct load load = load_on(assessment, container, i);

		page_fact(page, outcome_names[load.outcome], "on %s%s%s",
			  words_target_briefly(assessment->judgements[i].target).text,
			  load.status ? ": " : "",
			  load.status ? words_status(load.status, 0).text : "");
	}
}

void report_list(struct page *page, const struct assessment *assessment, bool with_kernels)
{
	page_gap(page);
	report_file_heading(page, assessment);
	vec_each(container, &assessment->file->containers) {
		page_gap(page);
		print_container_line(page, container,
				     (size_t)(container - assessment->file->containers.at) + 1);
		print_container(page, assessment, container);
		if (!with_kernels || container->has_kernels == ANSWER_NO)
			continue;
		page_fact(page, "Kernels", "%s",
			  container->kernels ? words_count(container->kernels->count).text :
					       "not known");
		page_kernels(page, container->kernels, SIZE_MAX);
	}
}

void list_tsv_headings(struct table *table, const target_list *targets, bool with_kernels)
{
	table_headings(table,
		       "path|container_number|section|offset|origin|has_kernels|member|source");
	table_headings(
		table,
		with_kernels ?
			"symbol|kernel" :
			"kind|arch|ptx_isa|toolkit|toolkit_inferred|compression|stored_size|unpacked_size|debug|options");
	for (size_t i = 0; !with_kernels && i < targets->count; i++)
		table_heading(table, words_target_briefly(&targets->at[i]).text);
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void add_container_cells(struct table *table, const struct file *file,
				const struct container *container)
{
	table_text(table, file->path);
	table_cell(table, "%td", container - file->containers.at + 1);
	table_text(table, container->section);
	table_cell(table, "%" PRIu64, container->offset);
	table_text(table, origin_names[container->origin]);
	table_text(table,
		   container->has_kernels ? truth(container->has_kernels == ANSWER_YES) : NULL);
	table_text(table, container->member);
	table_text(table, container->source);
}

static void add_image_cells(struct table *table, const struct assessment *assessment,
			    const struct container *container, const struct image *image)
{
	table_text(table, image_kind_names[image->kind]);
	table_text(table, image_label(image).text);
	table_text(table, image->ptx_isa ? version_label(image->ptx_isa).text : NULL);
	table_text(table, words_toolkits(image->toolkit, image->toolkit).text);
	table_text(table, truth(image->toolkit_inferred));
	table_text(table, codec_names[image->codec]);
	table_cell(table, "%" PRIu64, image->stored_size);
	table_cell(table, "%" PRIu64, image->unpacked_size);
	table_text(table, truth(image->debug));
	table_text(table, image->options);
	for (size_t i = 0; i < assessment->target_count; i++) {
		struct load load = load_on(assessment, container, i);

		table_text(table,
			   is_picked(load, container, image) || load.input || load.image < 0 ?
				   outcome_names[load.outcome] :
				   NULL);
	}
}

void list_tsv_add(struct table *table, const struct assessment *assessment, bool with_kernels)
{
	vec_each(container, &assessment->file->containers) {
		for (size_t i = 0;
		     with_kernels && container->kernels && i < container->kernels->count; i++) {
			AUTO(free) char *name = demangle(container->kernels->symbols[i]);

			add_container_cells(table, assessment->file, container);
			table_text(table, container->kernels->symbols[i]);
			table_text(table, name);
		}
		for (size_t i = 0; !with_kernels && i < container->image_count; i++) {
			add_container_cells(table, assessment->file, container);
			add_image_cells(table, assessment, container, &container->images[i]);
		}
	}
}
