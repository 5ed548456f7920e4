/* fatscan versions */
#include "command/job.h"

#include "command/helper.h"

static struct error *check_names(const struct job *job)
{
	vec_each(name, &job->options.operands) {
		const char *nearest = NULL;

		if (catalog_knows(&job->catalog, *name, NULL))
			continue;
		vec_each(known, &job->catalog.gpu_packages)
			nearest = nearer_word(*name, nearest, *known);
		nearest = nearest && edit_distance(*name, nearest) <= 2 ? nearest : NULL;
		vec_each(known, &job->catalog.gpu_packages)
			nearest = starts_with(*known, *name) ? *known : nearest;
		return error_new(
			ERROR_UNSUPPORTED,
			"\"%.60s\" is not in the catalog%s%s. The Python package's --fetch, or --catalog, adds others",
			*name, nearest ? "; the nearest is " : "", nearest ? nearest : "");
	}
	return NULL;
}

static struct error *fetch_releases(struct job *job, bool *ret_has_more)
{
	struct platform platform =
		platform_of_targets(&job->targets, option_value(&job->options, OPTION_PYTHON));

	vec_each(name, &job->options.operands)
		if (!gpu_packages_meant_by(*name) &&
		    (catalog_knows(&job->catalog, *name, &platform) ||
		     !catalog_knows(&job->catalog, *name, NULL)))
			TRY(job_fetch_releases(job, *name, &platform, ret_has_more));
	return NULL;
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

	bool fetches = option_given(&job->options, OPTION_FETCH), has_more = false;

	if (!job->options.operands.count)
		return error_new(ERROR_USAGE,
				 "name the packages, as in \"fatscan versions torch torchvision\"");
	TRY(job_open_catalog(job));
	TRY(fetches ? NULL : check_names(job));
	TRY(job_find_targets(job, true));
	if (!job->targets.count && job->status == EXIT_UNDECIDED)
		return error_new(ERROR_UNREADABLE, "there is no machine to judge releases for");
	if (!job->targets.count)
		return error_new(ERROR_USAGE, "name the machines with --on or --machine");
	TRY(fetches ? fetch_releases(job, &has_more) : NULL);
	TRY(check_names(job));
	TRY(find_environment(job, &environment));
	versions_init(&versions, &job->options.operands, &job->stacks, environment,
		      option_value(&job->options, OPTION_PYTHON), &job->catalog);
	if (!versions.sets.count)
		return error_new(ERROR_UNSUPPORTED,
				 "the catalog has no release of %s for that platform and Python",
				 job->options.operands.at[0]);
	versions.has_unread_releases |= has_more;
	if (!versions.best || !versions.is_certain)
		job_raise(job, versions.best || versions.has_unread_releases ? EXIT_UNDECIDED :
									       EXIT_FINDING);
	job_write(job, &(struct results){ .versions = &versions });
	return NULL;
}
