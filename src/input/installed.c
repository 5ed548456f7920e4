#include "input/installed.h"

#include "base/path.h"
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

/* Nine in ten of an environment's paths end so, and none of those is worth the memory. */
static void add_file(struct package *package, struct reader path)
{
	static const char *const endings[] = { ".py",  ".pyc",	".pyi", ".h",	 ".hpp", ".cuh",
					       ".txt", ".json", ".gz",	".html", ".js" };

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (path.size >= strlen(endings[i]) &&
		    reader_has(path, path.size - strlen(endings[i]), endings[i],
			       strlen(endings[i])))
			return;
	if (path.size)
		*vec_push(&package->files) = reader_copy(path, &package->arena);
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

/* CSV, of path, hash and size. A path with a comma is quoted. */
static struct error *read_wheel_record(const char *path, struct reader bytes,
				       package_list *packages)
{
	struct package *package = add_package(packages, path, PACKAGE_WHEEL);

	for (size_t at = 0; at < bytes.size;) {
		struct reader line = next_line(bytes, &at);
		bool is_quoted = reader_u8(line, 0) == '"';

		line = reader_from(line, is_quoted);
		add_file(package,
			 reader_slice(line, 0, reader_find(line, 0, is_quoted ? "\"" : ",", 1)));
	}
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
	TRY(json_read(reader_of(slim.data, slim.size), 0, NULL, &root));

	struct package *package = add_package(packages, path, PACKAGE_CONDA);
	metadata_read_conda_index(package, root);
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
