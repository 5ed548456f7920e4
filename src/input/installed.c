#include "input/installed.h"

#include "base/path.h"
#include "input/content.h"
#include "input/metadata.h"

#define DPKG_FOLDER "var/lib/dpkg/"

typedef struct error *record_reader(const char *path, struct reader bytes, package_list *packages);

static struct package *add_package(package_list *packages, const char *path,
				   enum package_format format)
{
	struct package *package = package_new(path);

	package->format = format;
	package->is_installed = true;
	*vec_push(packages) = package;
	return package;
}

/* Half of an environment's paths end so, and none of those is worth the memory. */
static bool is_worth_listing(struct reader path)
{
	static const char *const endings[] = { ".pyc", ".pyi",	".h",  ".hpp",	".cuh",
					       ".txt", ".json", ".gz", ".html", ".js" };

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (reader_ends_with(path, endings[i]))
			return false;
	return path.size;
}

/* NULL for one that is not worth it. Installers on Windows may write backslashes. */
static struct listed_file *add_file(struct package *package, struct reader path)
{
	if (!is_worth_listing(path))
		return NULL;

	char *copy = reader_copy(path, &package->arena);
	for (char *at = copy; package->format != PACKAGE_DEB && (at = strchr(at, '\\'));)
		*at = '/';

	struct listed_file *file = vec_push(&package->files);
	file->path = copy;
	return file;
}

static struct reader next_line(struct reader bytes, size_t *at)
{
	size_t end = MIN(reader_find_literal(bytes, *at, "\n"), bytes.size);
	struct reader line = reader_slice(bytes, *at, end - *at);

	*at = end + 1;
	line.size -= line.size && reader_u8(line, line.size - 1) == '\r';
	return line;
}

static struct error *read_wheel_metadata(const char *path, struct reader bytes,
					 package_list *packages)
{
	metadata_read_fields(add_package(packages, path, PACKAGE_WHEEL), bytes);
	return NULL;
}

/* @fields: ",sha256=...,SIZE" */
static void read_digest_and_size(struct package *package, struct listed_file *file,
				 struct reader fields)
{
	AUTO(free) char *copy = memory_printf("%.*s", (int)MIN(fields.size, 256), fields.data);
	char *rest = copy + (*copy == ',');
	const char *digest = strsep(&rest, ",");

	file->digest = *digest ? arena_string(&package->arena, digest) : NULL;
	file->size = rest ? strtoull(rest, NULL, 10) : 0;
}

/* CSV, of path, hash and size. A path with a comma is quoted. */
struct reader installed_next_path(struct reader record, size_t *at, struct reader *ret_fields)
{
	struct reader line = next_line(record, at);
	bool is_quoted = reader_u8(line, 0) == '"';

	line = reader_from(line, is_quoted);

	struct reader path = reader_slice(line, 0, reader_find(line, 0, is_quoted ? "\"" : ",", 1));
	if (ret_fields)
		*ret_fields = reader_from(line, path.size + is_quoted);
	return path;
}
static struct error *read_wheel_record(const char *path, struct reader bytes,
				       package_list *packages)
{
	struct package *package = add_package(packages, path, PACKAGE_WHEEL);

	bytes = reader_without_mark(bytes);
	for (size_t at = 0; at < bytes.size;) {
		struct reader fields;
		struct listed_file *file =
			add_file(package, installed_next_path(bytes, &at, &fields));

		if (file && content_name_is_library(file->path))
			read_digest_and_size(package, file, fields);
	}
	return NULL;
}

static struct error *read_installer(const char *path, struct reader bytes, package_list *packages)
{
	struct package *package = add_package(packages, path, PACKAGE_WHEEL);
	size_t at = 0;

	package->installer = trim(reader_copy(
		reader_slice(next_line(reader_without_mark(bytes), &at), 0, 40), &package->arena));
	return NULL;
}

static const char *path_of_file_url(const char *url, struct arena *arena)
{
	if (!url || !skip_prefix(&url, "file://"))
		return NULL;

	char *path = arena_string(arena, url), *out = path;
	for (const char *at = path; *at; at++) {
		if (*at == '%' && strspn(at + 1, "0123456789abcdefABCDEF") >= 2) {
			*out++ = (char)strtoul((const char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		} else {
			*out++ = *at;
		}
	}
	*out = '\0';
	return path;
}

/* PEP 610. */
static struct error *read_direct_url(const char *path, struct reader bytes, package_list *packages)
{
	AUTO(json_decref) json_t *root = NULL;

	TRY(json_read_metadata(bytes, &root));

	struct package *package = add_package(packages, path, PACKAGE_WHEEL);
	if (json_is_true(json_object_get(json_object_get(root, "dir_info"), "editable")))
		package->source_folder = path_of_file_url(json_text(root, "url"), &package->arena);
	return NULL;
}

/* Most of a record is the hash of each file under this key, and parsing it would take ten times its
 * size. */
static void drop_paths_data(struct reader bytes, struct text *ret)
{
	size_t key = reader_find_literal(bytes, 0, "\"paths_data\""),
	       at = reader_find_literal(bytes, key, "{");
	size_t start = at, depth = 0;

	for (bool quoted = false; key != NOT_FOUND && at < bytes.size; at++) {
		int byte = reader_u8(bytes, at);

		at += quoted && byte == '\\';
		quoted ^= byte == '"';
		depth += (size_t)(!quoted && byte == '{') - (size_t)(!quoted && byte == '}');
		if (depth)
			continue;
		text_add(ret, bytes.data, start + 1);
		bytes = reader_from(bytes, at);
		break;
	}
	text_add(ret, bytes.data, bytes.size);
}

static struct error *read_conda_record(const char *path, struct reader bytes,
				       package_list *packages)
{
	SCOPED(text_deinit) struct text slim = { 0 };
	AUTO(json_decref) json_t *root = NULL;

	drop_paths_data(bytes, &slim);
	TRY(json_read_metadata(reader_of(slim.data, slim.size), &root));

	struct package *package = add_package(packages, path, PACKAGE_CONDA);
	metadata_read_conda_index(package, root);
	package->installer = "conda";
	json_each(file, json_object_get(root, "files"))
		add_file(package, reader_of(json_string_value(file), json_string_length(file)));
	return NULL;
}

static struct error *read_dpkg_status(const char *path, struct reader bytes, package_list *packages)
{
	for (; bytes.size; bytes = reader_from(bytes, reader_u8(bytes, 0) == '\n')) {
		struct package *package = add_package(packages, path, PACKAGE_DEB);

		bytes = reader_from(bytes, metadata_read_fields(package, bytes));
		if (!package->name)
			package_free(packages->at[--packages->count]);
	}
	return NULL;
}

static struct error *read_dpkg_list(const char *path, struct reader bytes, package_list *packages)
{
	struct package *package = add_package(packages, path, PACKAGE_DEB);
	const char *name = base_name(path);

	/* NAME.list or NAME:amd64.list */
	package->name = arena_text(&package->arena, name,
				   MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
	for (size_t at = 0; at < bytes.size;)
		add_file(package, reader_from(next_line(bytes, &at), 1));
	return NULL;
}

static const struct record_kind {
	const char *folder_ending, *name_ending;
	size_t depth; /* how many folders it lies below what its paths are relative to */
	record_reader *read;
} kinds[] = {
	{ ".dist-info/", "/METADATA", 1, read_wheel_metadata },
	{ ".dist-info/", "/RECORD", 1, read_wheel_record },
	{ ".dist-info/", "/INSTALLER", 1, read_installer },
	{ ".dist-info/", "/direct_url.json", 1, read_direct_url },
	{ "conda-meta/", ".json", 1, read_conda_record },
	{ DPKG_FOLDER, "/status", 3, read_dpkg_status },
	{ DPKG_FOLDER "info/", ".list", 4, read_dpkg_list },
};

static const struct record_kind *kind_of(const char *path)
{
	for (const struct record_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		if (!ends_with(path, kind->name_ending))
			continue;

		size_t folder_size = (size_t)(base_name(path) - path),
		       size = strlen(kind->folder_ending);
		if (folder_size >= size &&
		    starts_with(path + folder_size - size, kind->folder_ending))
			return kind;
	}
	return NULL;
}

bool installed_is_record(const char *path)
{
	return kind_of(path);
}

struct error *installed_read(const char *path, struct reader bytes, package_list *ret)
{
	return kind_of(path)->read(path, bytes, ret);
}

char *installed_base(const struct package *package)
{
	const struct record_kind *kind = kind_of(package->path);
	char *base = path_folder(package->path);

	for (size_t i = 0; kind && i < kind->depth; i++)
		base[base_name(base) - base] = '\0';
	return base;
}

char *installed_key(const struct package *package)
{
	AUTO(free) char *base = installed_base(package);

	if (package->format == PACKAGE_DEB)
		return memory_printf("%s" DPKG_FOLDER "info/%s.list", base, package->name);
	if (package->format == PACKAGE_WHEEL)
		return memory_printf("%.*s", (int)path_folder_size(package->path), package->path);
	return memory_string(package->path);
}
