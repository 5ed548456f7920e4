/* nvidia-smi --query-gpu output, and fleet lists made from it: any order of columns, with a header
 * or without. */
#include "target/gpu_name.h"
#include "target/machine_text.h"

#define MAX_CELLS 128

struct row {
	char *cells[MAX_CELLS];
	unsigned count;
};

/* A comma separates only where nothing else does, since spreadsheets also write decimals with it.
 */
static struct row split(char *line)
{
	const char *other = strpbrk(line, "\t;|");
	char separator = (char)(other ? *other : ',');
	struct row row = { .cells = { line }, .count = 1 };
	bool quoted = false;

	for (char *at = line; *at; at++) {
		if (*at == '"') {
			quoted = !quoted;
			*at = ' ';
		} else if (*at == separator && !quoted && row.count < MAX_CELLS) {
			*at = '\0';
			row.cells[row.count++] = at + 1;
		} else if (*at == ',' && at > line && is_digit(at[-1]) && is_digit(at[1])) {
			*at = '.';
		}
	}
	for (unsigned i = 0; i < row.count; i++)
		row.cells[i] = trim(row.cells[i]);
	return row;
}

static bool is_heading(const char *cell, const char *const *names)
{
	struct label plain = { 0 };

	for (size_t size = 0; *cell && size < 40; cell++)
		if (is_alnum(*cell))
			plain.text[size++] = (char)to_lower(*cell);
	while (*names && !same_text(*names, plain.text))
		names++;
	return *names;
}

#define HEADING(cell, ...) is_heading(cell, (const char *const[]){ __VA_ARGS__, NULL })

static bool read_header(const struct row *row, struct csv_columns *ret)
{
	struct csv_columns columns = { 0 };

	for (unsigned i = 0; i < row->count; i++) {
		if (HEADING(row->cells[i], "gpuname", "gpumodel", "productname") ||
		    (!columns.name && HEADING(row->cells[i], "name", "gpu", "model")))
			columns.name = i + 1;
		else if (HEADING(row->cells[i], "driverversion", "driver", "kmdversion"))
			columns.driver = i + 1;
		else if (HEADING(row->cells[i], "computecap", "computecapability", "capability",
				 "cc"))
			columns.capability = i + 1;
		else if (HEADING(row->cells[i], "cudaumdversion", "cudadriverversion"))
			columns.cuda = i + 1;
	}
	if (!!columns.name + !!columns.driver + !!columns.capability < 2)
		return false;
	*ret = columns;
	return true;
}

/* pdsh and clush put "host: " before each line. */
static const char *name_in(const char *cell)
{
	const char *colon = strstr(cell, ": ");

	return colon ? skip_spaces(colon + 1) : cell;
}

static bool has_brand(const char *name)
{
	return skip_prefix(&name, "NVIDIA ") || skip_prefix(&name, "Tesla ") ||
	       skip_prefix(&name, "GeForce ") || skip_prefix(&name, "Quadro ") ||
	       skip_prefix(&name, "GRID ");
}

static unsigned capability_in(const char *cell, bool needs_dot)
{
	unsigned sm = 0;

	/* A spreadsheet saves 8.0 as 8. */
	if (!needs_dot && strlen(cell) <= 2 && version_parse(cell) &&
	    version_parse(cell) < VERSION(20, 0))
		return succeeded(capability_check(version_major(version_parse(cell)) * 10)) ?
			       version_major(version_parse(cell)) * 10 :
			       0;
	return (!needs_dot || strchr(cell, '.')) && succeeded(capability_from_text(cell, &sm)) ?
		       sm :
		       0;
}

static size_t count_dots(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '.';
	return count;
}

/* With no header, each cell's look must tell. Gives false if the line is no row at all. */
static bool infer_columns(struct reading *reading, const struct row *row, struct csv_columns *ret)
{
	size_t best_dots = 0;
	bool ambiguous = false, branded = false, known = false;

	*ret = (struct csv_columns){ 0 };
	for (unsigned i = 0; i < row->count; i++) {
		const char *cell = name_in(row->cells[i]);
		struct driver driver;

		if (strchr(cell, '.') && driver_from_number(cell, &driver)) {
			/* A power limit without its unit looks like a driver's number too. */
			ambiguous = count_dots(cell) == best_dots ||
				    (ambiguous && count_dots(cell) < best_dots);
			ret->driver = count_dots(cell) > best_dots ? i + 1 : ret->driver;
			best_dots = MAX(best_dots, count_dots(cell));
		} else if (capability_in(cell, true)) {
			ret->capability = ret->capability ? ret->capability : i + 1;
		} else if (!branded && is_letter(*cell) &&
			   (has_brand(cell) ||
			    (row->count > 1 && reading_find_gpu(reading, cell)))) {
			ret->name = i + 1;
			branded = has_brand(cell);
			known = reading_find_gpu(reading, cell);
		}
	}
	/* A driver's full number in a cell of its own marks a row, though its GPU is unknown. */
	if (!ret->name && !ret->capability && best_dots == 2 && row->count > 1)
		ret->name = ret->driver == 1 ? 2 : 1;
	if (ret->name ? !ret->driver && !(branded && (known || ret->capability)) :
			!ret->driver || !ret->capability)
		return false;
	if (ambiguous)
		reading_complain(
			reading,
			"line %u: two columns could be the driver's version; add the header line",
			reading->line);
	return !ambiguous;
}

static const char *cell_at(const struct row *row, unsigned column)
{
	return column && column <= row->count ? name_in(row->cells[column - 1]) : "";
}

/* A fleet's list must not lose a machine in silence: a row that is cut, or has nvidia-smi's
 * failure. */
static bool is_broken_row(const struct reading *reading, const struct row *row,
			  const struct csv_columns *header)
{
	static const char *const failures[] = { "Failed to initialize NVML",
						"NVIDIA-SMI has failed", "No devices were found",
						"Unable to determine the device handle" };
	const struct sighting *last = reading->sightings.count ?
					      &reading->sightings.at[reading->sightings.count - 1] :
					      NULL;
	bool follows_row = last && last->line + 1 == reading->line &&
			   reading->passages.at[last->passage].form == TEXT_CSV;

	for (unsigned i = 0; i < row->count && (follows_row || header->name || header->driver);
	     i++) {
		const char *cell = name_in(row->cells[i]);

		for (size_t j = 0; j < COUNT_OF(failures); j++)
			if (strstr(cell, failures[j]))
				return true;
		if (follows_row &&
		    (has_brand(cell) || (strlen(cell) > 1 && starts_with("NVIDIA", cell))))
			return true;
	}
	return false;
}

bool reading_take_csv(struct reading *reading, char *line, struct csv_columns *header)
{
	struct row row = split(line);
	struct csv_columns columns = *header;
	struct driver driver = { 0 };

	if (read_header(&row, header))
		return true;
	/* Under a header, a line with neither a driver nor a capability in its place may be of
	 * another layout, or chatter. */
	if (!driver_from_number(cell_at(&row, columns.driver), &driver) &&
	    !capability_in(cell_at(&row, columns.capability), false) &&
	    !infer_columns(reading, &row, &columns)) {
		if (is_broken_row(reading, &row, header))
			reading_complain(
				reading,
				"line %u: this row is cut short, or nvidia-smi failed on its machine",
				reading->line);
		return false;
	}

	struct passage *passage = reading_start_passage(reading, TEXT_CSV);
	if (driver_from_number(cell_at(&row, columns.driver), &driver))
		passage->by_number = driver;
	passage->cuda = version_parse(cell_at(&row, columns.cuda));

	const char *name = cell_at(&row, columns.name);
	struct sighting *sighting = reading_add_gpu(reading, *name ? name : NULL);
	sighting->sm = capability_in(cell_at(&row, columns.capability), false);
	return true;
}
