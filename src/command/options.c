#include "command/job.h"

#define IN(command) (1U << COMMAND_##command)
#define ANSWERING (IN(SCAN) | IN(LIST))
#define JUDGING (ANSWERING | IN(CHECK) | IN(SIZE))
#define TARGETING (JUDGING | IN(DIFF) | IN(VERSIONS))
#define GATHERING (JUDGING | IN(EXTRACT))
#define SCANNING (GATHERING | IN(DIFF))
#define REPORTING (SCANNING | IN(ARCHS) | IN(MACHINE) | IN(VERSIONS))
#define ALL (REPORTING | IN(CATALOG))
#define SYNTAXES "cmake|torch|nvcc|arch-list|easybuild|spack|cupy|wheelnext"

/* clang-format off */
const struct command_facts command_table[COMMAND_COUNT] = {
	[COMMAND_SCAN] = { "", "PATH...", "Say whether the CUDA code in environments, packages, images and files will load.", DOCUMENT_SUMMARY, command_summary },
	[COMMAND_LIST] = { "list", "PATH...", "List the device code: every container and image.", DOCUMENT_LIST, command_summary },
	[COMMAND_EXTRACT] = { "extract", "-o DIR PATH...", "Unpack every cubin and PTX into a directory.", DOCUMENT_EXTRACTION, command_extract },
	[COMMAND_CHECK] = { "check", "PATH...", "Gate a release: hold it to an architecture list, drivers and rules.", DOCUMENT_CHECK, command_check },
	[COMMAND_DIFF] = { "diff", "OLD NEW", "Compare two releases: GPUs, drivers, sources and bytes.", DOCUMENT_DIFF, command_diff },
	[COMMAND_SIZE] = { "size", "PATH...", "Show where the bytes of device code go, and what would save some.", DOCUMENT_SIZES, command_size },
	[COMMAND_ARCHS] = { "archs", "[LIST]", "Explain an architecture list, or what a toolkit builds.", DOCUMENT_ARCHS, command_archs },
	[COMMAND_MACHINE] = { "machine", "[FILE...]", "Describe this machine, or those that a file describes.", DOCUMENT_MACHINE, command_machine },
	[COMMAND_VERSIONS] = { "versions", "NAME...", "Say which releases of some packages load on these machines.", DOCUMENT_VERSIONS, command_versions },
	[COMMAND_CATALOG]  = { "catalog", "PATH...", "Make records of package files, for --catalog.", DOCUMENT_CATALOG, command_catalog },
};

const struct option_facts option_table[OPTION_COUNT] = {
	[OPTION_ON] = { "on", 0, "GPU[@DRIVER]", TARGETING, "a target, such as h100@535; repeatable" },
	[OPTION_MACHINE] = { "machine", 0, "FILE", TARGETING, "targets from nvidia-smi's output or a fleet's list" },
	[OPTION_DRIVER] = { "driver", 0, "DRIVER", TARGETING, "judge every target on this driver instead" },
	[OPTION_CPU] = { "cpu", 0, "x86-64|aarch64", TARGETING, "the targets' processor" },
	[OPTION_ENV] = { "env", 0, "NAME=VALUE", TARGETING, "a CUDA_* variable or LD_LIBRARY_PATH; repeatable" },
	[OPTION_SYSTEM] = { "system", 0, "ROOT", TARGETING, "whose own libraries count: /, another root, or none" },
	[OPTION_RUN] = { "run", 0, NULL, IN(SCAN), "also import each GPU package, and try it (Python package only)" },
	[OPTION_VERIFY] = { "verify", 0, NULL, IN(SCAN), "also ask this machine's driver to load the code" },
	[OPTION_TIMEOUT] = { "timeout", 0, "N", IN(SCAN) | IN(MACHINE), "seconds to wait for the driver (10; to verify or run, 120)" },
	[OPTION_STRICT] = { "strict", 0, NULL, ANSWERING | IN(CHECK) | IN(DIFF), "also fail on what is limited, partial or demoted" },
	[OPTION_EACH] = { "each", 0, NULL, ANSWERING, "answer for each path by itself" },
	[OPTION_TOGETHER] = { "together", 0, NULL, JUDGING, "judge all the paths as one installation" },
	[OPTION_MATCH] = { "match", 0, "PATTERN", IN(SCAN), "judge only the source files or kernels that match" },
	[OPTION_KERNELS] = { "kernels", 0, NULL, ANSWERING, "add kernel names to the list, or to the JSON" },
	[OPTION_OUTPUT] = { "output", 'o', "DIR", IN(EXTRACT), "the directory to write into" },
	[OPTION_ARCH] = { "arch", 0, "LIST", IN(CHECK), "every source file must serve these architectures" },
	[OPTION_EXACT] = { "exact", 0, NULL, IN(CHECK), "and be built for exactly those, and no others" },
	[OPTION_PER] = { "per", 0, "container|file", IN(CHECK), "judge each source file, or each library as a whole" },
	[OPTION_ACCEPT_JIT] = { "accept-jit", 0, NULL, IN(CHECK), "PTX may stand in for missing SASS" },
	[OPTION_MIN_DRIVER] = { "min-driver", 0, "DRIVER", IN(CHECK) | IN(SIZE), "the code must load on this driver" },
	[OPTION_REQUIRE] = { "require", 0, "GLOB", IN(CHECK), "some file with kernels must match; repeatable" },
	[OPTION_CONSISTENT] = { "consistent", 0, NULL, IN(CHECK), "all files must serve the same GPUs" },
	[OPTION_MAX_SIZE] = { "max-size", 0, "SIZE", IN(CHECK), "no package may be larger, as in 100MB" },
	[OPTION_SELECT] = { "select", 0, "RULES", IN(CHECK), "run only these rules, separated by commas" },
	[OPTION_IGNORE] = { "ignore", 0, "GLOB", ANSWERING | IN(CHECK) | IN(DIFF) | IN(VERSIONS), "leave out matching files or packages; repeatable" },
	[OPTION_FAIL_ON] = { "fail-on", 0, "error|warning", IN(CHECK), "the mildest finding that fails the gate" },
	[OPTION_WARN_ONLY] = { "warn-only", 0, NULL, IN(CHECK), "report findings, but do not fail on them" },
	[OPTION_BASELINE] = { "baseline", 0, "FILE", IN(CHECK), "waive the findings that this file lists" },
	[OPTION_WRITE_BASELINE] = { "write-baseline", 0, "FILE", IN(CHECK), "accept today's findings, and list them in this file" },
	[OPTION_CONFIG] = { "config", 0, "FILE", IN(CHECK), "read settings from here, and not from .fatscan.yaml" },
	[OPTION_INIT] = { "init", 0, NULL, IN(CHECK), "write .fatscan.yaml from what the files have now" },
	[OPTION_BY] = { "by", 0, "arch|file|kernel", IN(SIZE), "how to group the bytes" },
	[OPTION_DROP] = { "drop", 0, "LIST", IN(SIZE), "what leaving out these architectures saves and loses" },
	[OPTION_TOOLKIT] = { "toolkit", 0, "X.Y", IN(ARCHS) | IN(CHECK), "the CUDA release that builds the list" },
	[OPTION_FILTER] = { "filter", 0, NULL, IN(ARCHS), "print only what the toolkit can build" },
	[OPTION_AS] = { "as", 0, SYNTAXES, IN(ARCHS), "print the list in this syntax" },
	[OPTION_FROM] = { "from", 0, SYNTAXES, IN(CHECK) | IN(SIZE) | IN(ARCHS), "the list's syntax, if it could be several" },
	[OPTION_IN] = { "in", 0, "PATH", IN(VERSIONS), "judge each release in this environment" },
	[OPTION_COMPACT] = { "compact", 0, NULL, IN(CATALOG), "join catalogs, and keep only what tells their releases apart" },
	[OPTION_FILES_FROM] = { "files-from", 0, "FILE", GATHERING | IN(CATALOG), "more paths, one to a line; - is standard input" },
	[OPTION_CATALOG] = { "catalog", 0, "FILE", TARGETING, "more records of releases; repeatable" },
	[OPTION_PYTHON] = { "python", 0, "X.Y", TARGETING, "the Python that pins and releases are for" },
	[OPTION_PINS] = { "pins", 0, "LOCK=FILE", TARGETING, "read the pins of that lock file from here; repeatable" },
	[OPTION_FETCH] = { "fetch", 0, NULL, TARGETING, "download what has no record (Python package only)" },
	[OPTION_DEPS] = { "deps", 0, NULL, GATHERING, "add the shared libraries that each named file needs" },
	[OPTION_PID] = { "pid", 0, "N", GATHERING, "add the files that a running process has mapped" },
	[OPTION_PLATFORM] = { "platform", 0, "OS/ARCH", JUDGING | IN(DIFF), "which image to take from an index, as in linux/arm64" },
	[OPTION_NO_SWEEP] = { "no-sweep", 0, NULL, SCANNING, "look for device code only where nvcc puts it" },
	[OPTION_DEEP] = { "deep", 0, NULL, SCANNING, "unpack all device code, to find damage anywhere" },
	[OPTION_JOBS] = { "jobs", 'j', "N", SCANNING, "threads to use (all cores)" },
	[OPTION_FORMAT] = { "format", 0, "", REPORTING, "the output's format" },
	[OPTION_JSON] = { "json", 0, NULL, REPORTING, "the same as --format json" },
	[OPTION_COLOR] = { "color", 0, "auto|always|never", REPORTING, "when to use colour" },
	[OPTION_VERBOSE] = { "verbose", 'v', NULL, REPORTING, "say more; twice, leave nothing out" },
	[OPTION_QUIET] = { "quiet", 'q', NULL, REPORTING, "print no text report; the exit status tells" },
	[OPTION_HELP] = { "help", 'h', NULL, ALL, "print this help" },
	[OPTION_VERSION] = { "version", 0, NULL, ALL, "print the version" },
};
/* clang-format on */

struct label command_words(enum command_id command)
{
	return label_printf(command ? "fatscan %s" : "fatscan", command_table[command].name);
}

int option_find(const char *name)
{
	for (int id = 0; id < OPTION_COUNT; id++)
		if (same_text(option_table[id].name, name))
			return id;
	return -1;
}

const char *option_nearest(const char *name, enum command_id command)
{
	const char *nearest = NULL;

	for (size_t id = 0; id < OPTION_COUNT; id++)
		if (option_table[id].commands >> command & 1)
			nearest = nearer_word(name, nearest, option_table[id].name);
	return nearest;
}

struct label option_argument(enum option_id id, enum command_id command)
{
	SCOPED(text_deinit) struct text formats = { 0 };

	if (id == OPTION_IGNORE && command == COMMAND_CHECK)
		return label_printf("GLOB[:RULE]");
	if (id != OPTION_FORMAT)
		return label_printf("%s",
				    option_table[id].argument ? option_table[id].argument : "");
	for (enum output_format format = 0; format < OUTPUT_COUNT; format++)
		if (output_table[format].write[command_table[command].document])
			text_join(&formats, "|", "%s", output_table[format].name);
	return label_printf("%s", formats.data);
}

struct error *error_in_option(struct error *error, const struct options *options, enum option_id id)
{
	if (options->lines[id])
		return error_at(error, "%s: line %u: %s", options->settings_path,
				options->lines[id], option_table[id].name);
	return error_at(error, "--%s", option_table[id].name);
}

/* What people call some of the choices. */
static const char *usual_name(const char *value)
{
	static const char *const names[][2] = {
		{ "pytorch", "torch" },	   { "md", "markdown" },  { "x86_64", "x86-64" },
		{ "amd64", "x86-64" },	   { "x64", "x86-64" },	  { "arm64", "aarch64" },
		{ "warnings", "warning" }, { "errors", "error" },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcasecmp(value, names[i][0]))
			return names[i][1];
	return value;
}

static struct error *check_choice(const char *argument, const char *value)
{
	struct label choices = label_printf("%s", argument);
	const char *nearest = NULL;

	for (char *rest = choices.text, *choice; (choice = strsep(&rest, "|"));) {
		if (!strcasecmp(choice, usual_name(value)))
			return NULL;
		nearest = nearer_word(value, nearest, choice);
	}
	return error_new(ERROR_USAGE, "it takes %s here, not \"%.40s\"; the nearest is %s",
			 argument, value, nearest);
}

static struct error *check_value(enum option_id id, enum command_id command, const char *value)
{
	struct label argument = option_argument(id, command);
	const char *rest = value;
	unsigned number = 0;

	if (argument.text[0] && !*value)
		return error_new(ERROR_USAGE, "it needs a value, and was given an empty one");
	if (same_text(argument.text, "N") && (!skip_number(&rest, &number) || *rest || !number))
		return error_new(ERROR_USAGE, "it takes a number from 1 up, not \"%.40s\"", value);
	if (id == OPTION_PYTHON &&
	    (!skip_prefix(&rest, "3.") || !skip_number(&rest, &number) || *rest))
		return error_new(ERROR_USAGE, "it takes a release such as 3.12, not \"%.40s\"",
				 value);
	return strchr(argument.text, '|') ? check_choice(argument.text, value) : NULL;
}

static struct error *choose_format(struct options *options)
{
	const char *name = option_value(options, OPTION_FORMAT);

	options->format = option_given(options, OPTION_JSON) ? OUTPUT_JSON : OUTPUT_TEXT;
	for (enum output_format format = 0; name && format < OUTPUT_COUNT; format++)
		if (!strcasecmp(usual_name(name), output_table[format].name))
			options->format = format;
	if (option_given(options, OPTION_JSON) && options->format != OUTPUT_JSON)
		return error_new(ERROR_USAGE, "--json and --format %s ask for different things",
				 output_table[options->format].name);
	return NULL;
}

struct error *options_check(struct options *options)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const struct option_facts *option = &option_table[id];

		if (option_given(options, id) && !(option->commands >> options->command & 1))
			return error_new(
				ERROR_USAGE, "--%s is not an option of \"%s\"; \"%s\" has it",
				option->name, command_words(options->command).text,
				command_words((enum command_id)__builtin_ctz(option->commands))
					.text);
		vec_each(value, &options->values[id])
			TRY(error_in_option(check_value(id, options->command, *value), options,
					    id));
	}
	return choose_format(options);
}

int option_choice(const struct options *options, enum option_id id, const char *const *names,
		  size_t count, int fallback)
{
	const char *value = option_value(options, id);

	for (size_t i = 0; value && i < count; i++)
		if (names[i] && !strcasecmp(usual_name(value), names[i]))
			return (int)i;
	return fallback;
}

unsigned option_number(const struct options *options, enum option_id id, unsigned fallback)
{
	const char *value = option_value(options, id);

	if (value)
		skip_number(&value, &fallback);
	return fallback;
}

const char *options_join(struct options *options, const name_list *words)
{
	SCOPED(text_deinit) struct text text = { 0 };

	vec_each(word, words)
		text_join(&text, " ", "%s", *word);
	return arena_string(&options->arena, text_string(&text));
}

void options_deinit(struct options *options)
{
	vec_deinit(&options->operands);
	for (size_t id = 0; id < OPTION_COUNT; id++)
		vec_deinit(&options->values[id]);
	arena_deinit(&options->arena);
}
