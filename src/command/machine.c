/* fatscan machine */
#include "command/job.h"

struct error *command_machine(struct job *job)
{
	const name_list *paths = &job->options.operands;
	struct machine *machine = &job->machine;

	if (!paths->count && !job->caller.probe)
		return error_new(
			ERROR_USAGE,
			"name a file that describes a machine; only the tool asks this machine's driver");
	if (paths->count)
		job_read_machine(job, paths->at[0], machine);
	else
		job_probe(job);
	/* Of several machines, only the targets are kept. */
	for (size_t i = 1; i < paths->count; i++) {
		SCOPED(machine_deinit) struct machine other = { 0 };

		job_read_machine(job, paths->at[i], &other);
		vec_each(target, &other.targets)
			target_list_add(&machine->targets, target);
		arena_adopt(&job->arena, &other.arena);
		*machine = (struct machine){ .described_by = "several files",
					     .targets = machine->targets,
					     .arena = machine->arena };
	}
	/* With nothing to load, the answers hold only the machine's own faults. */
	job_judge(job, &job->inventory, &machine->targets, &job->stacks);
	for (size_t i = 0; i < MAX(machine->targets.count, 1); i++)
		job_raise_for(job, machine->targets.count ? &job->stacks.answers[i] :
							    job->stacks.without_target);
	job_write(job, &(struct results){ .title = paths->count ? paths->at[0] : NULL,
					  .stacks = &job->stacks,
					  .machine = machine });
	return NULL;
}
