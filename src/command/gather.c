/* From paths to an inventory. How deeply a file is read is decided here, and nowhere else. */
#include <unistd.h>

#include "command/job.h"
#include "loader/sites.h"
#include "package/installer.h"
#include "predict/load.h"
#include "scan/assemble.h"
#include "store/feed.h"

#define PATIENCE_MS 200

static enum depth depth_for(const struct options *options)
{
	enum document document = command_table[options->command].document;

	if (option_given(options, OPTION_DEEP))
		return DEPTH_BYTES;
	if (document == DOCUMENT_LIST || document == DOCUMENT_CATALOG ||
	    (document == DOCUMENT_SUMMARY && output_table[options->format].states_every_image))
		return DEPTH_IMAGES;
	return DEPTH_VERDICT;
}

static bool is_for_answers(const struct options *options)
{
	return command_table[options->command].document == DOCUMENT_SUMMARY &&
	       depth_for(options) == DEPTH_VERDICT && !option_given(options, OPTION_VERBOSE) &&
	       !option_given(options, OPTION_VERIFY);
}

struct scan_options job_scan_options(const struct job *job)
{
	const struct options *options = &job->options;

	return (struct scan_options){
		.depth = depth_for(options),
		.no_sweep = option_given(options, OPTION_NO_SWEEP),
		.is_for_answers = is_for_answers(options),
		.jobs = option_number(options, OPTION_JOBS, 0),
		/* A child may have to be started for a file, and then no other thread may be
		   running. */
		.no_lookahead = option_given(options, OPTION_VERIFY),
		.nest = { .platform = option_value(options, OPTION_PLATFORM),
			  .prefers_arm = same_text(platform_of_targets(&job->targets, NULL).machine,
						   cpu_names[CPU_AARCH64]) },
	};
}

struct gathering {
	struct byte_reader reader;
	bool judges_every_gpu;
};

/* Only its text tells which GPUs a PTX is for, so where any GPU may be asked about, all PTX is
 * opened. */
static void mark_images(struct file *file, void *context)
{
	const struct gathering *gathering = context;
	bool opens_all_ptx = gathering->judges_every_gpu || file->place.reach == REACH_PACKAGE;

	vec_each(container, &file->containers) {
		each_image(image, container)
			image->must_open |= opens_all_ptx && image->kind == IMAGE_PTX;
		vec_each(target, gathering->reader.targets)
			load_mark_picks(container, target);
	}
}

static void use_bytes(struct file *file, struct workers *workers, void *context)
{
	const struct gathering *gathering = context;

	file_keep_text(file);
	if (gathering->reader.read && file->containers.count && !file->place.is_supplier)
		gathering->reader.read(file, workers, gathering->reader.context);
}

bool job_goes_on(struct job *job, uint64_t examined)
{
	return !job->caller.goes_on || job->caller.goes_on(job->caller.context, examined);
}

static struct error *scan_into(struct job *job, const struct root_list *roots,
			       const struct scan_options *options, struct inventory *inventory)
{
	SCOPED(feed_deinit) struct feed feed;
	struct scan_result result = { 0 };
	bool goes_on = true;

	feed_init(&feed, roots, options);
	while (goes_on && feed_next(&feed, job->caller.goes_on ? PATIENCE_MS : 0, &result)) {
		inventory_add(inventory, &result);
		goes_on = job_goes_on(job, feed_examined(&feed));
	}
	if (job->caller.has_read)
		job->caller.has_read(job->caller.context);
	inventory->examined += feed_examined(&feed);
	inventory->reports_passed_over += feed.reports_passed_over;
	return goes_on ? NULL : error_new(ERROR_UNREADABLE, "it was interrupted");
}

/* An environment may import from folders outside it. */
static struct error *scan_imported_folders(struct job *job, const struct root_list *given,
					   const struct scan_options *options,
					   struct inventory *inventory)
{
	SCOPED(site_search_deinit) struct site_search search;

	site_search_init(&search, given);
	for (;;) {
		SCOPED(root_list_deinit) struct root_list more = { 0 };

		site_search_continue(&search, inventory, &more);
		if (!more.roots.count)
			return NULL;
		TRY(scan_into(job, &more, options, inventory));
	}
}

static bool has_text(const struct inventory *inventory)
{
	vec_each(file, &inventory->files)
		if ((*file)->text)
			return true;
	return false;
}

struct error *job_gather(struct job *job, const struct root_list *roots, struct byte_reader reader,
			 struct inventory *ret)
{
	struct gathering gathering = { reader, !reader.targets->count ||
						       job->options.command >= COMMAND_CHECK };
	struct scan_options options = job_scan_options(job);

	options.keeps_plain_files = true;
	options.nest.lists_every_inner_tar = true;
	options.sizes_kernels = reader.sizes_kernels;
	options.mark_images = mark_images;
	options.use_bytes = use_bytes;
	options.context = &gathering;
	vec_each(root, &roots->roots)
		*vec_push(&ret->arguments) = root->path;
	TRY(scan_into(job, roots, &options, ret));
	TRY(scan_imported_folders(job, roots, &options, ret));
	if (job->options.command != COMMAND_CATALOG &&
	    (ret->packages.count || has_text(ret) || option_given(&job->options, OPTION_CATALOG)))
		TRY(job_open_catalog(job));
	job_read_texts(job, ret);
	inventory_finish(ret, options.jobs);
	projects_find(ret);
	options.reads_suppliers_code = true;
	TRY(job_add_system(job, &options, ret));
	return NULL;
}
