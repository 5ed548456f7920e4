#include <inttypes.h>

#include "report/change.h"

#define MAX_ROWS 16
#define NAME_WIDTH 50

static void add_size(struct table *table, const struct page *page, uint64_t size)
{
	table_text(table, page->format == OUTPUT_TSV ? label_printf("%" PRIu64, size).text :
						       words_size(size).text);
}

/* A name's end tells most, be it a path or a template in nested namespaces. */
static struct phrase shorten(const char *name)
{
	struct phrase tail = words_tail(name, NAME_WIDTH);
	const char *boundary = strpbrk(tail.text, ":/");

	return strlen(name) > NAME_WIDTH && boundary ?
		       words_head(label_printf("...%s", boundary + strspn(boundary, ":")).text,
				  NAME_WIDTH) :
		       tail;
}

static void add_row(struct table *table, const struct page *page, const struct sizes *sizes,
		    const struct size_row *row)
{
	bool is_tsv = page->format == OUTPUT_TSV;

	table_text(table, page->verbose || page->format != OUTPUT_TEXT ? row->name :
									 shorten(row->name).text);
	table_text(table, row->is_overhead ? NULL :
			  is_tsv	   ? label_printf("%" PRIu64, row->count).text :
					     words_count(row->count).text);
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

void report_sizes(struct page *page, const struct sizes *sizes)
{
	SCOPED(table_deinit) struct table table = { 0 };
	bool is_tsv = page->format == OUTPUT_TSV;
	size_t limit = page->verbose || is_tsv	 ? SIZE_MAX :
		       sizes->by == SIZE_BY_ARCH ? 40 :
						   MAX_ROWS,
	       shown = 0;
	struct size_row rest = { 0 }, total = { .name = "total" };

	if (!sizes->rows.count && !is_tsv) {
		page_say(page, "No device code.");
		return;
	}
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

void report_drop(struct page *page, const struct sizes *sizes, const struct drop *drop,
		 const struct diff *diff)
{
	struct shift shift = { 0 };

	/* A GPU that one file loses is lost, even where another file never had it. */
	vec_each(change, &diff->files) {
		shift.lost |= change->shift.lost;
		shift.partly_lost |= change->shift.partly_lost;
		shift.needs_newer_driver |= change->shift.needs_newer_driver;
		shift.demoted |= change->shift.demoted;
		shift.unknown |= change->shift.unknown;
	}
	page_gap(page);
	page_fact(page, "Saved", "%s of %s on disk (%s), and about %s of the download",
		  words_size(drop->stored_size).text, words_size(sizes->stored_size).text,
		  words_counted(drop->images, "image").text, words_size(drop->download_size).text);
	if (!shift.lost && !shift.partly_lost && !shift.unknown)
		page_fact(page, "Lost", "no GPU");
	page_shift(page, &shift);
	if (diff->whole.shift.floor_rose)
		page_fact(page, "Driver", "the floor rises to %s",
			  words_branch(diff->whole.after->coverage.floor).text);
	for (size_t i = 0; i < MIN(drop->entries->count, 64); i++)
		if (!(drop->matched & ARCH_BIT(i)))
			page_fact(page, "Note", "no image is for %s",
				  arch_label("", drop->entries->at[i].arch).text);
	vec_each(entry, &drop->namesakes)
		page_fact(page, "Note", "%s stays; name it to drop it too",
			  arch_label("", entry->arch).text);
}
