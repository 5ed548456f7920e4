/* From paths to an inventory. How deeply a file is read is decided here, and nowhere else. */
#include <unistd.h>

#include "command/job.h"
#include "predict/load.h"
#include "scan/assemble.h"
#include "store/feed.h"

#define PATIENCE_MS 200

static enum depth depth_for(const struct options *options)
{
	enum document document = command_table[options->command].document;

	/* Only what parsed cleanly to its last byte may be handed to a driver. */
	if (option_given(options, OPTION_DEEP) || option_given(options, OPTION_VERIFY))
		return DEPTH_BYTES;
	if (document == DOCUMENT_LIST ||
	    (document == DOCUMENT_SUMMARY && output_table[options->format].states_every_image))
		return DEPTH_IMAGES;
	return DEPTH_VERDICT;
}

struct scan_options job_scan_options(const struct job *job)
{
	const struct options *options = &job->options;

	return (struct scan_options){
		.depth = depth_for(options),
		.no_sweep = option_given(options, OPTION_NO_SWEEP),
		.jobs = option_number(options, OPTION_JOBS, 0),
		/* A child may have to be started for a file, and then no other thread may be
		   running. */
		.no_lookahead = option_given(options, OPTION_VERIFY),
		.nest = { .platform = option_value(options, OPTION_PLATFORM),
			  .checks_digests = option_given(options, OPTION_DEEP) },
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

	if (gathering->reader.read && !file->place.is_on_library_path)
		gathering->reader.read(file, workers, gathering->reader.context);
}

bool job_goes_on(struct job *job, uint64_t examined)
{
	return !job->host.goes_on || job->host.goes_on(job->host.context, examined);
}

static struct error *scan_into(struct job *job, const struct root_list *roots,
			       const struct scan_options *options, struct inventory *inventory)
{
	SCOPED(feed_deinit) struct feed feed;
	struct scan_result result = { 0 };
	bool goes_on = true;

	feed_init(&feed, roots, options);
	while (goes_on && feed_next(&feed, job->host.goes_on ? PATIENCE_MS : 0, &result)) {
		inventory_add(inventory, &result);
		goes_on = job_goes_on(job, feed_examined(&feed));
	}
	if (job->host.has_read)
		job->host.has_read(job->host.context);
	inventory->examined += feed_examined(&feed);
	inventory->reports_passed_over += feed.reports_passed_over;
	return goes_on ? NULL : error_new(ERROR_UNREADABLE, "it was interrupted");
}

/* An image's folders are its own, and a saved report has kept what its machine's variable led to.
 */
static const char *library_path_for(const struct job *job, const struct inventory *inventory)
{
	const char *given = job->variables.values[VARIABLE_LIBRARY_PATH];

	if (given || !job->has_probed)
		return given;
	vec_each(file, &inventory->files)
		if (!(*file)->is_from_report)
			return getenv(variable_names[VARIABLE_LIBRARY_PATH]);
	return NULL;
}

static void forget_library_path(struct inventory *inventory)
{
	size_t kept = 0;

	vec_each(file, &inventory->files) {
		if ((*file)->place.is_on_library_path)
			file_free(*file);
		else
			inventory->files.at[kept++] = *file;
	}
	inventory->files.count = kept;
}

static void add_needs(const struct file *file, struct index *ret)
{
	vec_each(need, &file->links.needs) {
		struct library_name name = library_name_parse(*need);

		if (!name.library || name.library->role == ROLE_DRIVER || strchr(*need, '/'))
			continue;
		index_add_text(ret, *need, NULL);
		if (library_opened_later(&name))
			index_add_text(ret, library_opened_later(&name), NULL);
	}
}

/* Only the libraries that some file needs are read from there, and only as suppliers. */
static void find_suppliers(const char *variable, const struct inventory *inventory,
			   struct root_list *ret)
{
	SCOPED(index_deinit) struct index needs = { 0 };
	AUTO(free) char *folders = memory_string(variable);

	vec_each(file, &inventory->files)
		add_needs(*file, &needs);
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":;"));) {
		vec_each(need, &needs.keys) {
			AUTO(free) char *path = memory_printf(
				"%s%s%s", folder, ends_with(folder, "/") ? "" : "/", need->bytes);

			if (*folder && !access(path, R_OK))
				root_list_add(ret, path, REACH_LOADED)->is_on_library_path = true;
		}
	}
}

struct error *job_gather(struct job *job, const struct root_list *roots, struct byte_reader reader,
			 struct inventory *ret)
{
	struct gathering gathering = { reader, !reader.targets->count ||
						       job->options.command >= COMMAND_CHECK };
	SCOPED(root_list_deinit) struct root_list suppliers = { 0 };
	struct scan_options options = job_scan_options(job);

	options.keeps_plain_files = true;
	options.nest.lists_every_inner_tar = true;
	options.sizes_kernels = reader.sizes_kernels;
	options.mark_images = mark_images;
	options.use_bytes = use_bytes;
	options.context = &gathering;
	TRY(scan_into(job, roots, &options, ret));

	const char *library_path = library_path_for(job, ret);
	if (library_path) {
		forget_library_path(ret);
		find_suppliers(library_path, ret, &suppliers);
		options.depth = DEPTH_VERDICT;
		options.mark_images = NULL;
		TRY(scan_into(job, &suppliers, &options, ret));
	}
	inventory_finish(ret);
	if (ret->reports_passed_over)
		job_warn(job,
			 "passed over %s; only those that are named are read, as in DIR/*.json",
			 words_counted(ret->reports_passed_over, "saved report").text);
	return NULL;
}
