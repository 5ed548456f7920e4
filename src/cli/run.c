#include "cli/run.h"

#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "input/lines.h"
#include "input/process.h"
#include "report/words.h"
#include "scan/deps.h"

#define PROGRESS_AFTER_MS 500
#define PROGRESS_EVERY_MS 200
#define MAX_PROBLEMS_SHOWN 10
#define MAX_LIST_SIZE (256 * MIB)

static uint64_t now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

static bool is_capable_terminal(int fd)
{
	return isatty(fd) && !same_text(getenv("TERM"), "dumb");
}

void run_init(struct run *run, const struct options *options)
{
	static const char *const whens[] = { "auto", "always", "never" };
	int when = option_choice(options, OPTION_COLOR, whens, COUNT_OF(whens), 0);
	const char *no_color = getenv("NO_COLOR");
	bool is_text = options->format == OUTPUT_TEXT, quiet = option_given(options, OPTION_QUIET);
	struct winsize window = { 0 };

	if (is_text && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window))
		window.ws_col = 0;
	*run = (struct run){
		.options = options,
		.page = {
			.out = stdout,
			.format = options->format,
			.color = is_text && (when == 1 || (when == 0 && is_capable_terminal(STDOUT_FILENO) && !(no_color && *no_color))),
			.verbose = option_given(options, OPTION_VERBOSE),
			.width = window.ws_col >= 40 ? window.ws_col : 0,
		},
		.shows_progress = is_capable_terminal(STDERR_FILENO) && !quiet,
		.next_progress_ms = now_ms() + PROGRESS_AFTER_MS,
	};
	/* What a program asked for in so many words is still printed. */
	if (quiet && is_text && !option_given(options, OPTION_FILTER) &&
	    !option_given(options, OPTION_AS) && !freopen("/dev/null", "w", stdout))
		run_raise(run, EXIT_UNDECIDED);
}

void run_raise(struct run *run, enum exit_status status)
{
	run->status = MAX(run->status, status);
}

void run_clear_progress(struct run *run)
{
	if (run->progress_visible)
		fputs("\r\033[K", stderr);
	run->progress_visible = false;
}

void run_warn(struct run *run, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *message = memory_vprintf(format, arguments);
	va_end(arguments);

	SCOPED(text_deinit) struct text line = { 0 };
	escape_into(&line, message, OUTPUT_TEXT);
	run_clear_progress(run);
	fflush(stdout);
	fprintf(stderr, "fatscan: %s\n", text_string(&line));
}

/* Paths end at NULs if the list has any, as from find -print0; else at line ends. */
static struct error *read_path_list(struct run *run, const char *path)
{
	SCOPED(text_deinit) struct text list = { 0 };

	TRY(error_at(text_read_file(path, MAX_LIST_SIZE, &list), "%s", path));
	if (strlen(text_string(&list)) < list.size) {
		for (const char *at = list.data; at < list.data + list.size; at += strlen(at) + 1)
			if (*at)
				root_list_add(&run->roots, at, REACH_NAMED);
		return NULL;
	}
	for (char *rest = list.data, *line; (line = text_next_line(&rest));) {
		/* Spaces, quotes and '#' are part of the name if a file of that name exists. */
		if (access(line, F_OK)) {
			line = trim(line);
			if (*line == '"' && ends_with(line + 1, "\"")) {
				line[strlen(line) - 1] = '\0';
				line++;
			}
			if (!*line || *line == '#')
				continue;
		}
		root_list_add(&run->roots, line, REACH_NAMED);
	}
	return NULL;
}

static void note(struct run *run, const char *text)
{
	if (run->page.format == OUTPUT_TEXT || run->page.format == OUTPUT_MARKDOWN)
		page_say(&run->page, "%s", text);
	else
		run_warn(run, "%s", text);
}

static struct error *add_process(struct run *run, const char *number)
{
	const char *libcuda;
	unsigned pid = 0;

	skip_number(&number, &pid);
	TRY(process_add_files(pid, &run->roots, &libcuda));

	AUTO(free) char *line = libcuda ? memory_printf("Process %u uses %s", pid, libcuda) :
					  memory_printf("Process %u has not loaded libcuda", pid);
	note(run, line);
	return NULL;
}

struct error *run_gather_roots(struct run *run)
{
	const struct options *options = run->options;

	if (!options->operands.count && !option_given(options, OPTION_FILES_FROM) &&
	    !option_given(options, OPTION_PID))
		return error_new(ERROR_USAGE, "name a file, package or directory to scan");
	vec_each(path, &options->operands)
		root_list_add(&run->roots, *path, REACH_NAMED);
	vec_each(path, &options->values[OPTION_FILES_FROM])
		TRY(read_path_list(run, *path));
	if (option_given(options, OPTION_DEPS)) {
		size_t named = run->roots.roots.count;
		struct deps_summary deps = deps_add(&run->roots);

		if (deps.programs < named) {
			run_warn(
				run,
				"--deps follows only ELF files that are named, and so not %zu of the %zu paths",
				named - deps.programs, named);
			run_raise(run, EXIT_UNDECIDED);
		}
		if (deps.driver_library)
			note(run, label_printf("%.40s is not here; it comes with the driver.",
					       deps.driver_library)
					  .text);
	}
	vec_each(pid, &options->values[OPTION_PID])
		TRY(add_process(run, *pid));
	return NULL;
}

void run_start(struct run *run, enum depth depth)
{
	struct scan_options options = {
		.depth = option_given(run->options, OPTION_DEEP) ? DEPTH_BYTES : depth,
		.no_sweep = option_given(run->options, OPTION_NO_SWEEP),
		.jobs = option_number(run->options, OPTION_JOBS, 0),
		.keeps_plain_files =
			run->options->command == COMMAND_DIFF ||
			(run->options->command <= COMMAND_LIST && run->page.format == OUTPUT_JSON),
		/* A child may have to be started between two files. */
		.no_lookahead = option_given(run->options, OPTION_VERIFY),
	};

	feed_init(&run->feed, &run->roots, &options);
	run->feeding = true;
}

/* Problems are told last, since a command's own reading can add to them. */
static void finish_result(struct run *run)
{
	struct file *file = run->assessed ? run->assessment.file : NULL;

	package_free(TAKE(run->package));
	if (!file)
		return;
	for (size_t i = 0; !run->reports_problems && i < file->problems.count; i++) {
		run_raise(run, EXIT_UNDECIDED);
		if (run->problems_seen++ < MAX_PROBLEMS_SHOWN || run->page.verbose)
			run_warn(run, "%s: %s", file->path, file->problems.at[i].message);
	}
	assessment_deinit(&run->assessment);
	file_free(file);
	run->assessed = false;
}

static void show_progress(struct run *run)
{
	if (!run->shows_progress || now_ms() < run->next_progress_ms)
		return;
	fflush(stdout);
	fprintf(stderr, "\r\033[Kscanning: %s so far",
		words_counted(feed_examined(&run->feed), "file").text);
	run->progress_visible = true;
	run->next_progress_ms = now_ms() + PROGRESS_EVERY_MS;
}

bool run_next(struct run *run)
{
	struct scan_result result = { 0 };

	finish_result(run);
	/* A reader that has gone, or a full disk, makes the rest pointless. */
	while (!ferror(stdout) &&
	       feed_next(&run->feed, run->shows_progress ? PROGRESS_EVERY_MS : 0, &result) &&
	       !result.file && !result.package)
		show_progress(run);
	run_clear_progress(run);
	run->package = result.package;
	run->assessed = result.file;
	if (result.file)
		assessment_init(&run->assessment, result.file, &run->targets);
	if (result.file || result.package)
		return true;
	run->examined = feed_examined(&run->feed);
	if (run->feed.reports_passed_over)
		run_warn(run,
			 "passed over %s; only those that are named are read, as in DIR/*.json",
			 words_counted(run->feed.reports_passed_over, "saved report").text);
	feed_deinit(&run->feed);
	run->feeding = false;
	if (run->problems_seen > MAX_PROBLEMS_SHOWN && !run->page.verbose)
		run_warn(run, "and %s more; -v shows them all",
			 words_counted(run->problems_seen - MAX_PROBLEMS_SHOWN, "problem").text);
	run->problems_seen = 0;
	return false;
}

struct workers *run_workers(struct run *run)
{
	return scanner_workers(run->feed.scanner);
}

void run_judge(struct run *run, const struct tally *tally)
{
	if (tally_has_verdict(tally, VERDICT_FAILS) || (option_given(run->options, OPTION_STRICT) &&
							tally_has_verdict(tally, VERDICT_PARTIAL)))
		run_raise(run, EXIT_FINDING);
	if (tally_has_verdict(tally, VERDICT_UNKNOWN))
		run_raise(run, EXIT_UNDECIDED);
}

void run_deinit(struct run *run)
{
	finish_result(run);
	if (run->feeding)
		feed_deinit(&run->feed);
	root_list_deinit(&run->roots);
	machine_deinit(&run->machine);
	vec_deinit(&run->targets);
}
