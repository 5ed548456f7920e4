/* A file's links, for -v and in JSON: where each library came from, and what was tried. */
#include <stdlib.h>
#include <string.h>

#include "report/file.h"
#include "report/json.h"

static const char *const found_by_words[FOUND_BY_COUNT] = {
	[FOUND_AS_GIVEN] = "opened by its path",
	[FOUND_BY_PATH] = "by its path",
	[FOUND_IN_RPATH] = "by RPATH",
	[FOUND_IN_LIBRARY_PATH] = "by LD_LIBRARY_PATH",
	[FOUND_IN_RUNPATH] = "by RUNPATH",
	[FOUND_IN_SYSTEM] = "from the system",
	[FOUND_BESIDE] = "beside the module",
	[FOUND_BY_PACKAGE] = "this rests on the package's own code, which opens it",
};

static const struct loaded_file *load_of_file(const struct stack_file *file)
{
	return file->graph ? link_graph_load_of(file->graph, file->file) : NULL;
}

/* An installed file is known by its place among the packages. */
static const char *short_path(const struct file *file)
{
	const struct package *owner = file->owner;
	size_t size =
		owner && owner->is_installed ? (size_t)(base_name(owner->path) - owner->path) : 0;

	return size && !strncmp(file->path, owner->path, size) ? file->path + size : file->path;
}

static void print_link(struct page *page, const struct link *link, const char *label)
{
	const char *when = link->is_opened_later ? ", opened later" : "";
	SCOPED(text_deinit) struct text tried = { 0 };

	if (link->supplier) {
		page_fact(page, label, "%s%s: %s (%s%s)", link->need, when,
			  page->leaves_nothing_out ? link->supplier->file->path :
						     short_path(link->supplier->file),
			  link->was_loaded ? "loaded already; " : "",
			  found_by_words[link->supplier->found_by]);
		return;
	}
	for (size_t i = 0; i < link->tried; i++)
		text_join(&tried, ", ", "%s", link->from->search_path.at[i].path);
	page_fact(page, label, "%s%s: not found%s%s", link->need, when,
		  tried.size ? " in " : ", and it has no search path", text_string(&tried));
}

void page_links(struct page *page, const struct stack_file *file)
{
	const struct loaded_file *loaded = load_of_file(file);
	size_t shown = 0;

	for (size_t i = 0; loaded && i < loaded->links.count; i++)
		if (!loaded->links.at[i].is_granted)
			print_link(page, &loaded->links.at[i], shown++ ? "" : "Links");
}

void page_suppliers(struct page *page, const struct stacks *stacks)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	page_gap(page);
	vec_each(file, &stacks->files) {
		const struct loaded_file *loaded =
			stack_file_counts(file) ? load_of_file(file) : NULL;

		for (size_t i = 0; loaded && i < loaded->links.count; i++) {
			const struct link *link = &loaded->links.at[i];
			AUTO(free) char *key =
				memory_printf("%s %s", link->need,
					      link->supplier ? link->supplier->file->path : "");

			if (!link->is_granted && library_name_parse(link->need).library &&
			    index_add_text(&seen, key, NULL))
				print_link(page, link, seen.keys.count > 1 ? "" : "Links");
		}
	}
}

static json_t *link_json(const struct link *link)
{
	json_t *object = json_object(), *tried = json_array();

	for (size_t i = 0; i < link->tried; i++)
		store_append(tried, store_string(link->from->search_path.at[i].path));
	store_set_string(object, "need", link->need);
	store_set_string(object, "supplier", link->supplier ? link->supplier->file->path : NULL);
	store_set_string(object, "found_by",
			 link->supplier ? found_by_names[link->supplier->found_by] : NULL);
	store_set(object, "tried", tried);
	store_set_if(object, "loaded_already", link->was_loaded);
	store_set_if(object, "opened_later", link->is_opened_later);
	store_set_if(object, "on_every_machine", link->is_granted);
	return object;
}

void json_add_resolved(json_t *object, const struct stack_file *file)
{
	const struct loaded_file *loaded = load_of_file(file);
	json_t *array = json_array();

	for (size_t i = 0; loaded && i < loaded->links.count; i++)
		store_append(array, link_json(&loaded->links.at[i]));
	store_set_unless_empty(object, "resolved", array);
}
