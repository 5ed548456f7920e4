#include "cli/options.h"

#include <getopt.h>

#define IN(command) (1U << COMMAND_##command)
#define JUDGING (IN(SCAN) | IN(LIST) | IN(CHECK))
#define GATHERING (JUDGING | IN(EXTRACT) | IN(SIZE))
#define SCANNING (GATHERING | IN(DIFF))
#define ALL (SCANNING | IN(ARCHS) | IN(MACHINE))
#define SPELLINGS "cmake|torch|nvcc|arch-list|easybuild|spack|cupy|wheelnext"
#define FIRST_LONG 256

static const struct {
	const char *name, *operands, *purpose, *formats;
} commands[COMMAND_COUNT] = {
	{ "", "PATH...",
	  "Say which GPUs and drivers will load the CUDA code in files, packages and directories.",
	  "text|json|tsv|markdown|html" },
	{ "list", "PATH...", "List every container and image.", "text|json|tsv|markdown" },
	{ "extract", "-o DIR PATH...", "Unpack every image into a directory.", "text|json|tsv" },
	{ "check", "PATH...", "Run the release gate's rules.", "text|json|markdown|html|junit" },
	{ "diff", "OLD NEW", "Compare two releases: GPUs, driver floor and bytes.",
	  "text|json|markdown" },
	{ "size", "PATH...", "Show where the bytes of device code go.", "text|json|tsv|markdown" },
	{ "archs", "[LIST]", "Explain an architecture list, or what a toolkit builds.",
	  "text|json|markdown" },
	{ "machine", "[FILE...]", "Describe this machine, or those that a file describes.",
	  "text|json|markdown" },
};

/* An argument with '|' lists its choices, and "N" is a number. */
static const struct option_facts {
	const char *name;
	char letter;
	const char *argument;
	unsigned commands;
	const char *help;
} table[OPTION_COUNT] = {
	[OPTION_ON] = { "on", 0, "GPU[@DRIVER]", JUDGING,
			"a target, such as h100@535 or 8.6@cuda12.2; repeatable" },
	[OPTION_MACHINE] = { "machine", 0, "FILE", JUDGING,
			     "targets from nvidia-smi's output, a bug report or saved JSON" },
	[OPTION_ENV] = { "env", 0, "NAME=VALUE", JUDGING, "a CUDA_* variable for the targets" },
	[OPTION_VERIFY] = { "verify", 0, NULL, IN(SCAN),
			    "also ask this machine's driver to load each container" },
	[OPTION_TIMEOUT] = { "timeout", 0, "N", IN(SCAN) | IN(MACHINE),
			     "seconds to wait for the driver (10; 120 for a trial load)" },
	[OPTION_STRICT] = { "strict", 0, NULL, IN(SCAN) | IN(LIST) | IN(CHECK) | IN(DIFF),
			    "count partial loads, and in diff demotions and removals" },
	[OPTION_KERNELS] = { "kernels", 0, NULL, IN(SCAN) | IN(LIST),
			     "add kernel names to the list, or to the JSON" },
	[OPTION_OUTPUT] = { "output", 'o', "DIR", IN(EXTRACT), "the directory to write into" },
	[OPTION_ARCH] = { "arch", 0, "LIST", IN(CHECK),
			  "every container serves these architectures" },
	[OPTION_EXACT] = { "exact", 0, NULL, IN(CHECK),
			   "and has those very images, and no others" },
	[OPTION_PER] = { "per", 0, "container|file", IN(CHECK),
			 "judge each container, or the union of a file's" },
	[OPTION_ACCEPT_JIT] = { "accept-jit", 0, NULL, IN(CHECK),
				"PTX may stand in for missing SASS" },
	[OPTION_MIN_DRIVER] = { "min-driver", 0, "DRIVER", IN(CHECK),
				"the GPUs that this driver serves load their SASS on it" },
	[OPTION_CONSISTENT] = { "consistent", 0, NULL, IN(CHECK), "all files serve the same GPUs" },
	[OPTION_SELECT] = { "select", 0, "RULES", IN(CHECK),
			    "run only these rules, separated by commas" },
	[OPTION_IGNORE] = { "ignore", 0, "GLOB[:RULE]", IN(CHECK),
			    "waive the findings of matching files; repeatable" },
	[OPTION_WARN_ONLY] = { "warn-only", 0, NULL, IN(CHECK),
			       "report findings, but do not fail on them" },
	[OPTION_BASELINE] = { "baseline", 0, "FILE", IN(CHECK),
			      "waive the findings that this file lists" },
	[OPTION_WRITE_BASELINE] = { "write-baseline", 0, "FILE", IN(CHECK),
				    "accept today's findings, and list them in this file" },
	[OPTION_BY] = { "by", 0, "arch|file|kernel", IN(SIZE), "how to group the bytes" },
	[OPTION_DROP] = { "drop", 0, "LIST", IN(SIZE),
			  "what a build without these architectures saves and loses" },
	[OPTION_TOOLKIT] = { "toolkit", 0, "X.Y", IN(ARCHS) | IN(CHECK),
			     "the CUDA release that builds the list" },
	[OPTION_FILTER] = { "filter", 0, NULL, IN(ARCHS), "print only what the toolkit can build" },
	[OPTION_AS] = { "as", 0, SPELLINGS, IN(ARCHS), "print the list in this spelling" },
	[OPTION_FROM] = { "from", 0, SPELLINGS, IN(CHECK) | IN(SIZE) | IN(ARCHS),
			  "the list's spelling, where its look does not tell" },
	[OPTION_FILES_FROM] = { "files-from", 0, "FILE", GATHERING,
				"more paths, one to a line; - is standard input" },
	[OPTION_DEPS] = { "deps", 0, NULL, GATHERING,
			  "add the shared libraries that each named file needs" },
	[OPTION_PID] = { "pid", 0, "N", GATHERING,
			 "add the files that a running process has mapped" },
	[OPTION_NO_SWEEP] = { "no-sweep", 0, NULL, SCANNING, "look only in nvcc's own sections" },
	[OPTION_DEEP] = { "deep", 0, NULL, SCANNING,
			  "unpack every image to its end, to find damage anywhere" },
	[OPTION_JOBS] = { "jobs", 'j', "N", SCANNING, "threads to use (all cores)" },
	[OPTION_FORMAT] = { "format", 0, "", ALL, "the output's format" },
	[OPTION_JSON] = { "json", 0, NULL, ALL, "the same as --format json" },
	[OPTION_COLOR] = { "color", 0, "auto|always|never", ALL, "when to use colour" },
	[OPTION_VERBOSE] = { "verbose", 'v', NULL, ALL, "leave nothing out" },
	[OPTION_QUIET] = { "quiet", 'q', NULL, ALL, "print no text report; the exit status tells" },
	[OPTION_HELP] = { "help", 'h', NULL, ALL, "print this help" },
	[OPTION_VERSION] = { "version", 0, NULL, ALL, "print the version" },
};

struct label command_words(enum command_id command)
{
	return label_printf("fatscan%s%s", command ? " " : "", commands[command].name);
}

static const char *argument_of(enum option_id id, enum command_id command)
{
	return id == OPTION_FORMAT ? commands[command].formats : table[id].argument;
}

/* "pytorch" is what people call the spelling of TORCH_CUDA_ARCH_LIST. */
static const char *usual_name(const char *value)
{
	return strcasecmp(value, "pytorch") ? strcasecmp(value, "md") ? value : "markdown" :
					      "torch";
}

static struct error *check_value(enum option_id id, enum command_id command, const char *value)
{
	const char *argument = argument_of(id, command), *rest = value;
	unsigned number = 0;

	if (argument && !*value)
		return error_new(ERROR_USAGE, "--%s needs a value, and was given an empty one",
				 table[id].name);
	if (same_text(argument, "N") && (!skip_number(&rest, &number) || *rest || !number))
		return error_new(ERROR_USAGE, "--%s takes a number from 1 up, not \"%.40s\"",
				 table[id].name, value);
	if (argument && strchr(argument, '|') &&
	    (strchr(value, '|') || !strcasestr(label_printf("|%s|", argument).text,
					       label_printf("|%.40s|", usual_name(value)).text)))
		return error_new(ERROR_USAGE, "--%s takes %s here, not \"%.40s\"", table[id].name,
				 argument, value);
	return NULL;
}

static struct error *unknown_option(const char *word)
{
	struct label name = label_printf("%.*s", (int)MIN(strcspn(word, "="), 60), word);
	size_t nearest = 0;

	for (size_t id = 1; id < OPTION_COUNT; id++)
		if (edit_distance(name.text + strspn(name.text, "-"), table[id].name) <
		    edit_distance(name.text + strspn(name.text, "-"), table[nearest].name))
			nearest = id;
	if (edit_distance(name.text + strspn(name.text, "-"), table[nearest].name) <= 2 &&
	    starts_with(word, "--"))
		return error_new(ERROR_USAGE, "unknown option %s; did you mean --%s?", name.text,
				 table[nearest].name);
	return error_new(ERROR_USAGE, "unknown option %s", name.text);
}

static void take_operand(struct options *options, const char *word, bool may_be_command)
{
	for (enum command_id command = COMMAND_LIST; may_be_command && command < COMMAND_COUNT;
	     command++) {
		if (!options->command && !options->operands.count &&
		    same_text(word, commands[command].name)) {
			options->command = command;
			return;
		}
	}
	*vec_push(&options->operands) = word;
}

/* nvcc's flags are a list, though they look like options of ours. */
static bool is_nvcc_flag(const char *word)
{
	static const char *const flags[] = { "-gencode",
					     "--generate-code",
					     "-arch",
					     "--gpu-architecture",
					     "-code",
					     "-DCMAKE_CUDA",
					     "--cuda-compute-capabilities" };

	for (size_t i = 0; word && i < COUNT_OF(flags); i++)
		if (starts_with(word, flags[i]))
			return true;
	return false;
}

static struct error *read_words(int argc, char **argv, struct options *ret)
{
	struct option longs[OPTION_COUNT + 1] = { 0 };

	for (int id = 0; id < OPTION_COUNT; id++)
		longs[id] = (struct option){ table[id].name,
					     table[id].argument ? required_argument : no_argument,
					     NULL, FIRST_LONG + id };
	for (opterr = 0;;) {
		while (ret->command == COMMAND_ARCHS && optind < argc && is_nvcc_flag(argv[optind]))
			take_operand(ret, argv[optind++], false);

		const char *word = argv[MIN(optind, argc)];
		int found = getopt_long(argc, argv, "-:o:j:vqh", longs, NULL),
		    id = found - FIRST_LONG;

		if (found == -1)
			break;
		if (found == ':')
			return error_new(ERROR_USAGE, "%s needs a value", word);
		if (found == '?')
			return unknown_option(word);
		for (int other = 0; found < FIRST_LONG && other < OPTION_COUNT; other++)
			id = table[other].letter == found ? other : id;
		if (id < 0)
			take_operand(ret, optarg, true);
		else
			*vec_push(&ret->values[id]) = table[id].argument ? optarg : "";
	}
	while (optind < argc)
		take_operand(ret, argv[optind++], false);
	return NULL;
}

struct error *options_parse(int argc, char **argv, struct options *ret)
{
	TRY(read_words(argc, argv, ret));
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		enum command_id owner = (enum command_id)__builtin_ctz(table[id].commands);

		if (option_given(ret, id) && !(table[id].commands >> ret->command & 1))
			return error_new(ERROR_USAGE,
					 "--%s is not an option of \"%s\"; \"%s\" has it",
					 table[id].name, command_words(ret->command).text,
					 command_words(owner).text);
		vec_each(value, &ret->values[id])
			TRY(check_value(id, ret->command, *value));
	}
	ret->format = (enum output_format)option_choice(
		ret, OPTION_FORMAT, output_format_names, OUTPUT_COUNT,
		option_given(ret, OPTION_JSON) ? OUTPUT_JSON : OUTPUT_TEXT);
	if (option_given(ret, OPTION_JSON) && ret->format != OUTPUT_JSON)
		return error_new(ERROR_USAGE, "--json and --format %s ask for different things",
				 output_format_names[ret->format]);
	return NULL;
}

int option_choice(const struct options *options, enum option_id id, const char *const *names,
		  size_t count, int fallback)
{
	const char *value = option_value(options, id);

	for (size_t i = 0; value && i < count; i++)
		if (!strcasecmp(usual_name(value), names[i]))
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

void options_deinit(struct options *options)
{
	vec_deinit(&options->operands);
	for (size_t id = 0; id < OPTION_COUNT; id++)
		vec_deinit(&options->values[id]);
}

void options_print_help(enum command_id command, FILE *out)
{
	fprintf(out, "Usage: %s [OPTION]... %s\n%s\n", command_words(command).text,
		commands[command].operands, commands[command].purpose);
	if (command == COMMAND_SCAN) {
		fputs("\nCommands, each with its own --help:\n", out);
		for (enum command_id other = COMMAND_LIST; other < COMMAND_COUNT; other++)
			fprintf(out, "  %-9s %s\n", commands[other].name, commands[other].purpose);
	}
	fputs("\nOptions:\n", out);
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const struct option_facts *option = &table[id];
		const char *argument = argument_of(id, command);
		struct label spelled = label_printf(
			"%s--%s%s%s",
			option->letter ? label_printf("-%c, ", option->letter).text : "",
			option->name, argument ? " " : "", argument ? argument : "");

		if (option->commands >> command & 1)
			fprintf(out,
				strlen(spelled.text) > 22 ? "  %s\n                         %s\n" :
							    "  %-22s %s\n",
				spelled.text, option->help);
	}
	fprintf(out,
		"\nExit status: 0 nothing found, 1 a finding, 2 bad usage, 3 something unread or undecided.\nThe manual is fatscan%s%s(1).\n",
		command ? "-" : "", commands[command].name);
}
