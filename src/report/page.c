#include "report/page.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TAG_WIDTH 9
#define HANGING_LABEL_WIDTH 7
#define LABEL_WIDTH 11

static const char *const colors[TONE_COUNT] = { NULL, "\033[32m", "\033[33m", "\033[1;31m",
						"\033[1m" };

static size_t display_width(const char *text, size_t size)
{
	size_t width = 0;

	for (size_t i = 0; i < size; i++)
		width += ((uint8_t)text[i] & 0xc0) != 0x80;
	return width;
}

static void print_toned(const struct page *page, enum tone tone, const char *text)
{
	bool colored = page->color && colors[tone];

	fprintf(page->out, "%s%s%s", colored ? colors[tone] : "", text, colored ? "\033[0m" : "");
}

void page_gap(struct page *page)
{
	page->wants_gap = true;
}

/* In Markdown, only the items of a list may follow one another without a blank line. */
static void start_block(struct page *page, bool is_list_item)
{
	bool needs_gap = page->format == OUTPUT_MARKDOWN && !(is_list_item && page->in_list);

	if (page->has_content && (page->wants_gap || needs_gap) && page->format != OUTPUT_TSV)
		fputc('\n', page->out);
	page->has_content = true;
	page->wants_gap = false;
	page->in_list = is_list_item;
}

/* A word with the spaces before it. A name and the version or code after it count as one, if they
 * can share a line. */
static size_t word_size(const char *word, size_t room)
{
	size_t size = strspn(word, " ");

	size += strcspn(word + size, " ");
	const char *next = word[size] == ' ' ? word + size + 1 : "";
	if (is_digit(next[*next == '(']) && size && !strchr(".,;:", word[size - 1])) {
		size_t with_next = size + 1 + strcspn(word + size + 1, " ");

		if (with_next <= room)
			return with_next;
	}
	return size;
}

static void print_wrapped(const struct page *page, const char *text, size_t indent)
{
	size_t column = indent;

	for (const char *word = text; *word;) {
		size_t spaces = strspn(word, " "),
		       size = word_size(word, page->width - MIN(page->width, indent));

		if (page->width && column > indent &&
		    column + display_width(word, size) > page->width) {
			fprintf(page->out, "\n%*s", (int)indent, "");
			column = indent;
			word += spaces;
			size -= spaces;
		}
		fwrite(word, 1, size, page->out);
		column += display_width(word, size);
		word += size;
	}
	fputc('\n', page->out);
}

static void finish_line(const struct page *page, size_t indent, const char *format,
			va_list arguments)
{
	AUTO(free) char *raw = memory_vprintf(format, arguments);
	SCOPED(text_deinit) struct text text = { 0 };

	escape_into(&text, raw, page->format);
	print_wrapped(page, text_string(&text), indent);
}

#define FINISH_LINE(page, indent, format)                     \
	do {                                                  \
		va_list arguments;                            \
		va_start(arguments, format);                  \
		finish_line(page, indent, format, arguments); \
		va_end(arguments);                            \
	} while (0)

void page_say(struct page *page, const char *format, ...)
{
	start_block(page, false);
	FINISH_LINE(page, 0, format);
}

void page_lead(struct page *page, const char *format, ...)
{
	start_block(page, false);
	FINISH_LINE(page, strlen("  "), format);
}

void page_footer(struct page *page, const char *format, ...)
{
	start_block(page, false);
	fputs(page->format == OUTPUT_TEXT ? "  " : "", page->out);
	FINISH_LINE(page, strlen("  "), format);
}

static void start_item(struct page *page, enum tone tone, const char *indent, const char *tag,
		       int width)
{
	start_block(page, true);
	if (page->format == OUTPUT_MARKDOWN) {
		fprintf(page->out, *tag ? "- **%s** " : "- %s", skip_spaces(tag));
		return;
	}
	fputs(indent, page->out);
	print_toned(page, tone, tag);
	fprintf(page->out, "%*s", MAX(width - (int)(strlen(indent) + strlen(tag)), 1), "");
}

void page_fact(struct page *page, const char *label, const char *format, ...)
{
	start_item(page, TONE_PLAIN, "  ", label, LABEL_WIDTH);
	FINISH_LINE(page, LABEL_WIDTH, format);
}

void page_tagged(struct page *page, enum tone tone, const char *tag, const char *format, ...)
{
	start_item(page, tone, "", tag, TAG_WIDTH);
	FINISH_LINE(page, TAG_WIDTH, format);
}

static void start_detail(struct page *page, const char *label, int width)
{
	start_block(page, true);
	if (page->format == OUTPUT_MARKDOWN)
		fprintf(page->out, "  - %s%s", label, *label ? " " : "");
	else
		fprintf(page->out, "%*s%-*s", TAG_WIDTH, "", width, label);
}

void page_detail(struct page *page, const char *format, ...)
{
	start_detail(page, "", 0);
	FINISH_LINE(page, TAG_WIDTH, format);
}

void page_labelled(struct page *page, const char *label, const char *format, ...)
{
	start_detail(page, label, HANGING_LABEL_WIDTH);
	FINISH_LINE(page, TAG_WIDTH + HANGING_LABEL_WIDTH, format);
}

/* A command has only the letters of names and versions, so nothing in it can end a code span. */
void page_command(struct page *page, const char *label, const char *command)
{
	bool fits =
		!page->width || TAG_WIDTH + HANGING_LABEL_WIDTH + strlen(command) <= page->width;

	start_detail(page, label, fits ? HANGING_LABEL_WIDTH : 0);
	if (!fits)
		fputc('\n', page->out);
	fprintf(page->out, page->format == OUTPUT_MARKDOWN ? "`%s`\n" : "%s\n", command);
}

void page_code(struct page *page, const char *lead, const char *code)
{
	start_block(page, false);
	fprintf(page->out, "%s `%s`.\n", lead, code);
}

void page_heading(struct page *page, const char *text)
{
	SCOPED(text_deinit) struct text escaped = { 0 };

	escape_into(&escaped, text, page->format);
	page_gap(page);
	start_block(page, false);
	fputs(page->format == OUTPUT_MARKDOWN ? "### " : "", page->out);
	print_toned(page, TONE_BOLD, text_string(&escaped));
	fputs(page->format == OUTPUT_MARKDOWN ? "\n" : ":\n", page->out);
}

void draft_init(struct draft *draft, const struct page *like)
{
	*draft = (struct draft){ *like };
	draft->page.has_content = false;
	draft->page.out = open_memstream(&draft->data, &draft->size);
	if (!draft->page.out)
		memory_exhausted();
}

const char *draft_text(struct draft *draft)
{
	if (fflush(draft->page.out) || ferror(draft->page.out))
		memory_exhausted();
	return draft->data;
}

void draft_deinit(struct draft *draft)
{
	fclose(draft->page.out);
	free(draft->data);
}

void page_continue(struct page *page, const char *text)
{
	fputs(text, page->out);
	page->has_content |= *text != '\0';
}

struct cell *table_text(struct table *table, const char *text)
{
	struct cell *cell = vec_push(&table->cells);

	cell->text = text && *text ? arena_string(&table->arena, text) : "-";
	return cell;
}

struct cell *table_cell(struct table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *text = memory_vprintf(format, arguments);
	va_end(arguments);
	return table_text(table, text);
}

void table_heading(struct table *table, const char *heading)
{
	table_text(table, heading);
	table->columns++;
}

void table_headings(struct table *table, const char *headings)
{
	AUTO(free) char *copy = memory_string(headings);

	for (char *rest = copy, *heading; (heading = strsep(&rest, "|"));) {
		table->right_aligned |= (uint64_t)(*heading == '>') << table->columns;
		table_heading(table, heading + (*heading == '>'));
	}
}

static bool is_right_aligned(const struct table *table, size_t column)
{
	return column < 64 && table->right_aligned >> column & 1;
}

static void print_aligned(const struct table *table, const struct page *page)
{
	AUTO(free) size_t *widths = memory_zeroed(table->columns, sizeof(*widths));
	const struct cell *cells = table->cells.at;

	if (table->starts_at_margin && table->columns)
		widths[0] = TAG_WIDTH - strlen("  ");

	for (size_t i = 0; i < table->cells.count; i++)
		widths[i % table->columns] =
			MAX(widths[i % table->columns],
			    display_width(cells[i].text, strlen(cells[i].text)));
	for (size_t i = table->hides_heading ? table->columns : 0; i < table->cells.count; i++) {
		size_t column = i % table->columns;
		int padding =
			(int)(widths[column] - display_width(cells[i].text, strlen(cells[i].text)));
		bool right = is_right_aligned(table, column), last = column == table->columns - 1;

		fprintf(page->out, "%s%*s", column || !table->starts_at_margin ? "  " : "",
			right ? padding : 0, "");
		print_toned(page, i < table->columns ? TONE_BOLD : cells[i].tone, cells[i].text);
		fprintf(page->out, "%*s%s", right || last ? 0 : padding, "", last ? "\n" : "");
	}
}

static void print_markdown(const struct table *table, const struct page *page)
{
	for (size_t i = 0; i < table->cells.count; i++) {
		fprintf(page->out, "| %s ", table->cells.at[i].text);
		if (i % table->columns == table->columns - 1)
			fputs("|\n", page->out);
		if (i != table->columns - 1)
			continue;
		for (size_t column = 0; column < table->columns; column++)
			fputs(is_right_aligned(table, column) ? "|--:" : "|---", page->out);
		fputs("|\n", page->out);
	}
}

static void print_tabbed(const struct table *table, const struct page *page)
{
	for (size_t i = 0; i < table->cells.count; i++) {
		fputs(table->cells.at[i].text, page->out);
		fputc(i % table->columns == table->columns - 1 ? '\n' : '\t', page->out);
	}
}

void table_flush(struct table *table, struct page *page)
{
	SCOPED(text_deinit) struct text escaped = { 0 };

	vec_each(cell, &table->cells) {
		escaped.size = 0;
		escape_into(&escaped, cell->text, page->format);
		cell->text = arena_string(&table->arena, text_string(&escaped));
	}
	start_block(page, false);
	if (table->columns && page->format == OUTPUT_TSV)
		print_tabbed(table, page);
	else if (table->columns && page->format == OUTPUT_MARKDOWN)
		print_markdown(table, page);
	else if (table->columns)
		print_aligned(table, page);
	table->cells.count = 0;
	arena_deinit(&table->arena);
}

void table_deinit(struct table *table)
{
	vec_deinit(&table->cells);
	arena_deinit(&table->arena);
}

enum tone verdict_tone(enum verdict_kind kind)
{
	static const enum tone tones[VERDICT_COUNT] = { TONE_GOOD, TONE_GOOD, TONE_WARN,
							TONE_WARN, TONE_BAD,  TONE_PLAIN };

	return tones[kind];
}

enum tone answer_tone(enum answer_kind kind)
{
	static const enum tone tones[ANSWER_COUNT] = { TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_WARN,
						       TONE_BAD };

	return tones[kind];
}

void page_explanation(struct page *page, const struct explanation *explanation,
		      bool with_error_name)
{
	if (*explanation->sentences)
		page_detail(page, "%s", explanation->sentences);
	vec_each(line, &explanation->images)
		page_detail(page, "  %s", *line);
	if (explanation->error)
		page_labelled(page, "Error:", "%s", explanation->error);
	if (explanation->error_name && with_error_name && !explanation->is_plain)
		page_labelled(page, "", "that is, %s", explanation->error_name);
	if (explanation->layer)
		page_labelled(page, "From:", "%s", explanation->layer);
	if (explanation->fix)
		page_labelled(page, "Fix:", "%s.", explanation->fix);
	if (explanation->command)
		page_command(page,
			     explanation->command_is_tried ? "Run:" : "Try:", explanation->command);
	if (explanation->command && explanation->untried_command)
		page_command(page, "Try:", explanation->untried_command);
	if (explanation->assumption)
		page_detail(page, "Assumed: %s.", explanation->assumption);
}
