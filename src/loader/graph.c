#include "loader/graph.h"

const char *const found_by_names[FOUND_BY_COUNT] = {
	NULL,	   "given",  "path",   "rpath",	  "library-path",
	"runpath", "system", "beside", "package", "preload",
};

const struct loaded_file *link_graph_load_of(const struct link_graph *graph,
					     const struct file *file)
{
	size_t number;

	return index_find(&graph->files, &file, sizeof(void *), &number) ?
		       graph->primary.at[number] :
		       NULL;
}

static void visit(const struct link_graph *graph, const struct loaded_file *loaded,
		  loaded_list *ret)
{
	if (loaded->visit == graph->visits)
		return;
	((struct loaded_file *)loaded)->visit = graph->visits;
	*vec_push(ret) = loaded;
}

void link_graph_reach(struct link_graph *graph, const struct loaded_file *from,
		      bool with_opened_later, loaded_list *ret)
{
	size_t next = ret->count;

	graph->visits++;
	for (visit(graph, from, ret); next < ret->count; next++) {
		const struct loaded_file *loaded = ret->at[next];

		vec_each(link, &loaded->links)
			if (link->supplier && (with_opened_later || !link->is_opened_later))
				visit(graph, link->supplier, ret);
	}
}

void link_graph_deinit(struct link_graph *graph)
{
	vec_each(loaded, &graph->loaded) {
		vec_deinit(&(*loaded)->links);
		vec_deinit(&(*loaded)->unresolved);
		vec_deinit(&(*loaded)->search_path);
	}
	vec_deinit(&graph->loaded);
	vec_deinit(&graph->primary);
	vec_deinit(&graph->gone);
	index_deinit(&graph->files);
	arena_deinit(&graph->arena);
}
