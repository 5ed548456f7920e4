/* Lines and tables for people, laid out as text, Markdown or TSV. Whatever is passed in is escaped.
 */
#pragma once

#include "report/escape.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_BAD, TONE_BOLD, TONE_COUNT };

struct page {
	FILE *out;
	enum output_format format;
	bool color;
	bool verbose;
	unsigned width; /* where text lines wrap; 0 for nowhere */
	bool has_content, wants_gap; /* a gap is printed only between two things */
	bool in_list;
};

void page_gap(struct page *page);
void page_say(struct page *page, const char *format, ...) PRINTF_LIKE(2);
/* "  Label    text" */
void page_fact(struct page *page, const char *label, const char *format, ...) PRINTF_LIKE(3);
/* "TAG     text", and the lines that hang below it. */
void page_tagged(struct page *page, enum tone tone, const char *tag, const char *format, ...)
	PRINTF_LIKE(4);
void page_detail(struct page *page, const char *format, ...) PRINTF_LIKE(2);

struct cell {
	const char *text;
	enum tone tone;
};

/* Cells are added row by row, the first row being the heading. */
struct table {
	size_t columns;
	uint64_t right_aligned; /* a bit for each column */
	VEC(struct cell) cells;
	struct arena arena;
};

/* Adds headings, separated by '|'. One that starts with '>' is of a column of numbers. */
void table_headings(struct table *table, const char *headings);
void table_heading(struct table *table, const char *heading);
struct cell *table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* NULL and the empty string show as "-". */
struct cell *table_text(struct table *table, const char *text);
/* Prints the rows so far and forgets them. In TSV, later rows follow without the heading. */
void table_flush(struct table *table, struct page *page);
void table_deinit(struct table *table);
