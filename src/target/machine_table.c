#include "target/machine_table.h"

#include "target/mention_bare.h"

#define MAX_CELLS 128
#define GPU_SEPARATORS ",;+/&"

struct cells {
	char *at[MAX_CELLS];
	unsigned count;
};

/* Headings in lower case, with only their letters. Of two for one column, the earlier stands. */
static const char *const headings[COLUMN_COUNT] = {
	" hostname host node nodename nodelist server machine ",
	" gpuname gpumodel gputype productname gpu card accelerator gpus gres model name ",
	" computecap computecapability capability cc ",
	" driverversion nvidiadriverversion nvidiadriver gpudriver kmdversion driver nvidiaversion ",
	" cudaumdversion cudadriverversion ",
	" gpucount numgpus count quantity qty ",
};

static struct cells split(char *line, char separator)
{
	struct cells cells = { .at = { line }, .count = 1 };
	bool quoted = false;

	for (char *at = line; *at; at++) {
		if (*at == '"') {
			quoted = !quoted;
			*at = ' ';
		} else if (*at == separator && !quoted && cells.count < MAX_CELLS) {
			*at = '\0';
			cells.at[cells.count++] = at + 1;
		}
	}
	for (unsigned i = 0; i < cells.count; i++)
		cells.at[i] = trim(cells.at[i]);
	return cells;
}

/* The place of a cell's text in a column's list of headings, or NULL. */
static const char *find_heading(enum column column, const char *cell)
{
	struct label plain = { " " };
	size_t size = 1;

	for (; *cell && size < 40; cell++)
		if (is_alnum(*cell))
			plain.text[size++] = (char)to_lower(*cell);
	plain.text[size] = ' ';
	return strstr(headings[column], plain.text);
}

/* People head a driver's column in many ways. One for CUDA stands in for it only where there is
 * none. */
static void find_other_headings(const struct cells *cells, struct machine_table *table)
{
	for (unsigned i = 0; i < cells->count && !table->places[COLUMN_DRIVER]; i++)
		if (strcasestr(cells->at[i], "driver") && !strpbrk(cells->at[i], "0123456789") &&
		    !strcasestr(cells->at[i], "date") && !strcasestr(cells->at[i], "model") &&
		    table->places[COLUMN_CUDA] != i + 1)
			table->places[COLUMN_DRIVER] = i + 1;
	for (unsigned i = 0;
	     i < cells->count && !table->places[COLUMN_DRIVER] && !table->places[COLUMN_CUDA]; i++)
		if (!strncasecmp(cells->at[i], "cuda", strlen("cuda")) &&
		    !strpbrk(cells->at[i], "0123456789") && !strcasestr(cells->at[i], "toolkit") &&
		    !strcasestr(cells->at[i], "core") && !strcasestr(cells->at[i], "runtime"))
			table->places[COLUMN_CUDA] = i + 1;
}

static bool read_headings(const char *line, struct machine_table *table)
{
	AUTO(free) char *copy = memory_string(line);
	struct cells cells = split(copy, table->separator);
	unsigned found = 0;

	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		const char *best = NULL;

		for (unsigned i = 0; i < cells.count; i++) {
			const char *heading = find_heading(column, cells.at[i]);

			if (heading && (!best || heading < best)) {
				best = heading;
				table->places[column] = i + 1;
			}
		}
	}
	find_other_headings(&cells, table);
	for (enum column column = 0; column < COLUMN_QUANTITY; column++)
		found += table->places[column] != 0;
	/* nvidia-smi's count is the machine's, and is repeated in the row of each GPU. */
	if (strcasestr(line, "driver_version") || strcasestr(line, "compute_cap"))
		table->places[COLUMN_QUANTITY] = 0;
	return found >= 2 && (table->places[COLUMN_GPU] || table->places[COLUMN_CAPABILITY]);
}

bool machine_table_read_headings(struct machine_table *table, const char *line)
{
	for (const char *separator = "\t;|,"; *separator; separator++) {
		struct machine_table candidate = { *separator };

		if (strchr(line, *separator) && read_headings(line, &candidate)) {
			*table = candidate;
			return true;
		}
	}
	return false;
}

static bool is_blank(const char *cell)
{
	static const char *const words[] = { "n/a", "[n/a]", "na", "none", "unknown", "tbd" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (!strcasecmp(cell, words[i]))
			return true;
	return !cell[strspn(cell, "-:?=+ ")];
}

static bool has_unheaded_driver(const struct machine_table *table, const struct cells *cells)
{
	for (unsigned i = 0; i < cells->count; i++)
		if (mention_looks_like_driver(cells->at[i] + (to_lower(*cells->at[i]) == 'r')))
			return !table->places[COLUMN_DRIVER] && !table->places[COLUMN_CUDA];
	return false;
}

/* "gpu:a100:4(S:0,1),gpu:v100:2", "2x A100 + 1x V100", "A100/V100". Only the first need be a GPU.
 */
static void read_gpus(struct mentions *mentions, const char *cell)
{

	AUTO(free) char *copy = memory_string(cell);
	bool is_within = false;

	for (char *at = copy; *at; at++) {
		is_within = *at == '(' || (is_within && *at != ')');
		if (is_within && strchr(GPU_SEPARATORS, *at))
			*at = ' ';
		else if (!strncasecmp(at, " and ", strlen(" and ")) ||
			 !strncasecmp(at, " or ", strlen(" or ")))
			memset(at, '+', strcspn(at + 1, " ") + 1);
	}
	for (char *rest = copy, *piece; (piece = strsep(&rest, GPU_SEPARATORS));) {
		const char *name = skip_spaces(piece);

		skip_prefix(&name, "gpu:");
		mentions_read_value(mentions, MENTION_GPU,
				    mentions->all.count ? TEXT_WORDS : TEXT_CSV, name);
	}
	vec_each(mention, &mentions->all)
		mention->form = TEXT_CSV;
}

/* "1,200" and "1 200" are as a spreadsheet shows them. False for what is no count. */
static bool read_quantity(const char *cell, unsigned *ret)
{
	unsigned group;

	if (!skip_number(&cell, ret))
		return false;
	for (const char *at = cell + 1; *cell && strchr(",. '", *cell) &&
					skip_number(&at, &group) && at - cell == 4 && *ret < 1000;
	     at = (cell = at) + 1)
		*ret = *ret * 1000 + group;
	return true;
}

bool machine_table_read_row(const struct machine_table *table, const char *line,
			    struct mentions *mentions, struct table_row *ret)
{
	AUTO(free) char *copy = memory_string(line);
	struct cells cells = split(copy, table->separator);
	const char *values[COLUMN_COUNT];
	bool is_cut = false, is_empty = true;
	unsigned quantity = 1;

	if (!table->separator || cells.count < 2)
		return false;
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		unsigned place = table->places[column];

		is_cut |= place > cells.count && column == COLUMN_DRIVER;
		values[column] = place && place <= cells.count ? cells.at[place - 1] : "";
		if (is_blank(values[column]))
			values[column] = "";
		is_empty &= !*values[column] || column == COLUMN_QUANTITY ||
			    !strcasecmp(values[column], "total");
	}
	mentions->all.count = 0;
	*ret = (struct table_row){ label_printf("%s", values[COLUMN_HOST]) };
	if (is_empty)
		return true;
	read_gpus(mentions, values[COLUMN_GPU]);

	bool has_quantity = read_quantity(values[COLUMN_QUANTITY], &quantity);

	if (mentions->all.count == 1 && has_quantity)
		mentions->all.at->count = quantity;
	if (mentions->all.count <= 1)
		mentions_read_value(mentions, MENTION_CAPABILITY, TEXT_CSV,
				    values[COLUMN_CAPABILITY]);
	ret->is_note = !quantity;
	if (!quantity)
		ret->trouble = "this row counts no GPU, so it is no target";
	else if (!mentions->all.count)
		ret->trouble = "this row names no GPU";
	else if (is_cut)
		ret->trouble = "this row ends before its driver";
	else if (has_unheaded_driver(table, &cells))
		ret->trouble =
			"this row seems to give a driver, but no column is headed \"driver\"";
	else if (*values[COLUMN_DRIVER] &&
		 !mentions_read_value(mentions, MENTION_DRIVER, TEXT_CSV, values[COLUMN_DRIVER]))
		ret->trouble =
			"this row's driver is not a driver's number, a CUDA version or a JetPack";
	if (!mentions_read_value(mentions, MENTION_CUDA, TEXT_CSV, values[COLUMN_CUDA]) &&
	    *values[COLUMN_CUDA] && !*values[COLUMN_DRIVER] && !ret->trouble)
		ret->trouble = "this row's CUDA version is not one";
	return true;
}
