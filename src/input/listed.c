#include "input/listed.h"

#include "base/path.h"
#include "base/source.h"
#include "input/installed.h"

static bool is_source(struct reader path)
{
	static const char *const endings[] = { ".py",	 ".pyi", ".pyx", ".pxd",  ".h",
					       ".hpp",	 ".cuh", ".inl", ".c",	  ".cc",
					       ".cpp",	 ".cu",	 ".js",	 ".html", ".json",
					       ".cmake", ".md",	 ".rst", ".yaml", ".typed" };

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (reader_ends_with(path, endings[i]))
			return reader_find_literal(path, 0, ".dist-info/") == NOT_FOUND;
	return false;
}

void listed_sources_add(struct listed_sources *listed, const char *folder)
{
	AUTO(free) char *record = memory_printf("%s/RECORD", folder);
	AUTO(source_free) struct source *source = NULL;
	SCOPED(text_deinit) struct text path = { 0 };
	size_t site_size = (size_t)(base_name(folder) - folder);
	struct reader bytes;

	if (!succeeded(source_open(record, &source)) || source->size > MAX_RECORD_SIZE)
		return;
	SCOPED(window_deinit) struct window window = { .source = source };
	if (!succeeded(window_view(&window, 0, source->size, &bytes)))
		return;
	text_add(&path, folder, site_size);
	for (size_t at = 0; at < bytes.size;) {
		struct reader name = installed_next_path(bytes, &at, NULL);

		if (!is_source(name))
			continue;
		path.size = site_size;
		text_add(&path, name.data, name.size);
		index_add(&listed->paths, path.data, path.size, NULL);
	}
}

bool listed_sources_have(const struct listed_sources *listed, const char *path)
{
	const char *cache = ends_with(path, ".pyc") ? strstr(path, "/__pycache__/") : NULL;

	if (!cache)
		return index_find(&listed->paths, path, strlen(path), NULL);

	/* Python writes these as it imports, so no record need list them. */
	AUTO(free) char *source =
		memory_printf("%.*s/%.*s.py", (int)(cache - path), path,
			      (int)strcspn(base_name(path), "."), base_name(path));
	return index_find(&listed->paths, source, strlen(source), NULL);
}

void listed_sources_deinit(struct listed_sources *listed)
{
	index_deinit(&listed->paths);
}
