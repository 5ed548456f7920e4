#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/arguments.h"
#include "cli/terminal.h"

/* Takes the place of the library's, which aborts. */
_Noreturn void memory_exhausted(void)
{
	fputs("fatscan: out of memory\n", stderr);
	_exit(EXIT_UNDECIDED);
}

/* jansson passes over some of its own failures to allocate, and would then give altered text. */
static void *allocate_or_end(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		memory_exhausted();
	return memory;
}

static void prepare_process(void)
{
	json_set_alloc_funcs(allocate_or_end, free);
	/* A write past a file size limit is then an error like any other. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	/* glibc would move ever larger buffers to the heap, where their pages stay resident once
	 * freed. */
	mallopt(M_MMAP_THRESHOLD, 2 * (int)MIB);
	mallopt(M_TRIM_THRESHOLD, 4 * (int)MIB);
}

static int fail(const struct error *error, enum command_id command)
{
	AUTO(free) char *message = memory_string(error->message);

	fflush(stdout);
	fputs("fatscan: ", stderr);
	/* Only a usage error has lines of its own: those that point at a word. */
	for (char *rest = message, *line;
	     (line = strsep(&rest, error->kind == ERROR_USAGE ? "\n" : ""));) {
		escape_print(stderr, line, OUTPUT_TEXT);
		fputc('\n', stderr);
	}
	if (error->kind != ERROR_USAGE)
		return EXIT_UNDECIDED;
	fprintf(stderr, "Try \"%s --help\".\n", command_words(command).text);
	return EXIT_USAGE;
}

/* The Python package names it, when it stays to help. */
static int helper_socket(void)
{
	const char *text = getenv("FATSCAN_HELPER");
	unsigned number = 0;

	return text && skip_number(&text, &number) ? (int)number : 0;
}

static int run(struct job *job)
{
	SCOPED(terminal_deinit) struct terminal terminal = { 0 };
	AUTO(error_free) struct error *error = job_prepare(job);
	const char *meant = arguments_mistyped_command(&job->options);

	if (meant)
		fprintf(stderr, "fatscan: did you mean the command \"%s\"?\n", meant);
	if (!error) {
		terminal_init(&terminal, job);
		job->default_paths = getenv("FATSCAN_DEFAULT_PATH");
		job->helper = helper_socket();
		error = job_run(job);
	}
	return error ? fail(error, job->options.command) : (int)job->status;
}

static bool has_written_all(void)
{
	/* An earlier failure's errno is gone; one more write brings it back. */
	if (ferror(stdout))
		putchar('\n');
	errno = 0;
	if (!fflush(stdout) && !ferror(stdout))
		return true;
	fprintf(stderr,
		errno ? "fatscan: cannot write the output: %s\n" :
			"fatscan: cannot write the output\n",
		strerror(errno));
	return false;
}

int main(int argc, char **argv)
{
	SCOPED(job_deinit) struct job job = { 0 };
	AUTO(error_free) struct error *error = arguments_parse(argc, argv, &job.options);
	int status = EXIT_CLEAN;

	prepare_process();
	if (error)
		return fail(error, job.options.command);
	if (option_given(&job.options, OPTION_HELP))
		arguments_print_help(job.options.command, stdout);
	else if (option_given(&job.options, OPTION_VERSION))
		printf("fatscan %s (knows CUDA %s to %s)\n", FATSCAN_RELEASE,
		       version_label(release_table[0].cuda).text,
		       version_label(release_newest()->cuda).text);
	else
		status = run(&job);
	return has_written_all() ? status : EXIT_UNDECIDED;
}
