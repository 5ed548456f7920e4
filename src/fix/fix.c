#include "fix/fix.h"

#include "faults/judge.h"
#include "fix/search.h"
#include "fix/try.h"

void fixes_find(struct stacks *stacks, const struct catalog *catalog)
{
	vec_each(stack, &stacks->each) {
		SCOPED(index_deinit) struct index import_orders = { 0 };

		for (size_t i = 0; i <= stacks->targets->count; i++) {
			const struct answer *answer =
				i ? &(*stack)->answers[i - 1] : (*stack)->without_target;

			for (const cause_list *causes = &answer->causes; causes;
			     causes = causes == &answer->causes ? &answer->conditions : NULL) {
				vec_each(cause, causes) {
					cause_propose(cause, &stacks->arena);
					fixes_try(stacks, cause, answer, &import_orders);
				}
			}
		}
		vec_each(graph, &(*stack)->graphs)
			if ((*graph)->environment->kind == ENVIRONMENT_PYTHON &&
			    !stacks->options.matches)
				search_for_command(stacks, *stack, (*graph)->environment, catalog);
	}
}
