#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "probe/machine.h"
#include "report/words.h"

#define PROGRESS_AFTER_MS 500
#define PROGRESS_EVERY_MS 200
#define NARROWEST_SCREEN 40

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

static bool show_progress(void *context, uint64_t examined)
{
	struct terminal *terminal = context;

	if (now_ms() >= terminal->next_progress_ms) {
		fprintf(stderr, "\r\033[Kscanning: %s so far",
			words_counted(examined, "file").text);
		terminal->is_progress_visible = true;
		terminal->next_progress_ms = now_ms() + PROGRESS_EVERY_MS;
	}
	return true;
}

static struct error *verify(void *context, struct file *file, const target_list *targets,
			    unsigned timeout_s)
{
	struct terminal *terminal = context;

	if (!terminal->trials.count)
		trials_init(&terminal->trials, targets->count, timeout_s);
	return trials_run(&terminal->trials, file, targets);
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

	*terminal = (struct terminal){ .next_progress_ms = now_ms() + PROGRESS_AFTER_MS };
	job->host =
		(struct job_host){ warn, NULL, clear_progress, probe_machine, verify, terminal };
	if (is_capable_terminal(STDERR_FILENO) && !is_quiet)
		job->host.goes_on = show_progress;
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
