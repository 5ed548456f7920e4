#include "package/catalog.h"

#include <assert.h>
#include <time.h>

#include "input/lines.h"
#include "model/package_version.h"

/* Each version goes before the older ones, and before those of its own that came earlier. */
static void add_record(struct catalog *catalog, struct record *record)
{
	size_t number;
	bool is_known = index_find_text(&catalog->names, record->name, &number),
	     has_gpu_build = false;
	record_list *releases = index_text_item(&catalog->names, &catalog->releases, record->name);

	for (size_t i = 0; is_known && i < releases->count; i++)
		has_gpu_build |= releases->at[i]->uses_gpu;
	if (record->uses_gpu && !has_gpu_build)
		*vec_push(&catalog->gpu_packages) = record->name;
	*vec_push(releases) = record;
	for (size_t at = releases->count - 1;
	     at && package_version_compare(releases->at[at - 1]->version, record->version) <= 0;
	     at--) {
		releases->at[at] = releases->at[at - 1];
		releases->at[at - 1] = record;
	}
}

static struct record *record_new(struct catalog *catalog, struct reader line)
{
	struct record *record = *vec_push(&catalog->all) =
		arena_zeroed(&catalog->arena, 1, sizeof(*record));

	record->line = line;
	return record;
}

/* The text of a key's string, which stands near the start of the line and has no escapes. */
static char *head_value(struct reader line, const char *key, struct arena *arena)
{
	struct label lead = label_printf("\"%s\":\"", key);
	const char *at = memmem(line.data, line.size, lead.text, strlen(lead.text));

	assert(at);
	at += strlen(lead.text);
	return arena_text(arena, at, strcspn(at, "\""));
}

void catalog_add_built_in(struct catalog *catalog)
{
	struct reader text = built_in_catalog();

	for (char *rest = arena_string(&catalog->arena, built_in_experiments()), *line;
	     (line = text_next_line(&rest));)
		if (*line != '#' && strchr(line, ' '))
			*vec_push(&catalog->experiments) = line;

	for (size_t at = 0; at < text.size;) {
		const uint8_t *end = memchr(text.data + at, '\n', text.size - at);
		struct reader line =
			reader_slice(text, at, (end ? (size_t)(end - text.data) : text.size) - at);

		if (at) {
			struct record *record = record_new(catalog, line);

			record->name = arena_string(
				&catalog->arena,
				name_normalised(head_value(line, "name", &catalog->arena)).text);
			record->version = head_value(line, "version", &catalog->arena);
			record->uses_gpu =
				reader_find_literal(reader_of(line.data, MIN(line.size, 200)), 0,
						    "\"uses_gpu\":true") != NOT_FOUND;
			add_record(catalog, record);
		} else {
			catalog->date = head_value(line, "catalog", &catalog->arena);
		}
		at += line.size + 1;
	}
}

/* Catalogs may have been joined, so a head can stand anywhere. */
static struct error *add_line(struct catalog *catalog, const char *line, json_int_t *records_due)
{
	struct reader bytes = reader_of(arena_string(&catalog->arena, line), strlen(line));
	AUTO(json_decref) json_t *head = NULL;

	if (!*records_due) {
		TRY(store_parse(bytes, NULL, &head));
		*records_due = json_integer_value(json_object_get(head, "record_count"));
		if (!json_text(head, "catalog") || *records_due < 0)
			return error_new(
				ERROR_UNSUPPORTED,
				"it is not the head of a catalog, as \"fatscan catalog\" writes one");
		return NULL;
	}

	struct record *record = record_new(catalog, bytes);

	TRY(record_load(record));
	record->name = arena_string(&catalog->arena, name_normalised(record->package->name).text);
	record->version = record->package->version;
	add_record(catalog, record);
	--*records_due;
	return NULL;
}

struct error *catalog_add_file(struct catalog *catalog, const char *path)
{
	SCOPED(text_deinit) struct text text = { 0 };
	json_int_t records_due = 0;
	size_t number = 0;

	TRY(error_at(text_read_file(path, MAX_CATALOG_SIZE, &text), "%s", path));
	if (!*skip_spaces(text_string(&text)))
		return error_new(ERROR_DAMAGED, "%s: it is empty, and no catalog is", path);
	for (char *rest = text.data, *line; (line = text_next_line(&rest));) {
		number++;
		if (*skip_spaces(line))
			TRY(error_at(add_line(catalog, line, &records_due), "%s: line %zu", path,
				     number));
	}
	return records_due ?
		       error_new(ERROR_TRUNCATED,
				 "%s: it is cut short by %" JSON_INTEGER_FORMAT " of its records",
				 path, records_due) :
		       NULL;
}

void catalog_deinit(struct catalog *catalog)
{
	vec_each(record, &catalog->all)
		record_deinit(*record);
	vec_each(releases, &catalog->releases)
		vec_deinit(releases);
	vec_deinit(&catalog->all);
	vec_deinit(&catalog->releases);
	vec_deinit(&catalog->gpu_packages);
	vec_deinit(&catalog->experiments);
	index_deinit(&catalog->names);
	arena_deinit(&catalog->arena);
}

static const record_list *releases_of(const struct catalog *catalog, const char *name)
{
	size_t number;

	return name && index_find_text(&catalog->names, name_normalised(name).text, &number) ?
		       &catalog->releases.at[number] :
		       NULL;
}

bool catalog_knows(const struct catalog *catalog, const char *name)
{
	return releases_of(catalog, name);
}

/* The tests load every built-in record, and all others have been loaded already. */
static bool suits(struct record *record, const struct platform *platform)
{
	return succeeded(record_load(record)) && record->package->format == PACKAGE_WHEEL &&
	       record_suits(record, platform);
}

const struct record *catalog_next(const struct catalog *catalog, const char *name,
				  const char *specifiers, const struct platform *platform,
				  const struct record *previous)
{
	const record_list *releases = releases_of(catalog, name);
	bool has_passed = !previous;

	for (size_t i = 0; releases && i < releases->count; i++) {
		struct record *record = releases->at[i];

		if (has_passed && !(previous && same_text(previous->version, record->version)) &&
		    package_version_is_in(record->version, specifiers) && suits(record, platform))
			return record;
		has_passed |= record == previous;
	}
	return NULL;
}

const struct record *catalog_find(const struct catalog *catalog, const char *name,
				  const char *version, const struct platform *platform)
{
	const record_list *releases = releases_of(catalog, name);

	for (size_t i = 0; releases && version && i < releases->count; i++)
		if (!package_version_compare(releases->at[i]->version, version) &&
		    suits(releases->at[i], platform))
			return releases->at[i];
	return NULL;
}

const struct record *catalog_find_conda(const struct catalog *catalog, const char *name,
					const char *version, const char *build)
{
	const record_list *releases = releases_of(catalog, name);
	AUTO(free) char *stem = memory_printf("%s-%s-%s.", name, version, build);

	for (size_t i = 0; releases && i < releases->count; i++)
		if (succeeded(record_load(releases->at[i])) &&
		    starts_with(releases->at[i]->package->path, stem))
			return releases->at[i];
	return NULL;
}

static void print_line(json_t *value, FILE *out)
{
	SCOPED(text_deinit) struct text text = { 0 };

	store_dump(value, JSON_COMPACT, &text);
	fprintf(out, "%s\n", text.data);
}

void catalog_print_head(size_t record_count, FILE *out)
{
	json_t *head = store_document();
	time_t now = time(NULL);
	char date[sizeof("2000-01-01") + 8];
	struct tm parts;

	strftime(date, sizeof(date), "%F", gmtime_r(&now, &parts));
	store_set_string(head, "catalog", date);
	store_set_number(head, "record_count", record_count);
	print_line(head, out);
}

void catalog_print_record(json_t *record, FILE *out)
{
	print_line(record, out);
}
