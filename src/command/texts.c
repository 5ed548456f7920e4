/* Files that were named, and are of no binary format. Whatever a user named is either used or
 * reported. */

#include "command/helper.h"
#include "command/job.h"
#include "input/lines.h"
#include "model/supplier.h"
#include "package/pinned.h"

static bool is_of_no_format(const struct file *file)
{
	return file->place.reach == REACH_NAMED && file->format == FORMAT_OTHER &&
	       !file->containers.count && !file->problems.count && !file->is_from_report;
}

void file_keep_text(struct file *file)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	SCOPED(text_deinit) struct text text = { 0 };
	struct reader bytes;

	if (!is_of_no_format(file) || file->size > MAX_PINS_TEXT ||
	    file_add_problem(file, window_view(&window, 0, file->size, &bytes)))
		return;
	text_add(&text, bytes.data, bytes.size);
	if (succeeded(text_decode(&text)) && strlen(text_string(&text)) == text.size)
		file->text = arena_string(&file->arena, text_string(&text));
}

/* The file that --pins gives for this one; or NULL. */
static const char *stand_in_for(const struct job *job, const struct file *file)
{
	vec_each(pair, &job->options.values[OPTION_PINS])
		if (starts_with(*pair, file->path) && (*pair)[strlen(file->path)] == '=')
			return *pair + strlen(file->path) + 1;
	return NULL;
}

/* By its content, since "git show" saves one under any name. */
static bool is_lock(const char *text)
{
	return strstr(text, "\n[[package") || starts_with(text, "[[package") ||
	       strstr(text, "\nenvironments:") || starts_with(text, "environments:");
}

static bool is_gpu_package(const void *catalog, const char *name)
{
	return catalog_has_gpu_package(catalog, name) ||
	       (supplier_is_nvidias(name) && starts_with(name, "nvidia-"));
}

static struct error *parse_pins(struct job *job, const struct file *file, struct pins *pins)
{
	SCOPED(text_deinit) struct text exported = { 0 };
	const char *stand_in = stand_in_for(job, file), *text = file->text ? file->text : "";

	if (stand_in)
		TRY(text_read_file(stand_in, MAX_PINS_TEXT, &exported));
	else if (is_lock(text))
		return job->helper ?
			       job_read_lock(job, file, pins) :
			       error_new(
				       ERROR_UNSUPPORTED,
				       "it is a lock file, which fatscan's Python package reads (pip install fatscan); or export its pins, as \"uv export\" does");
	return pins_parse(stand_in ? text_string(&exported) : text, is_gpu_package, &job->catalog,
			  pins);
}

/* A report that describes its machine is about that one, and not about the one that it is read on.
 */
static void take_machine(struct job *job, const struct file *file)
{
	const struct options *options = &job->options;

	if (options->command != COMMAND_SCAN || option_given(options, OPTION_ON) ||
	    option_given(options, OPTION_MACHINE) || job->inventory.arguments.count > 1)
		return;
	job_replace_targets(job, file->path, file->text);
}

static struct error *read_pins(struct job *job, struct file *file, struct inventory *inventory,
			       bool *ret_is_pins)
{
	SCOPED(pins_deinit) struct pins pins = {
		.platform = platform_of_targets(&job->targets,
						option_value(&job->options, OPTION_PYTHON))
	};
	SCOPED(vec_deinit) pinned_list pinned = { 0 };

	TRY(parse_pins(job, file, &pins));
	if (!pins.all.count)
		return NULL;
	if (pins.is_report)
		take_machine(job, file);
	if (same_text(platform_of_targets(&job->targets, NULL).machine, cpu_names[CPU_AARCH64]))
		pins.platform.machine = cpu_names[CPU_AARCH64];
	TRY(pins_resolve(&pins, &job->catalog, job_record_source(job, &pins), &pinned));
	pins_install(&pins, &pinned, file, inventory);
	*ret_is_pins = true;
	return NULL;
}

/* A shell's pattern may name a stray text among binaries. By itself, one is a mistake. */
static void report_strays(struct job *job, struct inventory *inventory)
{
	bool has_others = inventory->packages.count;

	vec_each(file, &inventory->files)
		has_others |= !is_of_no_format(*file);
	vec_each(file, &inventory->files) {
		const char *kind =
			(*file)->text ?
				"text, but no list of pins, PTX or saved report" :
				"of no format that fatscan knows, and has no device code in it";

		if (!is_of_no_format(*file))
			continue;
		if (has_others && !option_given(&job->options, OPTION_EACH))
			job_note(job, "%s is %s", (*file)->path, kind);
		else
			file_add_problem(*file, error_new(ERROR_UNSUPPORTED, "it is %s", kind));
	}
	if (!inventory->reports_passed_over)
		return;
	job_warn(job, "passed over %s; only those that are named are read, as in DIR/*.json",
		 words_counted(inventory->reports_passed_over, "saved report").text);
	if (!has_others)
		job_raise(job, EXIT_UNDECIDED);
}

void job_read_texts(struct job *job, struct inventory *inventory)
{
	size_t count = inventory->files.count, kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct file *file = inventory->files.at[i];
		bool is_pins = false;

		if (is_of_no_format(file) && job->options.command != COMMAND_CATALOG)
			file_add_problem(file, read_pins(job, file, inventory, &is_pins));
		if (is_pins)
			file_free(TAKE(inventory->files.at[i]));
	}
	vec_each(file, &inventory->files)
		if (*file)
			inventory->files.at[kept++] = *file;
	inventory->files.count = kept;
	report_strays(job, inventory);
}
