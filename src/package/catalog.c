#include "package/catalog.h"

#include <assert.h>
#include <time.h>
#include <zstd.h>

#include "input/lines.h"
#include "model/package_version.h"
#include "package/torch.h"

/* A record's name, version, file name and format lie within so many bytes. */
#define LONGEST_HEAD 400

static struct shelf *shelf_for(struct catalog *catalog, const char *name)
{
	return index_text_item(&catalog->names, &catalog->shelves, name);
}

static void mark_for_gpu(struct catalog *catalog, const char *name)
{
	if (!shelf_for(catalog, name)->is_for_gpu)
		*vec_push(&catalog->gpu_packages) = arena_string(&catalog->arena, name);
	shelf_for(catalog, name)->is_for_gpu = true;
}

void catalog_offer(struct catalog *catalog, struct record *record)
{
	struct shelf *shelf = shelf_for(catalog, record->name);

	*vec_push(&shelf->releases) = record;
	shelf->is_sorted = false;
	if (record->uses_gpu && !record->is_built_in)
		mark_for_gpu(catalog, record->name);
}

struct record *catalog_new_record(const struct catalog *catalog, struct reader line)
{
	struct catalog *own = (struct catalog *)catalog;
	struct record *record = *vec_push(&own->all) =
		arena_zeroed(&own->arena, 1, sizeof(*record));

	record->line = line;
	record->order = own->all.count;
	return record;
}

/* The text of a key's string, which stands near the start of the line and has no escapes. */
static char *head_value(const char *line, const char *key, struct arena *arena)
{
	struct label lead = label_printf("\"%s\":\"", key);
	const char *at = strstr(line, lead.text);

	assert(at);
	at += strlen(lead.text);
	return arena_text(arena, at, strcspn(at, "\""));
}

/* The tests unpack and load all that is built in. */
static char *unpack(struct reader frame, struct arena *arena)
{
	size_t size = ZSTD_getFrameContentSize(frame.data, frame.size);
	char *text = arena_zeroed(arena, 1, size + 1);

	if (ZSTD_decompress(text, size, frame.data, frame.size) != size)
		memory_exhausted();
	return text;
}

static void open_frame(struct catalog *catalog, struct reader *frame)
{
	for (char *rest = frame->size ? unpack(*frame, &catalog->arena) : NULL, *line;
	     (line = strsep(&rest, "\n")) && *line;) {
		struct record *record = catalog_new_record(catalog, reader_of(line, strlen(line)));

		record->name = arena_string(
			&catalog->arena,
			name_normalised(head_value(line, "name", &catalog->arena)).text);
		record->version = head_value(line, "version", &catalog->arena);
		record->is_built_in = true;
		catalog_offer(catalog, record);
	}
	frame->size = 0;
}

/* The first frame is the head, which lists the others. */
void catalog_add_built_in(struct catalog *catalog)
{
	struct reader bytes = built_in_catalog();
	size_t at = ZSTD_findFrameCompressedSize(bytes.data, bytes.size);
	AUTO(json_decref) json_t *head =
		json_loads(unpack(reader_slice(bytes, 0, at), &catalog->arena), 0, NULL);

	catalog->date = arena_string(&catalog->arena, json_text(head, "catalog"));
	json_each(frame, json_object_get(head, "frames")) {
		*vec_push(&catalog->frames) = reader_slice(
			bytes, at, (size_t)json_integer_value(json_object_get(frame, "size")));
		at += catalog->frames.at[catalog->frames.count - 1].size;
		json_each(name, json_object_get(frame, "names")) {
			struct shelf *shelf = shelf_for(catalog, json_string_value(name));

			*(shelf->frame ? &shelf->other_frame : &shelf->frame) =
				catalog->frames.count;
		}
	}
	json_each(name, json_object_get(head, "gpu_packages"))
		mark_for_gpu(catalog, json_string_value(name));
	for (char *rest = arena_string(&catalog->arena, built_in_experiments()), *line;
	     (line = text_next_line(&rest));)
		if (*line != '#' && strchr(line, ' '))
			*vec_push(&catalog->experiments) = line;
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
	struct record *record = catalog_new_record(catalog, bytes);
	TRY(record_load(record));
	record->name = arena_string(&catalog->arena, name_normalised(record->package->name).text);
	record->version = record->package->version;
	--*records_due;
	return NULL;
}

static struct error *read_file(struct catalog *catalog, const char *path)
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

struct error *catalog_add_file(struct catalog *catalog, const char *path)
{
	size_t first = catalog->all.count;

	TRY(read_file(catalog, path));
	for (size_t i = first; i < catalog->all.count; i++)
		catalog_offer(catalog, catalog->all.at[i]);
	return NULL;
}

struct error *catalog_borrow_file(struct catalog *catalog, const char *path, struct record **ret)
{
	size_t first = catalog->all.count;

	TRY(read_file(catalog, path));
	*ret = catalog->all.count > first ? catalog->all.at[first] : NULL;
	return NULL;
}

void catalog_deinit(struct catalog *catalog)
{
	vec_each(record, &catalog->all)
		record_deinit(*record);
	vec_each(shelf, &catalog->shelves)
		vec_deinit(&shelf->releases);
	vec_deinit(&catalog->all);
	vec_deinit(&catalog->shelves);
	vec_deinit(&catalog->frames);
	vec_deinit(&catalog->gpu_packages);
	vec_deinit(&catalog->experiments);
	index_deinit(&catalog->names);
	arena_deinit(&catalog->arena);
}

static int compare_releases(const void *a, const void *b)
{
	const struct record *x = *(const struct record *const *)a,
			    *y = *(const struct record *const *)b;
	int order = package_version_compare(y->version, x->version);

	if (order)
		return order;
	return x->is_built_in != y->is_built_in ? x->is_built_in - y->is_built_in :
						  COMPARE(y->order, x->order);
}

static struct shelf *find_shelf(const struct catalog *catalog, const char *name)
{
	size_t number;

	return name && index_find_text(&catalog->names, name_normalised(name).text, &number) ?
		       &catalog->shelves.at[number] :
		       NULL;
}

record_list catalog_releases(const struct catalog *catalog, const char *name)
{
	struct shelf *shelf = find_shelf(catalog, name);

	if (!shelf)
		return (record_list){ 0 };
	if (shelf->frame)
		open_frame((struct catalog *)catalog, &catalog->frames.at[shelf->frame - 1]);
	if (shelf->other_frame)
		open_frame((struct catalog *)catalog, &catalog->frames.at[shelf->other_frame - 1]);
	if (!shelf->is_sorted)
		vec_sort(&shelf->releases, compare_releases);
	shelf->is_sorted = true;
	return shelf->releases;
}

/* All records but the built-in ones have been loaded already. Those say early in their line what
 * kind they are, and most need not be parsed. */
static bool is_of_kind(struct record *record, bool is_conda, bool for_any_release)
{
	bool says_conda = record->package ?
				  record->package->format == PACKAGE_CONDA :
				  reader_find_literal(reader_slice(record->line, 0, LONGEST_HEAD),
						      0, "\"format\":\"conda\"") != NOT_FOUND;

	return says_conda == is_conda && succeeded(record_load(record)) &&
	       record->package->stands_for_any_release == for_any_release;
}

bool catalog_knows(const struct catalog *catalog, const char *name, const struct platform *platform)
{
	record_list releases = catalog_releases(catalog, name);

	vec_each(record, &releases)
		if (platform ?
			    is_of_kind(*record, platform->is_conda, false) :
			    is_of_kind(*record, false, false) || is_of_kind(*record, true, false))
			return true;
	return false;
}

bool catalog_has_gpu_package(const struct catalog *catalog, const char *name)
{
	return find_shelf(catalog, name) && find_shelf(catalog, name)->is_for_gpu;
}

/* With an index of PyTorch's, the release's build from there; without one, none of those. NULL if
 * it is not offered. */
static const struct record *as_offered(const struct catalog *catalog, const struct record *record,
				       const struct platform *platform)
{
	const char *build = platform->torch_build.text, *local = strchr(record->version, '+');

	if (platform->is_conda || !torch_has_builds_of(record->name))
		return record;
	if (!*build)
		return local && (torch_cuda_of_build(local + 1) || record->is_built_in) ? NULL :
											  record;
	if (local)
		return same_text(local + 1, build) ? record : NULL;
	return torch_declared(catalog, record, build, NULL);
}

const struct record *catalog_next(const struct catalog *catalog, const char *name,
				  const char *specifiers, const struct platform *platform,
				  const struct record *previous)
{
	record_list releases = catalog_releases(catalog, name);
	bool has_passed = !previous;

	vec_each(item, &releases) {
		bool is_admitted = has_passed &&
				   package_version_is_in((*item)->version, specifiers) &&
				   is_of_kind(*item, platform->is_conda, false) &&
				   record_installs(*item, platform);
		const struct record *record =
			is_admitted ? as_offered(catalog, *item, platform) : NULL;

		if (record && (platform->is_conda || !previous ||
			       !same_text(previous->version, record->version)))
			return record;
		has_passed |= previous && (*item == previous || *item == previous->plain);
	}
	return NULL;
}

const struct record *catalog_find(const struct catalog *catalog, const char *name,
				  const char *version, const struct platform *platform)
{
	record_list releases = catalog_releases(catalog, name);

	vec_each(record, &releases)
		if (version && !package_version_compare((*record)->version, version) &&
		    is_of_kind(*record, false, false) && record_suits(*record, platform))
			return *record;
	return NULL;
}

const struct record *catalog_find_conda(const struct catalog *catalog, const char *name,
					const char *version, const char *build)
{
	record_list releases = catalog_releases(catalog, name);

	vec_each(record, &releases)
		if (same_text((*record)->version, version) && is_of_kind(*record, true, false) &&
		    build && *build && record_has_build(*record, build))
			return *record;
	return NULL;
}

const struct record *catalog_find_any_release(const struct catalog *catalog, const char *name,
					      bool is_conda)
{
	record_list releases = catalog_releases(catalog, name);

	vec_each(record, &releases)
		if (releases.count <= 2 && is_of_kind(*record, is_conda, true))
			return *record;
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
