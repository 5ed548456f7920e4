#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "cli/run.h"

static command_function *const commands[COMMAND_COUNT] = {
	command_scan, command_list, command_extract, command_check,
	command_diff, command_size, command_archs,   command_machine,
};

/* Takes the place of the library's, which aborts. */
_Noreturn void memory_exhausted(void)
{
	fputs("fatscan: out of memory\n", stderr);
	_exit(EXIT_UNDECIDED);
}

static void prepare_process(void)
{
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

static int run_command(const struct options *options)
{
	struct run run;

	run_init(&run, options);

	AUTO(error_free) struct error *error = commands[options->command](&run);
	run_deinit(&run);
	return error ? fail(error, options->command) : (int)run.status;
}

int main(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	AUTO(error_free) struct error *error = options_parse(argc, argv, &options);
	int status = EXIT_CLEAN;

	prepare_process();
	if (error)
		return fail(error, options.command);
	if (option_given(&options, OPTION_HELP))
		options_print_help(options.command, stdout);
	else if (option_given(&options, OPTION_VERSION))
		printf("fatscan %s (knows CUDA %s to %s)\n", FATSCAN_RELEASE,
		       version_label(release_table[0].cuda).text,
		       version_label(release_newest()->cuda).text);
	else
		status = run_command(&options);
	/* An earlier failure's errno is gone; one more write brings it back. */
	if (ferror(stdout))
		putchar('\n');
	errno = 0;
	if (fflush(stdout) || ferror(stdout)) {
		fprintf(stderr, "fatscan: cannot write the output%s%s\n", errno ? ": " : "",
			errno ? strerror(errno) : "");
		return EXIT_UNDECIDED;
	}
	return status;
}
