#include "model/target.h"

const char *const loading_names[LOADING_COUNT] = { "default", "eager", "lazy" };
const char *const machine_state_names[MACHINE_STATE_COUNT] = {
	"ready", "no-driver", "not-a-driver", "failed", "crashed", "hung",
};

struct driver newest_driver_for(unsigned sm)
{
	const struct arch_facts *facts = arch_find(sm);

	return driver_from_cuda(facts && facts->last_cuda ? facts->last_cuda :
							    release_newest()->cuda);
}

static bool same_target(const struct target *a, const struct target *b)
{
	return a->sm == b->sm && same_text(a->gpu, b->gpu) && a->driver.cuda == b->driver.cuda &&
	       same_text(a->driver.number, b->driver.number) &&
	       a->settings.force_jit == b->settings.force_jit &&
	       a->settings.disable_jit == b->settings.disable_jit &&
	       a->settings.loading == b->settings.loading;
}

size_t target_list_add(target_list *list, const struct target *target)
{
	vec_each(known, list) {
		if (same_target(known, target)) {
			known->count += target->count;
			return (size_t)(known - list->at);
		}
	}
	*vec_push(list) = *target;
	return list->count - 1;
}

void machine_deinit(struct machine *machine)
{
	vec_deinit(&machine->targets);
	arena_deinit(&machine->arena);
}
