/* `fatscan size` in words, and as TSV. */
#include <inttypes.h>
#include <string.h>

#include "report/archs.h"
#include "report/change.h"
#include "report/format.h"

#define ROWS_SHOWN 12
#define ARCH_ROWS_SHOWN 40
#define NAME_WIDTH 50

static void add_size(struct table *table, const struct page *page, uint64_t size)
{
	table_text(table, page->format == OUTPUT_TSV ? label_printf("%" PRIu64, size).text :
						       words_size(size).text);
}

static void add_count(struct table *table, const struct page *page, const struct size_row *row)
{
	if (row->is_overhead)
		table_text(table, NULL);
	else if (page->format == OUTPUT_TSV)
		table_cell(table, "%" PRIu64, row->count);
	else
		table_text(table, words_count(row->count).text);
}

/* A name's end tells most, be it a path or a template in nested namespaces. */
static struct phrase shorten(const char *name)
{
	struct phrase tail = words_tail(name, NAME_WIDTH);
	const char *boundary = strpbrk(tail.text, ":/");

	if (strlen(name) <= NAME_WIDTH || !boundary)
		return tail;
	return words_head(label_printf("...%s", boundary + strspn(boundary, ":")).text, NAME_WIDTH);
}

static void add_row(struct table *table, const struct page *page, const struct sizes *sizes,
		    const struct size_row *row)
{
	bool is_tsv = page->format == OUTPUT_TSV;

	table_text(table, page->verbose || page->format != OUTPUT_TEXT ? row->name :
									 shorten(row->name).text);
	add_count(table, page, row);
	add_size(table, page, row->stored_size);
	add_size(table, page, row->unpacked_size);
	if (!is_tsv)
		table_cell(table, "%.1f%%",
			   100.0 * (double)row->stored_size / (double)MAX(sizes->stored_size, 1));
	if (sizes->by != SIZE_BY_KERNEL)
		return;
	if (row->duplicates || is_tsv)
		add_size(table, page, row->duplicate_size);
	else
		table_text(table, NULL);
}

static void add_up(struct size_row *sum, const struct size_row *row)
{
	sum->count += row->count;
	sum->stored_size += row->stored_size;
	sum->unpacked_size += row->unpacked_size;
	sum->duplicates += row->duplicates;
	sum->duplicate_size += row->duplicate_size;
}

static size_t most_rows(const struct page *page, enum size_by by)
{
	if (page->verbose || page->format == OUTPUT_TSV)
		return SIZE_MAX;
	return by == SIZE_BY_ARCH ? ARCH_ROWS_SHOWN : ROWS_SHOWN;
}

static void print_table(struct page *page, const struct sizes *sizes)
{
	SCOPED(table_deinit) struct table table = { 0 };
	bool is_tsv = page->format == OUTPUT_TSV;
	size_t limit = most_rows(page, sizes->by), shown = 0;
	struct size_row rest = { 0 }, total = { .name = "total" };

	table_heading(&table, size_by_names[sizes->by]);
	table_headings(&table, sizes->by == SIZE_BY_KERNEL ? ">instances" : ">images");
	table_headings(&table, is_tsv ? "stored_size|unpacked_size" : ">stored|>unpacked|>share");
	if (sizes->by == SIZE_BY_KERNEL)
		table_headings(&table, is_tsv ? "duplicate_size" : ">duplicates");
	vec_each(row, &sizes->rows) {
		add_up(&total, row);
		if (!row->is_overhead && shown++ >= limit)
			add_up(&rest, row);
		else if (!row->is_overhead)
			add_row(&table, page, sizes, row);
	}

	struct label others = label_printf("(%s more; -v shows them)",
					   words_count(shown - MIN(shown, limit)).text);
	rest.name = others.text;
	if (shown > limit)
		add_row(&table, page, sizes, &rest);
	vec_each(row, &sizes->rows)
		if (row->is_overhead)
			add_row(&table, page, sizes, row);
	if (!is_tsv)
		add_row(&table, page, sizes, &total);
	table_flush(&table, page);
}

static void print_drop(struct page *page, const struct results *results)
{
	const struct drop *drop = results->drop;
	const struct shift *shift = &drop->diff.whole.shift;

	page_gap(page);
	page_list_reading(page, results->list, 0);
	page_gap(page);
	page_fact(page, "Saved", "%s of %s on disk (%s), and about %s of the download",
		  words_size(drop->stored_size).text, words_size(results->sizes->stored_size).text,
		  words_counted(drop->images, "image").text, words_size(drop->download_size).text);
	if (!shift->lost && !shift->partly_lost && !shift->unknown)
		page_fact(page, "Lost", "no GPU");
	page_shift(page, shift);
	if (shift->partly_lost)
		page_losses(page, &drop->diff);
	if (shift->floor_rose)
		page_fact(page, "Driver", "the floor rises to %s",
			  words_branch(drop->diff.whole.after->coverage.floor).text);
	for (size_t i = 0; i < MIN(drop->entries->count, 64); i++)
		if (!(drop->matched & ARCH_BIT(i)))
			page_fact(page, "Note", "no image is for %s",
				  arch_label("", drop->entries->at[i].arch).text);
	vec_each(entry, &drop->namesakes)
		page_fact(page, "Note", "%s stays; name it to drop it too",
			  arch_label("", entry->arch).text);
}

struct phrase words_advice(const struct advice *advice)
{
	struct label saving = label_printf("about %s on disk, and %s of a wheel's download",
					   words_size(advice->stored_size).text,
					   words_size(advice->download_size).text);

	if (advice->kind == ADVICE_ZSTD)
		return phrase_printf(
			"zstd (nvcc --compress-mode=size, from CUDA 12.8) would save %s. %s driver %s or newer.",
			saving.text,
			advice->driver ? "The code would then need" :
					 "It needs, as the code does already,",
			words_branch(CUDA_ZSTD).text);
	if (advice->kind == ADVICE_DUPLICATES)
		return phrase_printf(
			"Kernels that several source files each compile take %s. Instantiate each in one source file; --by kernel names them.",
			saving.text);
	if (advice->kind == ADVICE_OTHER_PROCESSOR)
		return phrase_printf(
			"%s runs only on a Jetson, and this code is for x86-64. Leaving it out would save %s.",
			arch_label("sm_", advice->entry.arch).text, saving.text);
	if (advice->entry.ptx)
		return phrase_printf("The %s PTX adds no GPU. Leaving it out would save %s.",
				     arch_label("compute_", advice->entry.arch).text, saving.text);
	return phrase_printf(
		"%s adds no GPU, since SASS for an older one serves it, if perhaps more slowly. Leaving it out would save %s.",
		arch_label("sm_", advice->entry.arch).text, saving.text);
}

void text_sizes(struct page *page, const struct results *results)
{
	const struct sizes *sizes = results->sizes;

	if (page->format == OUTPUT_TEXT && !page->width)
		page->width = USUAL_WIDTH;
	if (sizes->rows.count || page->format == OUTPUT_TSV)
		print_table(page, sizes);
	else if (results->has_passed)
		page_say(page, "No device code.");
	if (page->format == OUTPUT_TSV)
		return;
	page_gap(page);
	if (sizes->hidden_size)
		page_fact(
			page, "Hidden",
			"%s more lies in layers whose files a later layer deletes or replaces; it is pulled, and never used",
			words_size(sizes->hidden_size).text);
	if (results->stacks->targets->count)
		page_fact(page, "Unused", "%s of %s serves none of the targets",
			  words_size(sizes->unused_size).text, words_size(sizes->stored_size).text);
	if (results->drop)
		print_drop(page, results);
	vec_each(note, &results->notes)
		page_fact(page, "Note", "%s", *note);
	page_gap(page);
	vec_each(advice, results->advice)
		page_fact(page, "Advice", "%s", words_advice(advice).text);
}
