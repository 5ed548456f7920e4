/* Where the bytes grew. */
#include "audit/diff.h"

struct ledger {
	struct index names;
	growth_list *rows;
	struct arena *arena;
};

static void add_bytes(struct ledger *ledger, const char *name, uint64_t size, bool is_after)
{
	struct growth *row = index_text_item(&ledger->names, ledger->rows, name);

	if (!row->name)
		row->name = arena_string(ledger->arena, name);
	*(is_after ? &row->after : &row->before) += size;
}

static void add_side(struct ledger *archs, struct ledger *sources, const struct stacks *stacks,
		     bool is_after)
{
	vec_each(file, &stacks->files) {
		vec_each(container, &file->file->containers) {
			if (container_source(container))
				add_bytes(sources, base_name(container_source(container)),
					  container->size, is_after);
			each_image(image, container)
				add_bytes(archs, image_label(image).text, image->stored_size,
					  is_after);
		}
	}
}

static int compare_growth(const void *a, const void *b)
{
	const struct growth *x = a, *y = b;

	if (x->after - x->before != y->after - y->before)
		return COMPARE(y->after - y->before, x->after - x->before);
	return strcmp(x->name, y->name);
}

static void keep_what_grew(struct ledger *ledger)
{
	size_t kept = 0;

	vec_each(row, ledger->rows)
		if (row->after > row->before)
			ledger->rows->at[kept++] = *row;
	ledger->rows->count = kept;
	vec_sort(ledger->rows, compare_growth);
	index_deinit(&ledger->names);
}

void growth_find(struct diff *diff, const struct stacks *before, const struct stacks *after)
{
	struct ledger archs = { .rows = &diff->by_arch, .arena = &diff->arena },
		      sources = { .rows = &diff->by_source, .arena = &diff->arena };

	add_side(&archs, &sources, before, false);
	add_side(&archs, &sources, after, true);
	keep_what_grew(&archs);
	keep_what_grew(&sources);
}
