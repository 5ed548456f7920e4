/* fatscan versions */
#include "command/job.h"

static struct error *check_names(const struct job *job)
{
	vec_each(name, &job->options.operands) {
		const char *nearest = NULL;

		if (catalog_knows(&job->catalog, *name))
			continue;
		vec_each(known, &job->catalog.gpu_packages)
			nearest = nearer_word(*name, nearest, *known);
		vec_each(known, &job->catalog.gpu_packages)
			nearest = starts_with(*known, *name) ? *known : nearest;
		return error_new(
			ERROR_UNSUPPORTED,
			"\"%.60s\" is not in the catalog; the nearest is %s. The Python package's --fetch, or --catalog, adds others",
			*name, nearest ? nearest : "none");
	}
	return job->options.operands.count ?
		       NULL :
		       error_new(ERROR_USAGE,
				 "name the packages, as in \"fatscan versions torch torchvision\"");
}

static struct error *find_environment(struct job *job, const struct environment **ret)
{
	const char *path = option_value(&job->options, OPTION_IN);
	size_t count = 0;

	if (path) {
		root_list_add(&job->roots, path, REACH_NAMED);
		TRY(job_gather(job, &job->roots, (struct byte_reader){ .targets = &job->targets },
			       &job->inventory));
	}
	job_build_stacks(job, &job->inventory, &job->targets, &job->stacks);
	job_warn_of_unread(job, &job->stacks);
	vec_each(environment, &job->stacks.environments.each) {
		if ((*environment)->kind == ENVIRONMENT_PYTHON && !count++)
			*ret = *environment;
	}
	return !path || count == 1 ?
		       NULL :
		       error_new(ERROR_USAGE, "--in takes one Python environment, and %s has %zu",
				 path, count);
}

struct error *command_versions(struct job *job)
{
	SCOPED(versions_deinit) struct versions versions = { 0 };
	const struct environment *environment = NULL;

	TRY(job_open_catalog(job));
	TRY(check_names(job));
	TRY(job_find_targets(job, true));
	if (!job->targets.count && job->status == EXIT_UNDECIDED)
		return error_new(ERROR_UNREADABLE, "there is no machine to judge releases for");
	if (!job->targets.count)
		return error_new(ERROR_USAGE, "name the machines with --on or --machine");
	TRY(find_environment(job, &environment));
	versions_init(&versions, &job->options.operands, &job->stacks, environment,
		      option_value(&job->options, OPTION_PYTHON), &job->catalog);
	if (!versions.sets.count)
		return error_new(ERROR_UNSUPPORTED,
				 "the catalog has no release of %s for that platform and Python",
				 job->options.operands.at[0]);
	if (!versions.best || !versions.is_certain)
		job_raise(job, versions.best ? EXIT_UNDECIDED : EXIT_FINDING);
	job_write(job, &(struct results){ .versions = &versions });
	return NULL;
}
