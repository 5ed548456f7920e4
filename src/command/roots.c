/* From the options to the paths that are scanned. */
#include <unistd.h>

#include "command/job.h"
#include "input/lines.h"
#include "input/process.h"
#include "loader/deps.h"

#define MAX_LIST_SIZE (256 * MIB)

/* Spaces, quotes and '#' are part of the name if a file of that name exists. NULL for a line that
 * names nothing. */
static const char *path_on_line(char *line)
{
	if (!access(line, F_OK))
		return line;
	line = trim(line);
	if (*line == '"' && ends_with(line + 1, "\"")) {
		line[strlen(line) - 1] = '\0';
		return line + 1;
	}
	return *line && *line != '#' ? line : NULL;
}

/* Paths end at NULs if the list has any, as from find -print0; else at line ends. */
static struct error *read_path_list(struct job *job, const char *path)
{
	SCOPED(text_deinit) struct text list = { 0 };

	TRY(error_at(text_read_file(path, MAX_LIST_SIZE, &list), "%s", path));
	if (strlen(text_string(&list)) < list.size) {
		for (const char *at = list.data; at < list.data + list.size; at += strlen(at) + 1)
			if (*at)
				root_list_add(&job->roots, at, REACH_NAMED);
		return NULL;
	}
	for (char *rest = list.data, *line; (line = text_next_line(&rest));) {
		const char *named = path_on_line(line);

		if (named)
			root_list_add(&job->roots, named, REACH_NAMED);
	}
	return NULL;
}

static struct error *add_process(struct job *job, const char *number)
{
	const char *libcuda;
	unsigned pid = 0;

	skip_number(&number, &pid);
	TRY(process_add_files(pid, &job->roots, &libcuda));
	if (libcuda)
		job_note(job, "Process %u uses %s", pid, libcuda);
	else
		job_note(job, "Process %u has not loaded libcuda", pid);
	return NULL;
}

static struct error *add_dependencies(struct job *job)
{
	const char *root = job_system_root(job);
	size_t named = job->roots.roots.count;
	struct deps_summary deps;

	TRY(error_in_option(deps_add(&job->roots, root ? root : "/", job_library_path(job), &deps),
			    &job->options, OPTION_SYSTEM));

	if (deps.programs < named) {
		job_warn(
			job,
			"--deps follows only ELF programs and libraries that are named; %s something else",
			named > 1 ? label_printf("%zu of the %zu paths lead to",
						 named - deps.programs, named)
					    .text :
				    "the path leads to");
		job_raise(job, EXIT_UNDECIDED);
	}
	if (deps.driver_library)
		job_note(job, "%.40s is not here; it comes with the driver", deps.driver_library);
	return NULL;
}

static struct error *add_default_paths(struct job *job)
{
	AUTO(free) char *paths = memory_string(job->default_paths ? job->default_paths : "");

	for (char *rest = paths, *path; (path = strsep(&rest, ":"));)
		if (*path)
			root_list_add(&job->roots, path, REACH_NAMED);
	job->uses_default_paths = !option_given(&job->options, OPTION_EACH);
	if (job->roots.roots.count)
		return NULL;
	return error_new(ERROR_USAGE, "name a file, package, image or directory to scan");
}

struct error *job_find_roots(struct job *job)
{
	const struct options *options = &job->options;

	if (option_given(options, OPTION_EACH) &&
	    (option_given(options, OPTION_DEPS) || option_given(options, OPTION_PID)))
		return error_new(
			ERROR_USAGE,
			"--deps and --pid make one stack of many files, so they do not go with --each");
	if (option_given(options, OPTION_EACH) && option_given(options, OPTION_TOGETHER))
		return error_new(ERROR_USAGE, "--each and --together ask for opposite things");
	job->roots.stand_apart = option_given(options, OPTION_EACH);
	if (!options->operands.count && !option_given(options, OPTION_FILES_FROM) &&
	    !option_given(options, OPTION_PID))
		TRY(add_default_paths(job));
	vec_each(path, &options->operands)
		root_list_add(&job->roots, *path, REACH_NAMED);
	vec_each(path, &options->values[OPTION_FILES_FROM])
		TRY(read_path_list(job, *path));
	if (option_given(options, OPTION_DEPS))
		TRY(add_dependencies(job));
	vec_each(pid, &options->values[OPTION_PID])
		TRY(add_process(job, *pid));
	return NULL;
}
