/* fatscan machine */
#include "report/machine.h"

#include "cli/run.h"
#include "store/machine.h"

struct error *command_machine(struct run *run)
{
	const word_list *paths = &run->options->operands;
	struct machine *machine = &run->machine;

	if (paths->count)
		run_read_machine(run, paths->at[0], machine);
	else
		run_probe(run);
	/* Of several machines, only the targets are kept. */
	for (size_t i = 1; i < paths->count; i++) {
		SCOPED(machine_deinit) struct machine other = { 0 };

		run_read_machine(run, paths->at[i], &other);
		vec_each(target, &other.targets)
			target_list_add(&machine->targets, target);
		*machine = (struct machine){ .described_by = "several files",
					     .targets = machine->targets,
					     .arena = machine->arena };
	}
	if (machine->state == MACHINE_CRASHED || machine->state == MACHINE_HUNG)
		run_raise(run, EXIT_UNDECIDED);

	if (run->page.format == OUTPUT_JSON) {
		json_t *document = store_document();

		store_set(document, "machine", store_machine(machine));
		store_set(document, "targets", store_targets(&machine->targets));
		store_print(document, stdout);
	} else if (!paths->count || machine->targets.count || machine->state != MACHINE_READY) {
		report_machine(&run->page, machine);
	}
	return NULL;
}
