#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "probe/machine.h"
#include "words/words.h"

#define PROGRESS_AFTER_MS 500
#define PROGRESS_EVERY_MS 200
#define NARROWEST_SCREEN 40

static bool is_capable_terminal(int fd)
{
	return isatty(fd) && !same_text(getenv("TERM"), "dumb");
}

static void clear_progress(void *context)
{
	struct terminal *terminal = context;

	if (terminal->is_progress_visible)
		fputs("\r\033[K", stderr);
	terminal->is_progress_visible = false;
}

static void warn(void *terminal, const char *message)
{
	SCOPED(text_deinit) struct text line = { 0 };

	escape_into(&line, message, OUTPUT_TEXT);
	clear_progress(terminal);
	fflush(stdout);
	fprintf(stderr, "fatscan: %s\n", text_string(&line));
}

static void print_progress(struct terminal *terminal, const char *line)
{
	if (!terminal->shows_progress || clock_ms() < terminal->next_progress_ms)
		return;
	fputs("\r\033[K", stderr);
	escape_print(stderr, line, OUTPUT_TEXT);
	terminal->is_progress_visible = true;
	terminal->next_progress_ms = clock_ms() + PROGRESS_EVERY_MS;
}

static bool show_progress(void *terminal, uint64_t examined)
{
	print_progress(
		terminal,
		label_printf("scanning: %s so far", words_counted(examined, "file").text).text);
	return true;
}

static void show_trials(void *terminal, const struct file *file, size_t done, size_t total)
{
	print_progress(terminal,
		       label_printf("verifying %.30s: %s of %s", base_name(file->path),
				    words_count(done).text, words_counted(total, "container").text)
			       .text);
}

static struct error *verify(void *context, struct file *file, const target_list *targets,
			    struct trial_options options, struct workers *workers)
{
	struct terminal *terminal = context;

	terminal->trials.options = options;
	return trials_run(&terminal->trials, file, targets, workers);
}

static bool wants_color(const struct options *options)
{
	enum { AUTOMATIC, ALWAYS, NEVER };
	static const char *const whens[] = {
		[AUTOMATIC] = "auto", [ALWAYS] = "always", [NEVER] = "never"
	};
	int when = option_choice(options, OPTION_COLOR, whens, COUNT_OF(whens), AUTOMATIC);
	const char *no_color = getenv("NO_COLOR");

	if (when != AUTOMATIC)
		return when == ALWAYS;
	return is_capable_terminal(STDOUT_FILENO) && !(no_color && *no_color);
}

void terminal_init(struct terminal *terminal, struct job *job)
{
	const struct options *options = &job->options;
	bool is_quiet = option_given(options, OPTION_QUIET);
	struct winsize window = { 0 };

	*terminal = (struct terminal){
		.shows_progress = is_capable_terminal(STDERR_FILENO) && !is_quiet,
		.next_progress_ms = clock_ms() + PROGRESS_AFTER_MS,
		.trials = { .tell_progress = show_trials, .context = terminal }
	};
	job->caller =
		(struct job_caller){ warn, NULL, clear_progress, probe_machine, verify, terminal };
	if (terminal->shows_progress)
		job->caller.goes_on = show_progress;
	job->page.out = stdout;
	if (options->format != OUTPUT_TEXT)
		return;
	job->page.color = wants_color(options);
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) && window.ws_col >= NARROWEST_SCREEN)
		job->page.width = window.ws_col;
}

void terminal_deinit(struct terminal *terminal)
{
	trials_deinit(&terminal->trials);
}
