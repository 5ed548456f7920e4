#include "audit/diff_machines.h"

#include "model/supplier.h"

static enum answer_kind known_answer(const struct answer *answer)
{
	if (answer->kind != ANSWER_UNKNOWN)
		return answer->kind;
	vec_each(cause, &answer->causes)
		if (!fault_has(cause->fault, TRAIT_UNREAD))
			return cause->fault->weight;
	return ANSWER_LOADS;
}

/* Software that no longer uses the GPU has lost it. */
static bool is_worse(enum answer_kind before, enum answer_kind after)
{
	if (after == ANSWER_NONE)
		return before == ANSWER_LOADS || before == ANSWER_LIMITED;
	return after != ANSWER_UNKNOWN && after > MAX(before, ANSWER_LOADS);
}

static void add_package(struct machines_diff *diff, struct index *names,
			const struct package *package, bool is_after)
{
	if (!package || !package->name || supplier_is_nvidias(package->name))
		return;

	struct package_change *change =
		index_text_item(names, &diff->packages, name_normalised(package->name).text);

	*(is_after ? &change->after : &change->before) = package;
}

static void add_packages(struct machines_diff *diff, struct index *names,
			 const struct stacks *stacks, bool is_after)
{
	vec_each(stack, &stacks->each) {
		vec_each(package, &(*stack)->packages)
			if ((*package)->counts)
				add_package(diff, names, (*package)->package, is_after);
	}
}

/* The other side may have it too, though there it does not use the GPU. */
static void find_other_side(struct machines_diff *diff, const struct index *names,
			    const struct stacks *stacks, bool is_after)
{
	size_t number;

	vec_each(package, &stacks->inventory->packages)
		if ((*package)->name &&
		    index_find_text(names, name_normalised((*package)->name).text, &number))
			*(is_after ? &diff->packages.at[number].after :
				     &diff->packages.at[number].before) = *package;
}

void machines_diff_init(struct machines_diff *diff, const struct stacks *before,
			const struct stacks *after)
{
	SCOPED(index_deinit) struct index names = { 0 };
	size_t kept = 0;

	*diff = (struct machines_diff){ before, after };
	for (size_t i = 0; i < after->targets->count; i++) {
		enum answer_kind old = known_answer(&before->answers[i]),
				 new = known_answer(&after->answers[i]);
		struct machine_change change = { old, new, is_worse(old, new),
						 old != ANSWER_UNKNOWN &&is_worse(new, old) };

		change.is_unknown = !change.is_worse && after->answers[i].kind == ANSWER_UNKNOWN;
		diff->worse_count += change.is_worse;
		diff->unknown_count += change.is_unknown;
		*vec_push(&diff->machines) = change;
	}
	add_packages(diff, &names, after, true);
	add_packages(diff, &names, before, false);
	find_other_side(diff, &names, before, false);
	find_other_side(diff, &names, after, true);
	vec_each(change, &diff->packages)
		if (!change->before || !change->after ||
		    !same_text(change->before->version, change->after->version))
			diff->packages.at[kept++] = *change;
	diff->packages.count = kept;
}

void machines_diff_deinit(struct machines_diff *diff)
{
	vec_deinit(&diff->machines);
	vec_deinit(&diff->packages);
}
