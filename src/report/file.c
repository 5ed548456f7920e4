#include "report/file.h"

#include "base/demangle.h"
#include "base/index.h"

/* Beyond these, a report gets terser, so that it stays on one screen. */
#define MAX_IMAGE_ROWS 10
#define MAX_EXPLAINED_TARGETS 3

struct image_row {
	struct image image;
	size_t containers;
	const struct container *last;
	uint64_t stored_size, gpus;
};

struct image_rows {
	struct index labels;
	VEC(struct image_row) rows;
	size_t containers;
};

static const char *format_words(const struct file *file)
{
	static const char *const words[FORMAT_COUNT] = {
		"no known format", "ELF", "PE", "static library", "fatbin", "cubin", "PTX"
	};

	if (file->linked || file->problems.count)
		return words[file->format];
	return file->format == FORMAT_ELF ? "ELF object" :
	       file->format == FORMAT_PE  ? "COFF object" :
					    words[file->format];
}

static void print_on_two_lines(struct page *page, const char *path, const char *facts)
{
	page_say(page, "%s:", path);
	page_say(page, "%s", facts);
}

void report_file_heading(struct page *page, const struct assessment *assessment)
{
	const struct file *file = assessment->file;
	SCOPED(text_deinit) struct text line = { 0 };
	bool was_read = false;

	text_printf(&line, "%s%s%s, %s", format_words(file), file->machine ? " " : "",
		    file->machine ? file->machine : "", words_size(file->size).text);
	if (file->containers.count)
		text_printf(&line, "; device code %s in %s",
			    words_size(file_device_code_size(file)).text,
			    words_counted(file->containers.count, "container").text);
	else
		text_printf(&line, file->problems.count ? "; not read whole" : "; no device code");
	vec_each(shape, &assessment->judge.shapes)
		each_image(image, shape->example)
			was_read |= image->toolkit && !image->toolkit_inferred;
	if (assessment->newest_toolkit)
		text_printf(
			&line, "; built by CUDA %s%s",
			words_toolkits(assessment->oldest_toolkit, assessment->newest_toolkit).text,
			was_read ? "" : " (inferred)");
	if (file->format == FORMAT_OTHER && file->problems.count && !file->containers.count)
		page_say(page, "%s: could not be read", file->path);
	else if (strlen(file->path) + line.size < 98 || page->format != OUTPUT_TEXT)
		page_say(page, "%s: %s", file->path, line.data);
	else
		print_on_two_lines(page, file->path, line.data);
}

static bool is_shown(const struct judge *judge, const struct container *container)
{
	return container->origin != ORIGIN_LINK_STUB &&
	       (container->origin != ORIGIN_EMBEDDED || judge->by_embedded);
}

static struct image_row *row_for(struct image_rows *rows, const struct image *image)
{
	const unsigned key[] = { image->kind, image->kind == IMAGE_UNKNOWN ? image->raw_kind : 0,
				 image->arch.sm, (unsigned char)image->arch.suffix };

	return index_item(&rows->labels, &rows->rows, key, sizeof(key));
}

static void mark_picks(struct image_rows *rows, const struct judge *judge)
{
	AUTO(free) struct load *loads = memory_zeroed(judge->shapes.count, sizeof(*loads));

	each_gpu(gpu, gpus_all()) {
		struct target target = target_for_gpu(gpu_sm(gpu));

		judge_target(judge, &target, loads);
		for (size_t i = 0; i < judge->shapes.count; i++) {
			const struct container *container =
				loads[i].input ? loads[i].input : judge->shapes.at[i].example;

			if (load_succeeds(loads[i]) && is_shown(judge, container))
				row_for(rows, &container->images[loads[i].image])->gpus |=
					ARCH_BIT(gpu);
		}
	}
}

static int compare_rows(const void *a, const void *b)
{
	const struct image *x = &((const struct image_row *)a)->image,
			   *y = &((const struct image_row *)b)->image;

	return x->kind != y->kind	      ? COMPARE(x->kind, y->kind) :
	       arch_compare(x->arch, y->arch) ? arch_compare(x->arch, y->arch) :
						COMPARE(x->raw_kind, y->raw_kind);
}

static void collect_rows(struct image_rows *rows, const struct judge *judge)
{
	vec_each(container, &judge->file->containers) {
		if (!is_shown(judge, container))
			continue;
		rows->containers++;
		each_image(image, container) {
			struct image_row *row = row_for(rows, image);

			if (!row->containers || image->ptx_isa > row->image.ptx_isa)
				row->image = *image;
			row->containers += row->last != container;
			row->last = container;
			row->stored_size += image->stored_size;
		}
	}
	mark_picks(rows, judge);
	vec_sort(&rows->rows, compare_rows);
}

static void print_image_table(struct page *page, const struct image_rows *rows)
{
	static const char *const others[IMAGE_KIND_COUNT] = {
		[IMAGE_LTO] = "input for nvJitLink",
		[IMAGE_RELOCATABLE_PTX] = "input for a later link",
		[IMAGE_TILE_IR] = "not judged",
		[IMAGE_UNKNOWN] = "not judged",
	};
	SCOPED(table_deinit) struct table table = { 0 };

	table_headings(&table, "image|>containers|>stored|serves");
	vec_each(row, &rows->rows) {
		table_text(&table, image_label(&row->image).text);
		table_cell(&table, "%zu/%zu", row->containers, rows->containers);
		table_text(&table, words_size(row->stored_size).text);
		if (row->image.kind == IMAGE_PTX)
			table_cell(&table, "%s%s (PTX ISA %s)", words_gpus_briefly(row->gpus).text,
				   row->gpus ? ", by JIT" : "",
				   version_label(row->image.ptx_isa).text);
		else
			table_text(&table, row->image.kind == IMAGE_SASS ?
						   words_gpus(row->gpus & gpus_discrete() ?
								      row->gpus & gpus_discrete() :
								      row->gpus,
							      true)
							   .text :
						   others[row->image.kind]);
	}
	table_flush(&table, page);
	page_gap(page);
}

static void print_image_lines(struct page *page, const struct image_rows *rows)
{
	static const char *const labels[IMAGE_KIND_COUNT] = { "SASS",	  "PTX",     "LTO IR",
							      "Link PTX", "Tile IR", "Other" };

	for (enum image_kind kind = 0; kind < IMAGE_KIND_COUNT; kind++) {
		SCOPED(text_deinit) struct text line = { 0 };
		unsigned isa = 0;

		vec_each(row, &rows->rows) {
			if (row->image.kind != kind)
				continue;
			text_join(&line, " ", "%s", image_label(&row->image).text);
			isa = MAX(isa, row->image.ptx_isa);
		}
		if (line.size)
			page_fact(page, labels[kind], "%s%s", words_head(line.data, 240).text,
				  isa ? label_printf(" (ISA %s)", version_label(isa).text).text :
					"");
	}
}

static void print_runtime(struct page *page, const struct runtime *runtime)
{
	struct label version = runtime->version < CUDA_MINOR_COMPATIBILITY ?
				       version_label(runtime->version) :
				       label_printf("%u", version_major(runtime->version));

	if (runtime->linkage == LINKAGE_SHARED)
		page_fact(page, "Runtime", "%s",
			  runtime->library ? runtime->library : version.text);
	else if (runtime->linkage == LINKAGE_STATIC && runtime->version)
		page_fact(page, "Runtime", "CUDA %s, linked statically (version inferred)",
			  version.text);
}

static void print_facts(struct page *page, const struct assessment *assessment)
{
	const struct coverage *coverage = &assessment->coverage;
	const struct file *file = assessment->file;
	uint64_t embedded = 0, embedded_size = 0;

	vec_each(container, &file->containers) {
		embedded += container->origin == ORIGIN_EMBEDDED;
		embedded_size += container->origin == ORIGIN_EMBEDDED ? container->size : 0;
	}
	if (embedded)
		page_fact(page, "Embedded", "%s (%s) outside nvcc's sections, %s",
			  words_counted(embedded, "container").text, words_size(embedded_size).text,
			  assessment->judge.by_embedded ? "for the program to pick from" :
							  "not counted here");
	if (file->containers.count)
		print_runtime(page, &file->runtime);
	if (file->device_link_missing)
		page_fact(page, "Broken", "its device link is missing, so it cannot be opened");
	else if (assessment->has_kernels && !file->problems.count)
		page_coverage(page, coverage);
	else if (file->containers.count && !file->problems.count)
		page_fact(page, "Kernels", "none");
	if (coverage->floor)
		page_fact(page, "Driver", "%s", words_floor(coverage).text);
	if (coverage->harmful_below)
		page_fact(page, "Driver", "%s or newer, or its PTX can fail at start-up",
			  words_branch(coverage->harmful_below).text);
	if (file->links_nvrtc || file->links_nvjitlink)
		page_fact(page, "Note",
			  "it links %s; what it compiles at run time is beyond any prediction",
			  file->links_nvrtc ? "NVRTC" : "nvJitLink");
	if (file->problems.count && file->containers.count)
		page_fact(page, "Unread", "%s, so this is not the whole picture",
			  words_counted(file->problems.count, "problem").text);
}

static bool strands(const struct assessment *assessment, const struct judgement *judgement,
		    const struct container *container)
{
	const struct container *culprit = judgement->verdict.culprit;
	/* A link of PTX alone is empty, and its kernels are in its inputs. */
	bool stands_in =
		culprit && !culprit->image_count && container->device_link == culprit->device_link;

	return culprit && container->image_count && !assessment->judge.by_embedded &&
	       (stands_in || container_counts(&assessment->judge, container)) &&
	       judgement->loads[shape_number(&assessment->judge, container)].outcome ==
		       OUTCOME_FAILS;
}

bool container_is_stranded(const struct container *container, const void *context)
{
	const struct assessment *assessment = context;

	for (size_t i = 0; i < assessment->target_count; i++)
		if (strands(assessment, &assessment->judgements[i], container))
			return true;
	return false;
}

void page_kernels(struct page *page, const struct kernel_list *kernels, size_t limit)
{
	for (size_t i = 0; kernels && i < MIN(kernels->count, limit); i++) {
		AUTO(free) char *name = demangle(kernels->symbols[i]);

		page_detail(page, "  %s", limit == SIZE_MAX ? name : words_head(name, 200).text);
	}
	if (kernels && kernels->count > limit)
		page_detail(page, "  and %s more; \"fatscan list --kernels\" names them all",
			    words_count(kernels->count - limit).text);
}

static void print_stranded(struct page *page, const struct assessment *assessment,
			   const struct judgement *judgement)
{
	for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
		vec_each(container, &assessment->file->containers) {
			if (!strands(assessment, judgement, container) ||
			    gap_of(container,
				   judgement->loads[shape_number(&assessment->judge, container)],
				   judgement->target->sm) != gap)
				continue;
			page_detail(page, "Stranded in %s (%s):", words_container(container).text,
				    words_images(container).text);
			page_kernels(page, container->kernels, 20);
		}
	}
}

static void print_verdicts(struct page *page, const struct assessment *assessment)
{
	size_t explained = 0, partial = 0;
	bool held_back = false;

	for (size_t i = 0; i < assessment->target_count; i++) {
		const struct judgement *judgement = &assessment->judgements[i];
		enum verdict_kind kind = judgement->verdict.kind;
		SCOPED(explanation_deinit) struct explanation explanation;

		explanation_init(&explanation, assessment, judgement);
		page_tagged(page, verdict_tone(kind), verdict_tag(kind).text, "%s: %s",
			    words_target(judgement->target).text, explanation.headline);
		partial += kind == VERDICT_PARTIAL;
		if (!explanation.lines.count)
			continue;
		if (page->verbose ||
		    (kind == VERDICT_PARTIAL ? partial == 1 : explained++ < MAX_EXPLAINED_TARGETS))
			page_explanation(page, &explanation);
		else
			held_back = true;
		if (page->verbose)
			print_stranded(page, assessment, judgement);
	}
	if (!page->verbose && (partial || held_back)) {
		page_gap(page);
		page_say(
			page,
			partial ?
				"Partial is normal for a library that picks kernels by GPU; -v names the stranded kernels." :
				"-v explains every verdict.");
	}
}

void report_file(struct page *page, const struct assessment *assessment)
{
	struct image_rows rows = { 0 };

	report_file_heading(page, assessment);
	page_gap(page);
	collect_rows(&rows, &assessment->judge);
	if (rows.rows.count &&
	    (page->verbose || rows.rows.count + assessment->target_count <= MAX_IMAGE_ROWS))
		print_image_table(page, &rows);
	else
		print_image_lines(page, &rows);
	print_facts(page, assessment);
	page_gap(page);
	if (assessment->file->containers.count)
		print_verdicts(page, assessment);
	index_deinit(&rows.labels);
	vec_deinit(&rows.rows);
}
