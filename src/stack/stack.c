/* From an inventory to stacks, and their answers. */
#include "predict/profile.h"
#include "stack/internal.h"

void stack_file_init(struct stack_file *file, const struct file *from)
{
	*file = (struct stack_file){ .file = from, .library = file_library_name(from).library };
	profile_init(&file->profile, from);
	if (!file->profile.shapes.count)
		return;
	file->scratch = memory_zeroed(file->profile.shapes.count, sizeof(*file->scratch));
	file->main_list_of = memory_zeroed(file->profile.shapes.count, sizeof(*file->main_list_of));
	main_list_find(file);
}

void stack_file_deinit(struct stack_file *file)
{
	profile_deinit(&file->profile);
	free(file->scratch);
	free(file->main_list_of);
	free(file->coverage);
}

static struct stack *stack_for(struct stacks *stacks, struct index *keys, unsigned argument,
			       const struct rootfs *rootfs)
{
	const struct stack_options *options = &stacks->options;
	const uintptr_t key[] = { options->each ? argument : 0, (uintptr_t)rootfs };
	struct stack **stack = index_item(keys, &stacks->each, key, sizeof(key));

	if (!*stack) {
		*stack = arena_zeroed(&stacks->arena, 1, sizeof(**stack));
		**stack = (struct stack){ .argument = argument,
					  .rootfs = rootfs,
					  .options = options };
		if (rootfs)
			(*stack)->name = arena_text(&stacks->arena, rootfs->path,
						    MAX(strlen(rootfs->path), 1) - 1);
		else if ((options->each || options->arguments.count == 1) &&
			 argument < options->arguments.count)
			(*stack)->name = options->arguments.at[argument];
	}
	return *stack;
}

static int compare_stacks(const void *a, const void *b)
{
	const struct stack *x = *(const struct stack *const *)a,
			   *y = *(const struct stack *const *)b;

	return x->argument != y->argument ? COMPARE(x->argument, y->argument) :
					    text_compare(x->name, y->name);
}

/* An argument or an image in which nothing was found is still a stack, and has an answer. */
static void sort_files(struct stacks *stacks)
{
	SCOPED(index_deinit) struct index keys = { 0 };
	AUTO(free) bool *has_stack =
		memory_zeroed(stacks->options.arguments.count + 1, sizeof(bool));

	vec_each(file, &stacks->inventory->files)
		if (!(*file)->place.is_on_library_path)
			stack_file_init(vec_push(&stacks->files), *file);
	vec_each(file, &stacks->files) {
		file->stack =
			stack_for(stacks, &keys, file->file->place.argument, file->file->rootfs);
		*vec_push(&file->stack->files) = file;
	}
	vec_each(rootfs, &stacks->inventory->roots)
		stack_for(stacks, &keys, (*rootfs)->argument, *rootfs);
	vec_each(stack, &stacks->each)
		has_stack[MIN((*stack)->argument, stacks->options.arguments.count)] = true;
	for (unsigned i = 0; i < stacks->options.arguments.count && stacks->options.each; i++)
		if (!has_stack[i])
			stack_for(stacks, &keys, i, NULL);
	if (!stacks->each.count)
		stack_for(stacks, &keys, 0, NULL);
	vec_sort(&stacks->each, compare_stacks);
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

static struct label library_key(const struct file *user, const char *name)
{
	return label_printf("%u %s", user->environment, name);
}

static bool needs_any(const struct file *file, const struct index *libraries)
{
	vec_each(need, &file->links.needs) {
		struct label key = library_key(file, *need);

		if (index_find(libraries, key.text, strlen(key.text), NULL))
			return true;
	}
	return false;
}

/* What needs a library that cannot be loaded, cannot be loaded either. */
static void fail_dependants(struct stack *stack, size_t target)
{
	SCOPED(index_deinit) struct index broken = { 0 };

	vec_each(cause, &stack->answers[target].causes)
		vec_each(lost, &cause->files)
			if (cause->link_fault && cause->kind == ANSWER_FAILS)
				index_add_text(&broken,
					       library_key(lost->file->file,
							   base_name(lost->file->file->path))
						       .text,
					       NULL);
	for (size_t known = 0; known < broken.keys.count;) {
		known = broken.keys.count;
		vec_each(item, &stack->files) {
			const struct stack_file *file = *item;

			if (!stack_file_counts(file) || file->set->files.count > 1 ||
			    !needs_any(file->file, &broken))
				continue;
			file->package->answers[target] = ANSWER_FAILS;
			index_add_text(&broken,
				       library_key(file->file, base_name(file->file->path)).text,
				       NULL);
		}
	}
}

static void answer_packages(struct stack *stack, size_t target)
{
	const struct answer *answer = &stack->answers[target];
	bool driver_starts = true;

	vec_each(cause, &answer->causes)
		driver_starts &= cause->kind != ANSWER_FAILS || cause->extent != EXTENT_STACK;
	vec_each(item, &stack->packages) {
		struct stack_package *package = *item;

		package->answers[target] = package_answer_on(package, &answer->target);
		if (package->answers[target] && !driver_starts)
			package->answers[target] = ANSWER_FAILS;
		vec_each(cause, &answer->causes)
			if (cause->reason == REASON_COMPILER && cause->package &&
			    cause->package == package->package)
				package->answers[target] =
					MAX(package->answers[target], cause->kind);
	}
	fail_dependants(stack, target);
}

static void build(struct stacks *stacks, struct stack *stack)
{
	struct arena *arena = &stacks->arena;
	size_t target_count = stacks->targets->count;

	links_judge(stack, stacks->inventory);
	exclusions_assign(stacks, stack);
	variants_group(stack, arena);
	group_packages(stack, arena);
	components_find(stack, arena);
	image_find_libcuda(stack);
	stack->without_target = arena_zeroed(arena, 1, sizeof(struct answer));
	answer_without_target(stack, stack->without_target, arena);
	answer_merge(stacks->without_target, stack->without_target, stack == stacks->each.at[0]);
	stack->answers = arena_zeroed(arena, target_count, sizeof(*stack->answers));
	vec_each(package, &stack->packages)
		(*package)->answers = arena_zeroed(arena, target_count, sizeof(enum answer_kind));
	for (size_t i = 0; i < target_count; i++) {
		answer_init(&stack->answers[i], stack, &stacks->targets->at[i], arena);
		answer_packages(stack, i);
		answer_merge(&stacks->answers[i], &stack->answers[i], stack == stacks->each.at[0]);
	}
}

void stacks_init(struct stacks *stacks, const struct inventory *inventory,
		 const target_list *targets, const struct stack_options *options)
{
	*stacks = (struct stacks){ inventory, targets, *options };
	stacks->ignore_was_used =
		arena_zeroed(&stacks->arena, options->ignores.count, sizeof(bool));
	stacks->answers = arena_zeroed(&stacks->arena, targets->count, sizeof(*stacks->answers));
	stacks->without_target = arena_zeroed(&stacks->arena, 1, sizeof(struct answer));
	sort_files(stacks);
	vec_each(stack, &stacks->each)
		build(stacks, *stack);
	for (size_t i = 0; i < targets->count; i++)
		answer_sort_causes(&stacks->answers[i]);
	answer_sort_causes(stacks->without_target);
}

bool stacks_lack_link_facts(const struct stacks *stacks)
{
	vec_each(stack, &stacks->each)
		if ((*stack)->lacks_link_facts)
			return true;
	return false;
}

static void stack_deinit(struct stack *stack, size_t target_count)
{
	for (size_t i = 0; i < target_count; i++)
		answer_deinit(&stack->answers[i]);
	answer_deinit(stack->without_target);
	vec_each(set, &stack->sets)
		vec_deinit(&(*set)->files);
	vec_each(package, &stack->packages) {
		vec_deinit(&(*package)->sets);
		free((*package)->core_asked_on);
	}
	vec_deinit(&stack->files);
	vec_deinit(&stack->sets);
	vec_deinit(&stack->packages);
	vec_deinit(&stack->link_faults);
	vec_deinit(&stack->components);
	vec_deinit(&stack->compilers);
}

void stacks_deinit(struct stacks *stacks)
{
	/* The merged answers only borrow their causes' parts. */
	size_t target_count = stacks->targets ? stacks->targets->count : 0;

	for (size_t i = 0; i < target_count; i++)
		vec_deinit(&stacks->answers[i].causes);
	if (stacks->without_target)
		vec_deinit(&stacks->without_target->causes);
	vec_each(stack, &stacks->each)
		stack_deinit(*stack, target_count);
	vec_each(file, &stacks->files)
		stack_file_deinit(file);
	vec_deinit(&stacks->files);
	vec_deinit(&stacks->each);
	arena_deinit(&stacks->arena);
	*stacks = (struct stacks){ 0 };
}
