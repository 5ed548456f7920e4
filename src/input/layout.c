#include "input/layout.h"

#include "base/source.h"
#include "input/lines.h"
#include "input/python_source.h"
#include "input/python_steps.h"

#define MAX_PATH_FILE_LINES 1000

/* LAYOUT_KIND_COUNT for any other path. */
static enum layout_kind kind_of(const char *path)
{
	if (ends_with(path, ".py"))
		return LAYOUT_SOURCE;
	if (ends_with(path, ".pth"))
		return LAYOUT_PATH_FILE;
	if (same_text(base_name(path), "pyvenv.cfg"))
		return LAYOUT_VENV;
	return ends_with(path, "pkgs/urls.txt") ? LAYOUT_PACKAGE_CACHE : LAYOUT_KIND_COUNT;
}

bool layout_is_file(const char *path, struct reader head, uint64_t size)
{
	return kind_of(path) != LAYOUT_KIND_COUNT && size <= MAX_LAYOUT_FILE_SIZE &&
	       reader_string(head, 0).size == head.size;
}

static const char *minor_release(const char *version, struct arena *arena)
{
	unsigned major, minor;

	if (!skip_number(&version, &major) || !skip_prefix(&version, ".") ||
	    !skip_number(&version, &minor))
		return NULL;
	return arena_printf(arena, "%u.%u", major, minor);
}

/* venv writes "version", and uv and virtualenv "version_info". */
static void read_venv_line(struct layout_file *file, char *line)
{
	const char *key = trim(strsep(&line, "=")), *value = line ? trim(line) : "";

	if (!strcasecmp(key, "home") && *value)
		file->python_home = arena_string(&file->arena, value);
	else if (!strcasecmp(key, "version") || !strcasecmp(key, "version_info"))
		file->python_version = minor_release(value, &file->arena);
	else if (!strcasecmp(key, "include-system-site-packages"))
		file->includes_base = !strcasecmp(value, "true");
}

/* As site.addpackage() reads it. A line that starts with "import" is never run, but it may plainly
 * add a folder. */
static void read_path_line(struct layout_file *file, char *line)
{
	if (starts_with(line, "import ") || starts_with(line, "import\t")) {
		char *call = strstr(line, "addsitedir(");

		if (!call)
			call = strstr(line, "sys.path.");
		line = call ? strpbrk(call, "\"'") : NULL;
		if (!line || line[1] != '/')
			return;
		char quote[] = { *line++, '\0' };
		line[strcspn(line, quote)] = '\0';
	}
	if (*line != '#' && *trim(line) && file->values.count < MAX_PATH_FILE_LINES)
		*vec_push(&file->values) = arena_string(&file->arena, trim(line));
}

static void read_lines(struct layout_file *file, struct reader bytes,
		       void (*read)(struct layout_file *, char *))
{
	AUTO(free) char *text =
		memory_printf("%.*s", (int)bytes.size, bytes.size ? (const char *)bytes.data : "");

	for (char *rest = text, *line; (line = text_next_line(&rest));)
		read(file, line);
}

static void read_steps(struct layout_file *file, struct reader bytes)
{
	file->has_steps = true;
	python_steps_read(reader_without_mark(bytes), &file->arena, &file->steps);
	vec_freeze(&file->steps, &file->arena);
}

struct layout_file *layout_read(const char *path, struct reader bytes, bool with_steps)
{
	enum layout_kind kind = kind_of(path);
	bool may_name_library = kind == LAYOUT_SOURCE && python_source_may_name_library(bytes);

	if (kind == LAYOUT_SOURCE && !may_name_library && !with_steps)
		return NULL;
	AUTO(layout_file_free) struct layout_file *file = layout_file_new(path, kind);
	bytes = reader_without_mark(bytes);
	if (kind == LAYOUT_SOURCE && with_steps)
		read_steps(file, bytes);
	if (may_name_library)
		python_source_read(bytes, file);
	else if (kind == LAYOUT_PATH_FILE)
		read_lines(file, bytes, read_path_line);
	else if (kind == LAYOUT_VENV)
		read_lines(file, bytes, read_venv_line);
	return file->values.count || file->other_builds.count || file->has_steps ||
			       kind == LAYOUT_VENV || kind == LAYOUT_PACKAGE_CACHE ?
		       TAKE(file) :
		       NULL;
}

/* Empty for a file that cannot be read. */
static struct reader view_source(const char *path, struct source **ret_source,
				 struct window *window)
{
	struct reader bytes = reader_of("", 0);

	if (succeeded(source_open(path, ret_source)) &&
	    (*ret_source)->size <= MAX_LAYOUT_FILE_SIZE) {
		window->source = *ret_source;
		error_free(window_view(window, 0, window->source->size, &bytes));
	}
	return bytes;
}

struct layout_file *layout_read_source(const char *path)
{
	AUTO(source_free) struct source *source = NULL;
	SCOPED(window_deinit) struct window window = { 0 };
	struct layout_file *file = layout_read(path, view_source(path, &source, &window), false);

	return file ? file : layout_file_new(path, LAYOUT_SOURCE);
}

void layout_add_steps(struct layout_file *file, const name_list *words)
{
	AUTO(source_free) struct source *source = NULL;
	SCOPED(window_deinit) struct window window = { 0 };
	struct reader bytes = view_source(file->path, &source, &window);
	bool is_wanted = !words->count;

	vec_each(word, words)
		is_wanted = is_wanted || reader_find(bytes, 0, *word, strlen(*word)) != NOT_FOUND;
	read_steps(file, is_wanted ? bytes : reader_of("", 0));
}
