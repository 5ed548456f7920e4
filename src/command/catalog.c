/* fatscan catalog */
#include "command/job.h"

static struct error *write_compact(struct job *job)
{
	SCOPED(catalog_deinit) struct catalog catalog = { 0 };
	SCOPED(links_writer_deinit) struct links_writer writer = { 0 };
	struct inventory all = { 0 };

	vec_each(root, &job->roots.roots)
		TRY(catalog_add_file(&catalog, root->path));
	vec_each(record, &catalog.all)
		if ((*record)->package->is_compact)
			return error_new(ERROR_UNSUPPORTED,
					 "%s is compact already; --compact needs the whole records",
					 (*record)->package->path);
	catalog_compact(&catalog);
	vec_each(record, &catalog.all)
		vec_each(file, &(*record)->files)
			*vec_push(&all.files) = *file;
	links_writer_init(&writer, &all);
	vec_deinit(&all.files);
	catalog_print_head(catalog.all.count, job->page.out);
	vec_each(record, &catalog.all)
		catalog_print_record(record_again(*record, &writer), job->page.out);
	return NULL;
}

struct package_files {
	VEC(const struct stack_file *) files;
	bool has_problems;
};

/* A record of what was not read whole would pass for the whole truth, so there is none. */
static void write_records(struct job *job)
{
	SCOPED(vec_deinit) VEC(struct package_files) holdings = { 0 };
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(links_writer_deinit) struct links_writer writer;
	SCOPED(vec_deinit) VEC(json_t *) records = { 0 };

	links_writer_init(&writer, &job->inventory);
	vec_each(file, &job->stacks.files) {
		struct package_files *holding =
			index_item(&owners, &holdings, &file->file->owner, sizeof(void *));

		*vec_push(&holding->files) = file;
		holding->has_problems |= file->file->problems.count > 0;
	}
	vec_each(item, &job->inventory.packages) {
		const struct package *package = *item;
		const struct package_files *holding =
			index_item(&owners, &holdings, item, sizeof(void *));

		if (!package->is_installed && package->name && package->version &&
		    !holding->has_problems)
			*vec_push(&records) = record_of_package(package, holding->files.at,
								holding->files.count, &writer);
	}
	vec_each(holding, &holdings)
		vec_deinit(&holding->files);
	if (records.count < job->roots.roots.count && job->status == EXIT_CLEAN) {
		job_warn(
			job,
			"not every path led to a wheel or conda package, and only those have records");
		job_raise(job, EXIT_UNDECIDED);
	}
	catalog_print_head(records.count, job->page.out);
	vec_each(record, &records)
		catalog_print_record(*record, job->page.out);
}

struct error *command_catalog(struct job *job)
{
	TRY(job_find_roots(job));
	if (option_given(&job->options, OPTION_COMPACT))
		return write_compact(job);
	TRY(job_gather(job, &job->roots, (struct byte_reader){ .targets = &job->targets },
		       &job->inventory));
	job_build_stacks(job, &job->inventory, &job->targets, &job->stacks);
	job_warn_of_unread(job, &job->stacks);
	write_records(job);
	return NULL;
}
