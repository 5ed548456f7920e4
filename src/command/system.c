/* From the options to the system: which machine's own libraries count, and those of them that the
 * loader takes. */
#include <stdlib.h>
#include <strings.h>

#include <unistd.h>

#include "command/job.h"
#include "loader/import.h"

/* The root folder, "none", or NULL if the system is unknown. This machine's counts when it is the
 * target. */
static const char *system_of(const struct job *job)
{
	const char *stated = option_value(&job->options, OPTION_SYSTEM);

	if (stated)
		return stated;
	return job->machine.targets.count || setup_has_gpu(&job->machine.setup) ||
			       option_given(&job->options, OPTION_RUN) ||
			       option_given(&job->options, OPTION_DEPS) ?
		       "/" :
		       NULL;
}

/* As --env gives it, or else as it is on this machine, if that is the target. */
static const char *variable_of(const struct job *job, enum variable variable)
{
	const char *given = job->variables.values[variable];

	if (given || !(job->has_probed || option_given(&job->options, OPTION_DEPS)))
		return given;
	return getenv(variable_names[variable]);
}

const char *job_library_path(const struct job *job)
{
	return variable_of(job, VARIABLE_LIBRARY_PATH);
}

const char *job_system_root(const struct job *job)
{
	const char *root = system_of(job);

	return root && strcasecmp(root, system_kind_names[SYSTEM_NONE]) != 0 ? root : NULL;
}

/* Where torch's extension builder and FlashInfer look: the toolkit that is named, PATH, and the
 * usual toolkit. */
static bool has_nvcc(const struct job *job, const struct system *system)
{
	const char *path = job->has_probed && getenv("PATH") ? getenv("PATH") : "";
	AUTO(free) char *folders =
		memory_printf("%s/bin:%s/usr/local/cuda/bin:%s/usr/bin:%s",
			      system->cuda_path ? system->cuda_path : system->root, system->root,
			      system->root, path);

	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO(free) char *program = memory_printf("%s/nvcc", folder);

		if (!access(program, F_OK))
			return true;
	}
	return false;
}

static struct error *describe(const struct job *job, struct disk *disk, struct system *system)
{
	system->is_live = true;
	system->is_stated = option_given(&job->options, OPTION_SYSTEM);
	system->kind = system_of(job) ? SYSTEM_NONE : SYSTEM_UNKNOWN;
	system->root = "";
	system->folders.count = 0;
	system_set_library_path(system, job_library_path(job));
	system_set_preloads(system, variable_of(job, VARIABLE_PRELOAD));
	system->cuda_path =
		arena_string(&system->arena, variable_of(job, VARIABLE_CUDA_PATH) ?
						     variable_of(job, VARIABLE_CUDA_PATH) :
						     variable_of(job, VARIABLE_CUDA_HOME));
	system->lacks_nvcc = system->kind == SYSTEM_NONE && !system->cuda_path;
	if (!job_system_root(job))
		return NULL;
	TRY(error_in_option(disk_read_system(disk, job_system_root(job), system), &job->options,
			    OPTION_SYSTEM));
	system->lacks_nvcc = !has_nvcc(job, system);
	return NULL;
}

static void forget_saved_machine(struct inventory *inventory)
{
	size_t kept = 0;

	vec_each(file, &inventory->files) {
		if ((*file)->place.is_supplier)
			file_free(*file);
		else
			inventory->files.at[kept++] = *file;
	}
	inventory->files.count = kept;
	vec_each(package, &inventory->packages)
		(*package)->run = NULL;
}

static bool has_own_files(const struct inventory *inventory)
{
	vec_each(file, &inventory->files)
		if (!(*file)->is_from_report)
			return true;
	return !inventory->systems.count;
}

/* The loader reads what it finds on the disk, and the inventory keeps that. */
static void read_suppliers(const struct job *job, struct disk *disk)
{
	const struct environment_options options = { job_is_together(job, disk->inventory),
						     job->variables.values[VARIABLE_LIBRARY_PATH] };
	SCOPED(environments_deinit) struct environments environments;

	environments_find(&environments, disk->inventory, &options, disk);
	vec_each(environment, &environments.each) {
		SCOPED(link_graph_deinit) struct link_graph graph;

		link_graph_init(&graph, *environment, &environments.files, false);
	}
}

struct error *job_add_system(const struct job *job, const struct scan_options *options,
			     struct inventory *inventory)
{
	SCOPED(disk_deinit) struct disk disk = { inventory, options };
	/* A saved report has kept its own machine's, unless the user names another. */
	bool overrules = option_given(&job->options, OPTION_SYSTEM) ||
			 job->variables.values[VARIABLE_LIBRARY_PATH];

	if (overrules)
		forget_saved_machine(inventory);
	if (has_own_files(inventory))
		*vec_push(&inventory->systems) = system_new();
	vec_each(system, &inventory->systems)
		if (overrules || !(*system)->space)
			TRY(describe(job, &disk, *system));
	read_suppliers(job, &disk);
	return NULL;
}
