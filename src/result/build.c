#include "result/build.h"

#include <stdlib.h>
#include <string.h>

#include "faults/judge.h"
#include "loader/import.h"
#include "model/supplier.h"
#include "result/packages.h"
#include "result/totals.h"
#include "stack/components.h"
#include "stack/exclusion.h"
#include "stack/leftovers.h"
#include "stack/variants.h"

struct builder {
	struct stacks *stacks;
	struct file_system *files;
	struct index numbers; /* of the files in stacks->files, by their address */
	struct index stack_keys;
};

static bool has_cuda(const struct environment *environment)
{
	vec_each(item, &environment->files)
		if (item->file->containers.count || item->file->problems.count ||
		    file_is_judged(item->file))
			return true;
	return false;
}

static const char *name_of_environment(const struct environments *all,
				       const struct environment *environment, struct arena *arena)
{
	const char *path = *environment->path ? environment->path : "./";

	vec_each(other, &all->each)
		if (*other != environment && (*other)->kind == ENVIRONMENT_PYTHON &&
		    same_text((*other)->path, environment->path) && environment->sites.count)
			path = environment->sites.at[0];
	return arena_text(arena, path, strlen(path) - 1);
}

/* @own: the environment, if it gets a stack to itself. */
static struct stack *stack_for(struct builder *builder, unsigned argument,
			       const struct rootfs *rootfs, const struct environment *own)
{
	struct stacks *stacks = builder->stacks;
	const struct stack_options *options = &stacks->options;
	const uintptr_t key[] = { options->each ? argument : 0, (uintptr_t)rootfs, (uintptr_t)own };
	struct stack **stack = index_item(&builder->stack_keys, &stacks->each, key, sizeof(key));

	if (*stack)
		return *stack;
	*stack = arena_zeroed(&stacks->arena, 1, sizeof(**stack));
	**stack = (struct stack){
		.argument = argument, .rootfs = rootfs, .options = options, .facts = FACTS_ALL
	};
	if (own)
		(*stack)->name = name_of_environment(&stacks->environments, own, &stacks->arena);
	else if (rootfs)
		(*stack)->name =
			arena_text(&stacks->arena, rootfs->path, MAX(strlen(rootfs->path), 1) - 1);
	else if ((options->each || options->arguments.count == 1) &&
		 argument < options->arguments.count)
		(*stack)->name = options->arguments.at[argument];
	return *stack;
}

static struct stack_file *add_file(struct builder *builder, struct stack *stack,
				   struct link_graph *graph, const struct file *facts)
{
	struct stacks *stacks = builder->stacks;
	size_t number = stacks->files.count + stacks->other_files.count;
	struct stack_file *file = index_find(&builder->numbers, &facts, sizeof(void *), &number) ?
					  &stacks->files.at[number] :
					  NULL;

	if (!file || file->stack) {
		file = *vec_push(&stacks->other_files) =
			arena_zeroed(&stacks->arena, 1, sizeof(*file));
		stack_file_init(file, facts);
	}
	file->stack = stack;
	file->graph = graph;
	file->order = number;
	stack->facts &= facts->links.facts;
	return *vec_push(&stack->files) = file;
}

/* A library of the system's that a Python environment or a named file loads counts as its own do,
 * in place of any copy that it hides. */
static void add_suppliers(struct builder *builder, struct stack *stack, struct link_graph *graph,
			  size_t first)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(index_deinit) struct index hidden = { 0 };
	SCOPED(index_deinit) struct index used = { 0 };
	size_t end = stack->files.count;

	vec_each(item, &graph->loaded) {
		const struct loaded_file *loaded = *item;
		const struct file *file = loaded->file;
		const struct file *root = loaded->root->file;
		bool is_for_named = root->place.reach == REACH_NAMED &&
				    (!root->containers.count || !file_library_name(file).library);
		bool counts = (is_for_named || (graph->environment->kind == ENVIRONMENT_PYTHON &&
						!graph->environment->is_partial)) &&
			      (file->containers.count || file->compiler_release) &&
			      !loaded->rival_is_named;

		if (!file->place.is_supplier || !(counts || file->problems.count) ||
		    file_library_name(loaded->root->file).library ||
		    !index_add(&seen, &file, sizeof(void *), NULL))
			continue;
		add_file(builder, stack, graph, file);
		index_add(&hidden, &loaded->rival, sizeof(void *), NULL);
	}
	vec_each(loaded, &graph->loaded)
		if ((*loaded)->importer && !supplier_is_nvidias((*loaded)->importer->name))
			index_add(&used, &(*loaded)->file, sizeof(void *), NULL);
	for (size_t i = first; i < end; i++)
		if (index_find(&hidden, &stack->files.at[i]->file, sizeof(void *), NULL) &&
		    !index_find(&used, &stack->files.at[i]->file, sizeof(void *), NULL))
			stack->files.at[i]->exclusion = EXCLUSION_HIDDEN;
}

static void add_environment(struct builder *builder, struct stack *stack,
			    const struct environment *environment)
{
	struct link_graph *graph = *vec_push(&stack->graphs) =
		arena_zeroed(&builder->stacks->arena, 1, sizeof(*graph));
	size_t first = stack->files.count;

	link_graph_init(graph, environment, builder->files, false);
	vec_each(item, &environment->files)
		add_file(builder, stack, graph, item->file)->exclusion =
			item->is_hidden ? EXCLUSION_HIDDEN : EXCLUSION_NONE;
	add_suppliers(builder, stack, graph, first);
}

static int compare_stacks(const void *a, const void *b)
{
	const struct stack *x = *(const struct stack *const *)a,
			   *y = *(const struct stack *const *)b;

	return x->argument != y->argument ? COMPARE(x->argument, y->argument) :
					    text_compare(x->name, y->name);
}

/* What lies in one argument or image. */
struct place_facts {
	size_t pythons; /* environments that have anything to do with CUDA */
	bool has_others; /* such files outside them */
	struct stack *any; /* of those environments, if each has its own */
};

struct places {
	struct index keys;
	VEC(struct place_facts) facts;
};

static struct place_facts *place_of(struct places *places, const struct stack_options *options,
				    const struct environment *environment)
{
	const uintptr_t key[] = { options->each ? environment->argument : 0,
				  (uintptr_t)environment->space.rootfs };

	return index_item(&places->keys, &places->facts, key, sizeof(key));
}

static bool has_own_stack(const struct place_facts *place, const struct environment *environment)
{
	return place->pythons > 1 && environment->kind == ENVIRONMENT_PYTHON &&
	       has_cuda(environment);
}

/* Where several Python environments lie in one place, each is a stack of its own. What lies beside
 * them is another, if it has anything to do with CUDA. */
static void sort_environments(struct builder *builder)
{
	const struct stacks *stacks = builder->stacks;
	struct places places = { 0 };

	vec_each(item, &stacks->environments.each) {
		struct place_facts *place = place_of(&places, &stacks->options, *item);
		bool matters = (*item)->kind != ENVIRONMENT_CACHE && has_cuda(*item);

		place->pythons += matters && (*item)->kind == ENVIRONMENT_PYTHON;
		place->has_others |= matters && (*item)->kind != ENVIRONMENT_PYTHON;
	}
	vec_each(item, &stacks->environments.each) {
		struct place_facts *place = place_of(&places, &stacks->options, *item);

		if (!has_own_stack(place, *item))
			continue;
		place->any = stack_for(builder, (*item)->argument, (*item)->space.rootfs, *item);
		add_environment(builder, place->any, *item);
	}
	vec_each(item, &stacks->environments.each) {
		struct place_facts *place = place_of(&places, &stacks->options, *item);

		if (has_own_stack(place, *item))
			continue;
		add_environment(
			builder,
			place->any && !place->has_others ?
				place->any :
				stack_for(builder, (*item)->argument, (*item)->space.rootfs, NULL),
			*item);
	}
	index_deinit(&places.keys);
	vec_deinit(&places.facts);
}

/* An argument or an image in which nothing was found is still a stack, and has an answer. */
static void add_empty_stacks(struct builder *builder)
{
	struct stacks *stacks = builder->stacks;
	AUTO(free) bool *has_stack =
		memory_zeroed(stacks->options.arguments.count + 1, sizeof(bool));
	SCOPED(index_deinit) struct index images = { 0 };

	vec_each(stack, &stacks->each)
		index_add(&images, &(*stack)->rootfs, sizeof(void *), NULL);
	vec_each(rootfs, &stacks->inventory->roots)
		if (!index_find(&images, rootfs, sizeof(void *), NULL))
			stack_for(builder, (*rootfs)->argument, *rootfs, NULL);
	vec_each(stack, &stacks->each)
		has_stack[MIN((*stack)->argument, stacks->options.arguments.count)] = true;
	for (unsigned i = 0; i < stacks->options.arguments.count && stacks->options.each; i++)
		if (!has_stack[i])
			stack_for(builder, i, NULL, NULL);
	if (!stacks->each.count)
		stack_for(builder, 0, NULL, NULL);
}

static int compare_packages(const void *a, const void *b)
{
	const struct stack_package *x = *(const struct stack_package *const *)a,
				   *y = *(const struct stack_package *const *)b;

	return x->device_code_size != y->device_code_size ?
		       COMPARE(y->device_code_size, x->device_code_size) :
		       strcmp(x->sets.at[0]->path, y->sets.at[0]->path);
}

static void group_packages(struct stack *stack, struct arena *arena)
{
	SCOPED(index_deinit) struct index keys = { 0 };

	vec_each(item, &stack->sets) {
		struct variant_set *set = *item;
		const struct package *owner = set->exclusion == EXCLUSION_LOOSE_IMAGE ?
						      NULL :
						      set->files.at[0]->file->owner;
		const void *key = owner ? (const void *)owner : set;
		struct stack_package **package =
			index_item(&keys, &stack->packages, &key, sizeof(key));

		if (!*package)
			*package = arena_zeroed(arena, 1, sizeof(**package));
		(*package)->package = owner;
		(*package)->device_code_size += set->device_code_size;
		(*package)->counts |= !set->exclusion;
		*vec_push(&(*package)->sets) = set;
		vec_each(file, &set->files)
			(*file)->package = *package;
	}
	vec_sort(&stack->packages, compare_packages);
}

static int compare_files(const void *a, const void *b)
{
	return COMPARE((*(const struct stack_file *const *)a)->order,
		       (*(const struct stack_file *const *)b)->order);
}

static void complete(struct stacks *stacks, struct stack *stack)
{
	vec_sort(&stack->files, compare_files);
	faults_find_in_links(stack);
	leftovers_exclude(stack);
	exclusions_assign(stack, stacks->ignore_was_used);
	variants_group(stack, &stacks->arena);
	group_packages(stack, &stacks->arena);
	components_find(stack, &stacks->arena);
	oci_find_libcuda(stack);
	faults_find_in_environments(stack);
}

static void add_answers(struct stacks *stacks, struct stack *stack)
{
	struct arena *arena = &stacks->arena;
	size_t target_count = stacks->targets->count;

	stack->without_target = arena_zeroed(arena, 1, sizeof(struct answer));
	answer_init(stack->without_target, stack, NULL, arena);
	stack->answers = arena_zeroed(arena, target_count, sizeof(*stack->answers));
	for (size_t i = 0; i < target_count; i++)
		answer_init(&stack->answers[i], stack, &stacks->targets->at[i], arena);
	packages_answer(stack, target_count, arena);
}

static void builder_deinit(struct builder *builder)
{
	index_deinit(&builder->numbers);
	index_deinit(&builder->stack_keys);
}

void stacks_init(struct stacks *stacks, const struct inventory *inventory,
		 const target_list *targets, const struct stack_options *options)
{
	SCOPED(builder_deinit) struct builder builder = { stacks, &stacks->environments.files };
	const struct environment_options of_loader = {
		options->together, options->variables.values[VARIABLE_LIBRARY_PATH]
	};

	*stacks = (struct stacks){ inventory, targets, *options };
	stacks->ignore_was_used =
		arena_zeroed(&stacks->arena, options->ignores.count, sizeof(bool));
	stacks->answers = arena_zeroed(&stacks->arena, targets->count, sizeof(*stacks->answers));
	stacks->without_target = arena_zeroed(&stacks->arena, 1, sizeof(struct answer));
	environments_find(&stacks->environments, inventory, &of_loader, NULL);
	vec_each(file, &inventory->files)
		if (!(*file)->place.is_supplier &&
		    index_add(&builder.numbers, file, sizeof(void *), NULL))
			stack_file_init(vec_push(&stacks->files), *file);
	sort_environments(&builder);
	add_empty_stacks(&builder);
	vec_sort(&stacks->each, compare_stacks);
	vec_each(stack, &stacks->each) {
		complete(stacks, *stack);
		add_answers(stacks, *stack);
		(*stack)->totals = totals_of(stack, 1, &stacks->arena);
	}
	stacks->totals = totals_of(stacks->each.at, stacks->each.count, &stacks->arena);
	for (size_t i = 0; i < targets->count; i++)
		stacks->answers[i] = answer_of_all(stacks, (ptrdiff_t)i, &stacks->arena);
	*stacks->without_target = answer_of_all(stacks, -1, &stacks->arena);
}

void stacks_init_changed(struct stacks *stacks, struct stacks *like,
			 const struct environment *environment)
{
	SCOPED(builder_deinit) struct builder builder = { stacks, &like->environments.files };

	*stacks = (struct stacks){ like->inventory, .options = like->options };
	stacks->options.troubled = NULL;
	stacks->options.is_hypothetical = true;
	stacks->ignore_was_used =
		arena_zeroed(&stacks->arena, like->options.ignores.count, sizeof(bool));

	struct stack *stack =
		stack_for(&builder, environment->argument, environment->space.rootfs, NULL);
	add_environment(&builder, stack, environment);
	complete(stacks, stack);
}

unsigned stacks_facts(const struct stacks *stacks)
{
	unsigned facts = FACTS_ALL;

	vec_each(stack, &stacks->each)
		facts &= (*stack)->facts;
	return facts;
}

static void stack_deinit(struct stack *stack)
{
	vec_each(set, &stack->sets)
		vec_deinit(&(*set)->files);
	vec_each(package, &stack->packages) {
		vec_deinit(&(*package)->sets);
		free((*package)->core_asked_on);
	}
	vec_each(graph, &stack->graphs)
		link_graph_deinit(*graph);
	vec_deinit(&stack->files);
	vec_deinit(&stack->sets);
	vec_deinit(&stack->packages);
	vec_deinit(&stack->graphs);
	vec_deinit(&stack->roles);
	index_deinit(&stack->role_keys);
	vec_deinit(&stack->faults);
	index_deinit(&stack->leftovers);
	vec_deinit(&stack->components);
	vec_deinit(&stack->compilers);
}

void stacks_deinit(struct stacks *stacks)
{
	vec_each(stack, &stacks->each)
		stack_deinit(*stack);
	vec_each(file, &stacks->files)
		stack_file_deinit(file);
	vec_each(file, &stacks->other_files)
		stack_file_deinit(*file);
	vec_deinit(&stacks->files);
	vec_deinit(&stacks->other_files);
	vec_deinit(&stacks->each);
	environments_deinit(&stacks->environments);
	arena_deinit(&stacks->arena);
	*stacks = (struct stacks){ 0 };
}
