/* From the options to targets, toolkits and architecture lists. */
#include <unistd.h>

#include "command/job.h"
#include "cuda/jetpack.h"
#include "input/lines.h"
#include "store/machine.h"
#include "target/machine_text.h"

#define PROBE_TIMEOUT_S 10

void job_probe(struct job *job)
{
	job->caller.probe(option_number(&job->options, OPTION_TIMEOUT, PROBE_TIMEOUT_S),
			  &job->machine);
	job->has_probed = true;
	if (machine_is_undecided(&job->machine))
		job_raise(job, EXIT_UNDECIDED);
}

static struct error *read_machine(const char *path, struct machine *machine,
				  complaint_list *complaints)
{
	SCOPED(text_deinit) struct text text = { 0 };

	TRY(text_read_file(path, MAX_MACHINE_TEXT, &text));
	if (strlen(text_string(&text)) < text.size)
		return error_new(ERROR_UNSUPPORTED, "it has NUL bytes, so it is not UTF-8 text");
	if (!store_holds_machine(text_string(&text))) {
		text_add(&text, "", 0);
		machine_from_text(text.data, machine, complaints);
		return NULL;
	}
	TRY(store_read_machine(text.data, machine));
	return machine->targets.count ? NULL :
					error_new(ERROR_UNSUPPORTED, "it holds no target. %s",
						  words_machine_trouble(machine).text);
}

void job_read_machine(struct job *job, const char *path, struct machine *machine)
{
	SCOPED(vec_deinit) complaint_list complaints = { 0 };
	AUTO(error_free) struct error *error = read_machine(path, machine, &complaints);

	if (error)
		*vec_push(&complaints) = (struct complaint){ error->message };
	vec_each(complaint, &complaints) {
		job_warn(job, "%s: %s", path, complaint->text);
		if (!complaint->is_note)
			job_raise(job, EXIT_UNDECIDED);
	}
}

/* What the options change in every target. */
struct changes {
	const struct variables *variables;
	struct driver driver; /* its `cuda` is 0 if none was given */
	enum cpu cpu;
};

static struct target changed(struct target target, const struct changes *changes)
{
	/* A Jetson's driver comes with its JetPack, so a fleet's new driver leaves it alone. */
	bool keeps_driver = !changes->driver.cuda ||
			    (jetson_usual_cuda(target.sm) && changes->driver.number[0]);

	variables_apply(changes->variables, &target.settings);
	if (!target.is_arm_product && changes->cpu)
		target.cpu = changes->cpu;
	if (!keeps_driver) {
		target = target_with_driver(&target, changes->driver.cuda);
		target.driver = changes->driver;
	}
	return target;
}

static void add_targets(struct job *job, const target_list *targets, const struct changes *changes)
{
	vec_each(given, targets) {
		struct target target = changed(*given, changes);

		target_list_add(&job->targets, &target);
	}
}

static size_t count_standard_input(const name_list *words)
{
	size_t count = 0;

	vec_each(word, words)
		count += same_text(*word, "-");
	return count;
}

static struct error *read_changes(struct job *job, struct changes *ret)
{
	const struct options *options = &job->options;

	*ret = (struct changes){ &job->variables,
				 .cpu = option_choice(options, OPTION_CPU, cpu_names,
						      CPU_KIND_COUNT, CPU_UNSTATED) };
	vec_each(assignment, &options->values[OPTION_ENV])
		TRY(error_in_option(variables_set(&job->variables, *assignment), options,
				    OPTION_ENV));
	if (option_given(options, OPTION_DRIVER))
		TRY(error_in_option(
			driver_parse(option_value(options, OPTION_DRIVER), &ret->driver), options,
			OPTION_DRIVER));
	return NULL;
}

void job_replace_targets(struct job *job, const char *path, const char *text)
{
	SCOPED(machine_deinit) struct machine machine = { 0 };
	SCOPED(vec_deinit) complaint_list complaints = { 0 };
	AUTO(free) char *copy = memory_string(text);
	struct changes changes;

	machine_from_text(copy, &machine, &complaints);
	vec_each(complaint, &complaints)
		job_note(job, "%s: %s", path, complaint->text);
	target_list_deinit(&job->targets);
	machine_deinit(&job->machine);
	job->targets = (target_list){ 0 };
	job->machine = (struct machine){ 0 };
	job->has_probed = false;
	if (succeeded(read_changes(job, &changes)))
		add_targets(job, &machine.targets, &changes);
}

static struct error *parse_target_option(const char *text, struct target *ret)
{
	AUTO(error_free) struct error *error = target_parse(text, ret);

	if (error && !access(text, F_OK))
		return error_new(ERROR_USAGE, "\"%.80s\" is a file; give it with --machine", text);
	if (error && strchr(text, ','))
		return error_new(ERROR_USAGE,
				 "it takes one GPU, as in a100@550; repeat it for each");
	return TAKE(error);
}

struct error *job_find_targets(struct job *job, bool may_probe)
{
	const struct options *options = &job->options;
	bool names_targets =
		option_given(options, OPTION_ON) || option_given(options, OPTION_MACHINE);
	struct changes changes;

	if (count_standard_input(&options->operands) +
		    count_standard_input(&options->values[OPTION_MACHINE]) +
		    count_standard_input(&options->values[OPTION_FILES_FROM]) >
	    1)
		return error_new(ERROR_USAGE, "standard input can be read only once");
	TRY(read_changes(job, &changes));
	vec_each(text, &options->values[OPTION_ON]) {
		struct target target;

		TRY(error_in_option(parse_target_option(*text, &target), options, OPTION_ON));
		target = changed(target, &changes);
		/* Each --on keeps its place, so that a script finds its answers in the order that
		 * it asked. */
		target_list_append(&job->targets, &target);
	}
	vec_each(path, &options->values[OPTION_MACHINE]) {
		SCOPED(machine_deinit) struct machine machine = { 0 };

		job_read_machine(job, *path, &machine);
		add_targets(job, &machine.targets, &changes);
		arena_adopt(&job->arena, &machine.arena);
	}
	if (may_probe && job->caller.probe && !names_targets) {
		job_probe(job);
		add_targets(job, &job->machine.targets, &changes);
	}
	if ((changes.driver.cuda || changes.cpu) && !names_targets && !job->targets.count)
		return error_new(
			ERROR_USAGE,
			"--driver and --cpu change a target, and there is none; name one with --on or --machine");
	return NULL;
}

const target_list *job_shown_targets(const struct job *job, target_list *usual)
{
	static const char *const names[] = {
		"v100@535", "v100@580", "t4@535",   "t4@580", "a100@535", "a100@580",	 "l4@535",
		"l4@580",   "h100@535", "h100@580", "h100",   "b200@580", "rtx5090@580", "rtx5090",
	};

	if (job->targets.count || !output_table[job->options.format].shows_usual_targets)
		return &job->targets;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct target target;

		if (succeeded(target_parse(names[i], &target)))
			target_list_add(usual, &target);
	}
	return usual;
}

static struct error *parse_toolkit(const char *text, unsigned *ret)
{
	const char *number = text;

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
			 "it takes a CUDA release as X.Y, from %s to %s; \"%.40s\" is none",
			 version_label(release_table[0].cuda).text,
			 version_label(release_newest()->cuda).text, text);
}

struct error *job_toolkit(const struct job *job, unsigned *ret)
{
	const char *text = option_value(&job->options, OPTION_TOOLKIT);

	*ret = 0;
	return text ? error_in_option(parse_toolkit(text, ret), &job->options, OPTION_TOOLKIT) :
		      NULL;
}

struct error *job_arch_list(const struct job *job, const char *text, struct arch_list *ret)
{
	unsigned toolkit;

	TRY(job_toolkit(job, &toolkit));
	return arch_list_parse(text,
			       (enum dialect)option_choice(&job->options, OPTION_FROM,
							   dialect_names, DIALECT_COUNT,
							   DIALECT_AUTO),
			       toolkit, ret);
}
