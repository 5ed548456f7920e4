#include "report/file.h"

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

	if (!file->linked && !file->problems.count && file->format == FORMAT_ELF)
		return "ELF object";
	if (!file->linked && !file->problems.count && file->format == FORMAT_PE)
		return "COFF object";
	return words[file->format];
}

static void add_toolkits(struct text *line, const struct profile *profile)
{
	bool was_read = false;

	vec_each(shape, &profile->shapes)
		each_image(image, shape->example)
			was_read |= image->toolkit && !image->toolkit_inferred;
	if (profile->newest_toolkit)
		text_printf(line, "; built by CUDA %s%s",
			    words_toolkits(profile->oldest_toolkit, profile->newest_toolkit).text,
			    was_read ? "" : " (inferred)");
}

static size_t count_containers(const struct file *file)
{
	size_t count = 0;

	vec_each(container, &file->containers)
		count += 1 + container->repeats;
	return count;
}

void page_file_heading(struct page *page, const struct stack_file *stack_file)
{
	const struct file *file = stack_file->file;
	SCOPED(text_deinit) struct text line = { 0 };
	const char *path = file->path;

	text_printf(&line, "%s", format_words(file));
	if (file->machine)
		text_printf(&line, " %s", file->machine);
	text_printf(&line, ", %s", words_size(file->size).text);
	if (file->containers.count)
		text_printf(&line, "; device code %s in %s",
			    words_size(file_device_code_size(file)).text,
			    words_counted(count_containers(file), "container").text);
	else
		text_printf(&line, file->problems.count ? "; not read whole" : "; no device code");
	add_toolkits(&line, &stack_file->profile);

	struct phrase shortened = words_tail(path, page->width - 1);
	if (page->width && !page->verbose)
		path = shortened.text;
	page_gap(page);
	if (file->format == FORMAT_OTHER && file->problems.count && !file->containers.count)
		page_say(page, "%s: could not be read", path);
	else
		page_say(page, "%s: %s", path, line.data);
}

/* Once a device link has code of its own, its inputs are only a fallback. */
static bool is_spent_input(const struct profile *profile, const struct container *container)
{
	if (container->origin != ORIGIN_RELOCATABLE || !profile->file->linked)
		return false;
	vec_each(shape, &profile->shapes)
		if (shape->counts && shape->example->image_count &&
		    shape->example->origin != ORIGIN_RELOCATABLE)
			return true;
	return false;
}

static bool is_shown(const struct profile *profile, const struct container *container)
{
	return container->origin != ORIGIN_LINK_STUB && !is_spent_input(profile, container) &&
	       (container->origin != ORIGIN_EMBEDDED || profile->by_embedded);
}

static struct image_row *row_for(struct image_rows *rows, const struct image *image)
{
	const unsigned key[] = { image->kind, image->kind == IMAGE_UNKNOWN ? image->raw_kind : 0,
				 image->arch.sm, (unsigned char)image->arch.suffix };

	return index_item(&rows->labels, &rows->rows, key, sizeof(key));
}

static int compare_rows(const void *a, const void *b)
{
	const struct image *x = &((const struct image_row *)a)->image,
			   *y = &((const struct image_row *)b)->image;

	if (x->kind != y->kind)
		return COMPARE(x->kind, y->kind);
	return arch_equal(x->arch, y->arch) ? COMPARE(x->raw_kind, y->raw_kind) :
					      arch_compare(x->arch, y->arch);
}

static void collect_rows(struct image_rows *rows, const struct stack_file *file)
{
	vec_each(container, &file->file->containers) {
		if (!is_shown(&file->profile, container))
			continue;
		rows->containers += 1 + container->repeats;
		each_image(image, container) {
			struct image_row *row = row_for(rows, image);

			if (!row->containers || image->ptx_isa > row->image.ptx_isa)
				row->image = *image;
			row->containers += row->last != container ? 1 + container->repeats : 0;
			row->last = container;
			row->stored_size += image->stored_size;
		}
	}
	for (size_t i = 0; i < file->profile.shapes.count; i++) {
		const struct container *example = file->profile.shapes.at[i].example;

		for (size_t j = 0; is_shown(&file->profile, example) && j < example->image_count;
		     j++)
			row_for(rows, &example->images[j])->gpus |= file->picks[i][j];
	}
	vec_sort(&rows->rows, compare_rows);
}

static struct phrase what_it_serves(const struct image_row *row)
{
	static const char *const others[IMAGE_KIND_COUNT] = {
		[IMAGE_LTO] = "input for nvJitLink",
		[IMAGE_RELOCATABLE_PTX] = "input for a later link",
		[IMAGE_TILE_IR] = "not judged",
		[IMAGE_UNKNOWN] = "not judged",
	};
	uint64_t discrete = row->gpus & gpus_discrete();

	if (row->image.kind == IMAGE_SASS)
		return words_gpus(discrete ? discrete : row->gpus, true);
	if (row->image.kind != IMAGE_PTX)
		return phrase_printf("%s", others[row->image.kind]);
	return phrase_printf("%s%s (PTX ISA %s)", words_gpus_briefly(row->gpus).text,
			     row->gpus ? ", by JIT" : "", version_label(row->image.ptx_isa).text);
}

static void print_image_table(struct page *page, const struct image_rows *rows)
{
	SCOPED(table_deinit) struct table table = { 0 };
	size_t room = page->width && !page->verbose ? MAX(page->width, 60) - 38 : SIZE_MAX;

	table_headings(&table, "code|>containers|>stored|serves");
	vec_each(row, &rows->rows) {
		table_text(&table, image_label(&row->image).text);
		table_cell(&table, "%zu/%zu", row->containers, rows->containers);
		table_text(&table, row->stored_size ? words_size(row->stored_size).text : NULL);
		table_text(&table, words_head(what_it_serves(row).text, room).text);
	}
	table_flush(&table, page);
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

static void print_embedded(struct page *page, const struct stack_file *file)
{
	uint64_t count = 0, size = 0;

	vec_each(container, &file->file->containers) {
		count += container->origin == ORIGIN_EMBEDDED ? 1 + container->repeats : 0;
		size += container->origin == ORIGIN_EMBEDDED ? container->size : 0;
	}
	if (count)
		page_fact(page, "Embedded",
			  "%s (%s) outside nvcc's sections, for the program to pick from",
			  words_counted(count, "container").text, words_size(size).text);
}

void page_file_contents(struct page *page, const struct stack_file *file, size_t most_rows)
{
	struct image_rows rows = { 0 };

	page_file_heading(page, file);
	collect_rows(&rows, file);
	if (rows.rows.count && rows.rows.count <= most_rows)
		print_image_table(page, &rows);
	else
		print_image_lines(page, &rows);
	print_embedded(page, file);
	if (file->file->containers.count)
		print_runtime(page, &file->file->runtime);
	if (file->file->links_nvrtc || file->file->links_nvjitlink)
		page_fact(
			page, "Note",
			"it links %s, and the kernels that it compiles at run time are not seen here",
			file->file->links_nvrtc ? "NVRTC" : "nvJitLink");
	index_deinit(&rows.labels);
	vec_deinit(&rows.rows);
}

const char *words_exclusion(enum exclusion exclusion)
{
	static const char *const words[EXCLUSION_COUNT] = {
		[EXCLUSION_IGNORED] = "--ignore takes it",
		[EXCLUSION_UNMATCHED] = "--match takes none of its code",
		[EXCLUSION_LOOSE_IMAGE] = "it is loose code that a program picks from",
		[EXCLUSION_NOT_LINKED] = "it is for linking, and is never loaded as it is",
		[EXCLUSION_TOOL] = "it is for NVIDIA's profilers and debuggers",
		[EXCLUSION_DRIVER] = "it is part of the driver",
		[EXCLUSION_CACHE] = "it lies in an installer's cache",
		[EXCLUSION_HIDDEN] = "another copy is taken in its place",
		[EXCLUSION_PLUG_IN] = "its package is made to work without CUDA",
		[EXCLUSION_LEFT_OVER] =
			"nothing loads or requires it, and another release of it is in use",
		[EXCLUSION_UNUSED_ARCHIVE] = "it is an archive that nothing loads",
		[EXCLUSION_OTHER_SYSTEM] =
			"it is for Windows, and its package has builds for Linux",
	};

	return words[exclusion];
}

struct phrase words_serves(const struct stack_file *file)
{
	if (file->file->problems.count)
		return phrase_printf("not read whole");
	if (!file->profile.has_kernels)
		return phrase_printf(file->file->containers.count ? "no kernels" :
								    "no device code");

	const struct coverage *coverage = file->coverage;
	uint64_t served = coverage_served(coverage) & stack_file_possible_gpus(file);
	if (!served)
		return phrase_printf(coverage->unknown ? "unknown" : "no GPU");
	if (coverage->partial)
		return phrase_printf("%s, in part", words_gpus_briefly(served).text);
	return phrase_printf("%s%s", words_gpus_briefly(served).text,
			     coverage->native ? "" : ", by JIT");
}

static void print_facts(struct page *page, const struct stack_file *file)
{
	const struct file *facts = file->file;
	const struct coverage *coverage = file->coverage;

	if (facts->device_link_missing)
		page_fact(page, "Broken", "its device link is missing, so it cannot be opened");
	else if (file->profile.has_kernels && !facts->problems.count)
		page_coverage(page, coverage, stack_file_possible_gpus(file));
	else if (facts->containers.count && !facts->problems.count)
		page_fact(page, "Kernels", "none");
	if (coverage->floor)
		page_fact(page, "Driver", "%s", words_floor(coverage).text);
	if (file->profile.driver_function)
		page_fact(page, "Calls", "%s, which drivers have from %s on",
			  file->profile.driver_function,
			  words_branch(file->profile.driver_function_since).text);
	if (facts->owner)
		page_fact(page, "Package", "%s", name_of_package(facts->owner).text);
	if (words_exclusion(file->exclusion))
		page_fact(page, "Left out", "of the answer: %s", words_exclusion(file->exclusion));
	if (facts->problems.count && facts->containers.count)
		page_fact(page, "Unread", "%s, so this is not the whole picture",
			  words_counted(facts->problems.count, "problem").text);
}

void page_file(struct page *page, const struct naming *naming, const struct stack_file *file,
	       const target_list *targets, bool with_kernels)
{
	size_t count =
		file->file->containers.count || file->profile.driver_function ? targets->count : 0;
	page_file_contents(page, file, SIZE_MAX);
	print_facts(page, file);
	page_links(page, file);
	for (size_t i = 0; i < count; i++) {
		SCOPED(explanation_deinit) struct explanation explanation;
		enum verdict_kind kind = file->accounts[i].answer.verdict.kind;

		explain_verdict(&explanation, naming, &file->accounts[i]);
		page_tagged(page, verdict_tone(kind), words_tag(verdict_names[kind]).text, "%s: %s",
			    words_target(&targets->at[i]).text, explanation.headline);
		page_explanation(page, &explanation, true);
	}
	if (with_kernels)
		page_stranded(page, file->accounts, count);
}

void page_coverage(struct page *page, const struct coverage *coverage, uint64_t possible_gpus)
{
	const struct {
		const char *label;
		uint64_t gpus;
	} facts[] = {
		{ "Native", coverage->native },
		{ "JIT", coverage->jit },
		{ "Partly", coverage->partial },
		{ "Unknown", coverage->unknown },
		{ "No code", gpus_worth_naming(gpus_all() &
					       ~(coverage_served(coverage) | coverage->unknown)) },
	};

	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (facts[i].gpus & possible_gpus)
			page_fact(page, facts[i].label, "%s",
				  words_gpus(facts[i].gpus & possible_gpus, true).text);
}
