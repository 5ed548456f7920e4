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
		*machine = (struct machine){ .described_by = "several files",
					     .targets = machine->targets,
					     .arena = machine->arena };
	}
	job_write(job, &(struct results){ .title = paths->count ? paths->at[0] : NULL,
					  .machine = machine });
	return NULL;
}
