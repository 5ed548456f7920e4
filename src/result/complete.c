#include "result/complete.h"

#include "faults/judge.h"
#include "predict/verdict.h"
#include "result/totals.h"

struct file_account file_account_on(const struct stack_file *file, const struct target *target,
				    struct arena *arena)
{
	struct file_account account = code_account_on(file, target, arena);

	account.kind = file_answer_on(file, target);
	account.fix_driver = fixes_for_verdict(&account, &account.fixes);
	vec_freeze(&account.fixes, arena);
	return account;
}

static void find_picks(struct stack_file *file, struct arena *arena)
{
	const struct profile *profile = &file->profile;

	file->picks = arena_zeroed(arena, profile->shapes.count, sizeof(*file->picks));
	for (size_t i = 0; i < profile->shapes.count; i++)
		file->picks[i] = arena_zeroed(arena, profile->shapes.at[i].example->image_count,
					      sizeof(uint64_t));
	each_gpu(row, profile->shapes.count ? stack_file_possible_gpus(file) : 0) {
		struct target target = target_for_gpu(gpu_sm(row));

		verdict_on(profile, &target, file->scratch);
		for (size_t i = 0; i < profile->shapes.count; i++) {
			struct load load = file->scratch[i];

			if (load_succeeds(load))
				file->picks[load.input ? shape_number(profile, load.input) : i]
					   [load.image] |= ARCH_BIT(row);
		}
	}
}

static void complete_file(struct stacks *stacks, struct stack_file *file)
{
	struct file_account *accounts =
		arena_zeroed(&stacks->arena, stacks->targets->count, sizeof(*accounts));

	for (size_t i = 0; i < stacks->targets->count; i++)
		accounts[i] = file_account_on(file, stack_file_target(file, i), &stacks->arena);
	file->accounts = accounts;
	stack_file_coverage(file);
	find_picks(file, &stacks->arena);
}

static void complete_set(struct stacks *stacks, struct variant_set *set)
{
	set->best = arena_zeroed(&stacks->arena, stacks->targets->count, sizeof(void *));
	for (size_t i = 0; i < stacks->targets->count; i++)
		set->best[i] = set_best_on(set, stack_file_target(set->files.at[0], i));
}

static void find_worst_verdicts(struct stacks *stacks, struct totals *totals)
{
	totals->worst = arena_zeroed(&stacks->arena, stacks->targets->count, sizeof(void *));
	for (size_t i = 0; i < stacks->targets->count; i++) {
		vec_each(set, &totals->sets) {
			enum verdict_kind kind = (*set)->best[i]->accounts[i].answer.verdict.kind;

			if (kind != VERDICT_NONE &&
			    (!totals->worst[i] ||
			     kind > totals->worst[i]->accounts[i].answer.verdict.kind))
				totals->worst[i] = (*set)->best[i];
		}
	}
}

static void find_support(struct stack *stack)
{
	stack->support = stack_support(stack);
	vec_each(package, &stack->packages) {
		(*package)->support = package_support(*package);
		vec_each(set, &(*package)->sets)
			(*package)->driver_floor =
				MAX((*package)->driver_floor, set_coverage(*set).floor);
	}
}

void result_complete(struct stacks *stacks, bool with_files)
{
	vec_each(item, &stacks->each) {
		struct stack *stack = *item;
		const struct stack_file *only = stack_only_file(stack);

		vec_each(file, &stack->files)
			if (with_files || *file == only ||
			    (stack->packages.count == 1 && (*file)->set &&
			     (*file)->set->files.count > 1))
				complete_file(stacks, *file);
		for (size_t i = 0; with_files && i < stack->sets.count; i++)
			complete_set(stacks, stack->sets.at[i]);
		if (!stacks->targets->count)
			find_support(stack);
		if (with_files || !stacks->targets->count)
			stack->totals.coverage =
				totals_coverage(&stack->totals, &stack->totals.sets_floor);
	}
	if (!with_files)
		return;
	stacks->totals.coverage = totals_coverage(&stacks->totals, &stacks->totals.sets_floor);
	find_worst_verdicts(stacks, &stacks->totals);
}
