/* Lines and tables for people, laid out as text, Markdown or TSV. Whatever is passed in is escaped.
 */
#pragma once

#include "report/escape.h"
#include "words/explanation.h"

#define USUAL_WIDTH 80

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_BAD, TONE_BOLD, TONE_COUNT };

struct page {
	FILE *out;
	enum output_format format;
	bool color;
	bool verbose, leaves_nothing_out; /* -v, and -vv */
	unsigned width; /* where text lines wrap; 0 for nowhere */
	bool has_content, wants_gap; /* a gap is printed only between two things */
	bool in_list;
};

void page_gap(struct page *page);
void page_say(struct page *page, const char *format, ...) PRINTF_LIKE(2);
/* The same, where a wrapped line must not look like the start of an answer. */
void page_lead(struct page *page, const char *format, ...) PRINTF_LIKE(2);
/* A line that stands below a table's rows. */
void page_footer(struct page *page, const char *format, ...) PRINTF_LIKE(2);
/* "  Label    text" */
void page_fact(struct page *page, const char *label, const char *format, ...) PRINTF_LIKE(3);
/* "TAG     text", and the lines that hang below it. */
void page_tagged(struct page *page, enum tone tone, const char *tag, const char *format, ...)
	PRINTF_LIKE(4);
void page_detail(struct page *page, const char *format, ...) PRINTF_LIKE(2);
/* Below a tagged line too: "Fix:   text" */
void page_labelled(struct page *page, const char *label, const char *format, ...) PRINTF_LIKE(3);
/* A command to be copied, which is never wrapped. */
void page_command(struct page *page, const char *label, const char *command);
/* A sentence of Markdown that ends in a piece of code, neither of which comes from the input. */
void page_code(struct page *page, const char *lead, const char *code);
void page_heading(struct page *page, const char *text);

enum tone verdict_tone(enum verdict_kind kind);
enum tone answer_tone(enum answer_kind kind);
/* The lines below a tagged one. */
void page_explanation(struct page *page, const struct explanation *explanation,
		      bool with_error_name);

/* Lines that are written first, and printed only once it is known that they are wanted. */
struct draft {
	struct page page;
	char *data;
	size_t size;
};

/* It is laid out as @like is. */
void draft_init(struct draft *draft, const struct page *like);
const char *draft_text(struct draft *draft);
void draft_deinit(struct draft *draft);
/* Prints a draft's text. */
void page_continue(struct page *page, const char *text);

struct cell {
	const char *text;
	enum tone tone;
};

/* Cells are added row by row, the first row being the heading. */
struct table {
	size_t columns;
	uint64_t right_aligned; /* a bit for each column */
	bool hides_heading; /* as text */
	bool starts_at_margin; /* as text; others are indented */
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
