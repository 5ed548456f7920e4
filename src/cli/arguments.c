#include "cli/arguments.h"

#include <getopt.h>
#include <unistd.h>

#define FIRST_LONG 256
#define HELP_COLUMN 22

static struct error *unknown_option(const char *word, enum command_id command)
{
	struct label name = label_printf("%.*s", (int)MIN(strcspn(word, "="), 60), word);
	const char *bare = name.text + strspn(name.text, "-"),
		   *nearest = option_nearest(bare, command);

	if (starts_with(bare, "gpu") || same_text(bare, "target"))
		return error_new(ERROR_USAGE,
				 "unknown option %s; name a GPU with --on, as in --on a100@550",
				 name.text);
	if (edit_distance(bare, nearest) <= 2 && starts_with(word, "--"))
		return error_new(ERROR_USAGE, "unknown option %s; did you mean --%s?", name.text,
				 nearest);
	return error_new(ERROR_USAGE, "unknown option %s", name.text);
}

static void take_operand(struct options *options, const char *word, bool may_be_command)
{
	for (enum command_id command = COMMAND_LIST; may_be_command && command < COMMAND_COUNT;
	     command++) {
		if (!options->command && !options->operands.count &&
		    same_text(word, command_table[command].name)) {
			options->command = command;
			return;
		}
	}
	*vec_push(&options->operands) = word;
}

/* nvcc's flags are a list, though they look like options of ours. */
static bool is_nvcc_flag(const char *word)
{
	static const char *const flags[] = { "-gencode",     "--generate-code",
					     "-arch",	     "--gpu-architecture",
					     "-code",	     "--gpu-code",
					     "-DCMAKE_CUDA", "--cuda-compute-capabilities" };

	for (size_t i = 0; word && i < COUNT_OF(flags); i++)
		if (starts_with(word, flags[i]))
			return true;
	return false;
}

/* getopt takes any start of a name that is unique. These were, before other options came, and
 * scripts may have them. */
static const struct {
	const char *name;
	enum option_id id;
} abbreviations[] = {
	{ "ma", OPTION_MACHINE }, { "dr", OPTION_DROP },    { "con", OPTION_CONSISTENT },
	{ "i", OPTION_IGNORE },	  { "to", OPTION_TOOLKIT }, { "pi", OPTION_PID },
};

static int option_of_letter(int letter)
{
	for (int id = 0; id < OPTION_COUNT; id++)
		if (option_table[id].letter == letter)
			return id;
	return -1;
}

static struct option long_option(const char *name, enum option_id id)
{
	return (struct option){ name, option_table[id].argument ? required_argument : no_argument,
				NULL, FIRST_LONG + (int)id };
}

struct error *arguments_parse(int argc, char **argv, struct options *ret)
{
	struct option longs[OPTION_COUNT + COUNT_OF(abbreviations) + 1] = { 0 };

	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		longs[id] = long_option(option_table[id].name, id);
	for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
		longs[OPTION_COUNT + i] = long_option(abbreviations[i].name, abbreviations[i].id);
	for (opterr = 0;;) {
		while (ret->command == COMMAND_ARCHS && optind < argc && is_nvcc_flag(argv[optind]))
			take_operand(ret, argv[optind++], false);

		const char *word = argv[MIN(optind, argc)];
		int found = getopt_long(argc, argv, "-:o:j:vqh", longs, NULL);
		if (found == -1)
			break;
		if (found == ':')
			return error_new(ERROR_USAGE, "%s needs a value", word);
		if (found == '?')
			return unknown_option(word, ret->command);

		int id = found >= FIRST_LONG ? found - FIRST_LONG : option_of_letter(found);
		if (id < 0)
			take_operand(ret, optarg, true);
		else
			*vec_push(&ret->values[id]) = option_table[id].argument ? optarg : "";
	}
	while (optind < argc)
		take_operand(ret, argv[optind++], false);
	return NULL;
}

const char *arguments_mistyped_command(const struct options *options)
{
	/* A word by itself is more likely a missing path, such as "dist". */
	if (options->command || options->operands.count < 2 ||
	    !access(options->operands.at[0], F_OK))
		return NULL;

	const char *word = options->operands.at[0], *nearest = NULL;
	for (enum command_id command = COMMAND_LIST; command < COMMAND_COUNT; command++)
		nearest = nearer_word(word, nearest, command_table[command].name);
	return edit_distance(word, nearest) <= 2 ? nearest : NULL;
}

static void print_option(enum option_id id, enum command_id command, FILE *out)
{
	const struct option_facts *option = &option_table[id];
	SCOPED(text_deinit) struct text spelled = { 0 };

	if (option->letter)
		text_printf(&spelled, "-%c, ", option->letter);
	text_printf(&spelled, "--%s", option->name);
	if (option->argument)
		text_printf(&spelled, " %s", option_argument(id, command).text);
	if (spelled.size > HELP_COLUMN)
		fprintf(out, "  %s\n  %*s %s\n", spelled.data, HELP_COLUMN, "", option->help);
	else
		fprintf(out, "  %-*s %s\n", HELP_COLUMN, spelled.data, option->help);
}

void arguments_print_help(enum command_id command, FILE *out)
{
	fprintf(out, "Usage: %s [OPTION]... %s\n%s\n", command_words(command).text,
		command_table[command].operands, command_table[command].purpose);
	if (command == COMMAND_SCAN) {
		fputs("\nCommands, each with its own --help:\n", out);
		for (enum command_id other = COMMAND_LIST; other < COMMAND_COUNT; other++)
			fprintf(out, "  %-9s %s\n", command_table[other].name,
				command_table[other].purpose);
	}
	fputs("\nOptions:\n", out);
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (option_table[id].commands >> command & 1)
			print_option(id, command, out);
	fprintf(out,
		"\nExit status: 0 all is well, 1 something fails, 2 bad usage, 3 unread or unknown.\nThe manual is fatscan%s%s(1).\n",
		command ? "-" : "", command_table[command].name);
}
