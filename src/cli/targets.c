/* From the command line's words to targets, toolkits and architecture lists. */
#include "cli/run.h"
#include "input/lines.h"
#include "probe/machine.h"
#include "report/machine.h"
#include "store/machine.h"
#include "target/machine_text.h"
#include "target/parse.h"

#define PROBE_TIMEOUT_S 10

void run_probe(struct run *run)
{
	probe_machine(option_number(run->options, OPTION_TIMEOUT, PROBE_TIMEOUT_S), &run->machine);
	run->probed = true;
}

static struct error *read_machine(const char *path, struct machine *machine,
				  complaint_list *complaints)
{
	SCOPED(text_deinit) struct text text = { 0 };

	TRY(text_read_file(path, MAX_MACHINE_TEXT, &text));
	if (strlen(text_string(&text)) < text.size)
		return error_new(ERROR_UNSUPPORTED, "it has NUL bytes, so it is not UTF-8 text");
	if (*skip_spaces(text_string(&text)) != '{' || !strstr(text.data, "\"schema\"")) {
		text_add(&text, "", 0);
		machine_from_text(text.data, machine, complaints);
		return NULL;
	}
	TRY(store_read_machine(reader_of(text.data, text.size), machine));
	return machine->targets.count ? NULL :
					error_new(ERROR_UNSUPPORTED, "it holds no target. %s",
						  words_machine_trouble(machine).text);
}

void run_read_machine(struct run *run, const char *path, struct machine *machine)
{
	SCOPED(vec_deinit) complaint_list complaints = { 0 };
	AUTO(error_free) struct error *error = read_machine(path, machine, &complaints);

	if (error)
		*vec_push(&complaints) = error->message;
	vec_each(complaint, &complaints) {
		run_warn(run, "%s: %s", path, *complaint);
		run_raise(run, EXIT_UNDECIDED);
	}
}

static void add_targets(struct run *run, const target_list *targets,
			const struct environment *environment)
{
	vec_each(given, targets) {
		struct target target = *given;

		environment_apply(environment, &target.settings);
		target_list_add(&run->targets, &target);
	}
}

static size_t count_standard_input(const word_list *words)
{
	size_t count = 0;

	vec_each(word, words)
		count += same_text(*word, "-");
	return count;
}

struct error *run_gather_targets(struct run *run, bool may_probe)
{
	const struct options *options = run->options;
	struct environment environment = { 0 };

	if (count_standard_input(&options->operands) +
		    count_standard_input(&options->values[OPTION_MACHINE]) +
		    count_standard_input(&options->values[OPTION_FILES_FROM]) >
	    1)
		return error_new(ERROR_USAGE, "standard input can be read only once");
	vec_each(assignment, &options->values[OPTION_ENV])
		TRY(error_at(environment_set(&environment, *assignment), "--env"));
	vec_each(text, &options->values[OPTION_ON]) {
		struct target target;

		TRY(error_at(target_parse(*text, &target), "--on"));
		environment_apply(&environment, &target.settings);
		/* Each --on keeps its place, so that a script finds its verdicts in the order that
		 * it asked. */
		*vec_push(&run->targets) = target;
	}
	vec_each(path, &options->values[OPTION_MACHINE]) {
		SCOPED(machine_deinit) struct machine machine = { 0 };

		run_read_machine(run, *path, &machine);
		add_targets(run, &machine.targets, &environment);
	}
	if (may_probe && !option_given(options, OPTION_ON) &&
	    !option_given(options, OPTION_MACHINE)) {
		run_probe(run);
		add_targets(run, &run->machine.targets, &environment);
	}
	return NULL;
}

struct error *run_toolkit(const struct run *run, unsigned *ret)
{
	const char *text = option_value(run->options, OPTION_TOOLKIT), *number = text;

	*ret = 0;
	if (!text)
		return NULL;
	skip_prefix(&number, "cuda");
	*ret = version_parse(number + strspn(number, " -vV"));
	if (*ret && strchr(number, '.') && release_find(*ret) && release_find(*ret)->default_sm)
		return NULL;
	if (*ret > release_newest()->cuda)
		return error_new(ERROR_UNSUPPORTED,
				 "CUDA %s is newer than this fatscan's tables, which end at %s",
				 version_label(*ret).text,
				 version_label(release_newest()->cuda).text);
	return error_new(ERROR_USAGE,
			 "--toolkit takes a CUDA release as X.Y, from %s to %s; \"%.40s\" is none",
			 version_label(release_table[0].cuda).text,
			 version_label(release_newest()->cuda).text, text);
}

struct error *run_arch_list(const struct run *run, const char *text, struct arch_list *ret)
{
	unsigned toolkit;

	TRY(run_toolkit(run, &toolkit));
	return arch_list_parse(text,
			       (enum dialect)option_choice(run->options, OPTION_FROM, dialect_names,
							   DIALECT_COUNT, DIALECT_AUTO),
			       toolkit, ret);
}

void words_join(const word_list *words, struct text *ret)
{
	vec_each(word, words)
		text_join(ret, " ", "%s", *word);
}
