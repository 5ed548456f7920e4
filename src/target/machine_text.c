#include "target/machine_text.h"

#include "base/index.h"
#include "cuda/jetpack.h"
#include "input/lines.h"
#include "target/machine_table.h"

#define QUERY "nvidia-smi --query-gpu=name,driver_version,compute_cap --format=csv"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MAX_COMPLAINTS 20

static const char *const form_names[TEXT_FORM_COUNT] = {
	"nvidia-smi", "CSV",   "cupy.show_config()", "collect_env", "deviceQuery",
	"conda info", "Slurm", "GPU@DRIVER",	     "words",
};

/* What the text says of one machine. */
struct passage {
	struct driver by_number; /* `cuda` is 0 if no number was given */
	unsigned cuda; /* the user-mode driver's, where it is stated */
	unsigned driver_line;
	bool has_gpus, gpus_lead; /* its first GPU came before its driver */
	bool is_smi; /* nvidia-smi's heading started it */
	bool is_row; /* of a fleet's list, so no other passage is of the same machine */
};

struct sighting {
	struct mention mention;
	size_t passage;
	unsigned line;
	const char *host;
};

struct reading {
	VEC(struct passage) passages;
	VEC(struct sighting) sightings;
	/* pdsh interleaves the hosts' lines, so each host has a passage in progress, plus one. */
	struct index hosts;
	VEC(size_t) passage_of_host;
	unsigned line, forms_seen;
	size_t complaints_left_out;
	struct machine *machine;
	complaint_list *complaints;
};

static void complain(struct reading *reading, bool is_note, const char *format, ...) PRINTF_LIKE(3);
static void complain(struct reading *reading, bool is_note, const char *format, ...)
{
	va_list arguments;

	if (reading->complaints->count >= MAX_COMPLAINTS) {
		reading->complaints_left_out += !is_note;
		return;
	}
	va_start(arguments, format);
	AUTO(free) char *text = memory_vprintf(format, arguments);
	va_end(arguments);
	*vec_push(reading->complaints) =
		(struct complaint){ arena_string(&reading->machine->arena, text), is_note };
}

static bool has_driver(const struct passage *passage)
{
	return passage->by_number.cuda || passage->cuda;
}

/* Whether a mention cannot be more of the same machine. */
static bool starts_passage(const struct passage *passage, const struct mention *mention)
{
	switch (mention->kind) {
	case MENTION_GPU:
		return passage->gpus_lead && has_driver(passage);
	case MENTION_DRIVER:
		return passage->by_number.cuda;
	case MENTION_CUDA:
		return passage->cuda &&
		       (passage->cuda != mention->driver.cuda || !passage->gpus_lead);
	default:
		return mention->kind == MENTION_START;
	}
}

static void take_gpu(struct reading *reading, size_t passage, const struct mention *mention,
		     const char *host)
{
	struct sighting *last = reading->sightings.count ?
					&reading->sightings.at[reading->sightings.count - 1] :
					NULL;
	struct passage *facts = &reading->passages.at[passage];

	/* A capability belongs to the GPU before it. A sentence may give those that a build has. */
	if (mention->kind == MENTION_CAPABILITY && last && last->passage == passage &&
	    (!last->mention.sm || mention->form == TEXT_WORDS)) {
		if (mention->form != TEXT_WORDS || (!last->mention.gpu && !last->mention.sm))
			last->mention.sm = mention->sm;
		return;
	}
	if (!mention->in_passing) {
		facts->gpus_lead |= !facts->has_gpus && !has_driver(facts);
		facts->has_gpus = true;
	}
	*vec_push(&reading->sightings) =
		(struct sighting){ *mention, passage, reading->line, host };
	reading->sightings.at[reading->sightings.count - 1].mention.in_passing |=
		mention->kind == MENTION_CAPABILITY && mention->form == TEXT_WORDS;
}

static void take_mention(struct reading *reading, size_t number, const struct mention *mention,
			 const char *host)
{
	struct passage *passage = &reading->passages.at[number];

	switch (mention->kind) {
	case MENTION_START:
		passage->is_smi = true;
		break;
	case MENTION_DRIVER:
		passage->by_number = mention->driver;
		passage->driver_line = reading->line;
		break;
	case MENTION_SMI_CUDA:
		/* Anywhere but between nvidia-smi's heading and its GPUs, it is some toolkit's. */
		if (!passage->is_smi || passage->cuda || passage->has_gpus)
			return;
		passage->cuda = mention->driver.cuda;
		break;
	case MENTION_CUDA:
		passage->cuda = mention->driver.cuda;
		break;
	default:
		take_gpu(reading, number, mention, host);
	}
	reading->forms_seen |= mention->in_passing ? 0 : 1U << mention->form;
}

/* A line that has a GPU and its driver, and is no tool's output run together, is a whole machine.
 */
static bool is_whole_machine(const struct mentions *mentions)
{
	size_t gpus = 0, drivers = 0;

	vec_each(mention, &mentions->all) {
		if (mention->form != TEXT_CSV && mention->form < TEXT_SLURM)
			return false;
		gpus += mention->kind == MENTION_GPU || mention->kind == MENTION_CAPABILITY;
		drivers += mention->kind == MENTION_DRIVER || mention->kind == MENTION_CUDA;
	}
	return gpus && drivers == 1;
}

static void take_line(struct reading *reading, struct mentions *mentions, const char *host_name,
		      bool is_row)
{
	size_t host;

	if (index_add_text(&reading->hosts, host_name, &host))
		(void)vec_push(&reading->passage_of_host);

	size_t *current = &reading->passage_of_host.at[host];
	const char *kept_name = *host_name ? reading->hosts.keys.at[host].bytes : NULL;
	is_row |= is_whole_machine(mentions);
	vec_each(mention, &mentions->all) {
		if (is_row ? mention == mentions->all.at :
			     !*current || reading->passages.at[*current - 1].is_row ||
				     starts_passage(&reading->passages.at[*current - 1], mention)) {
			vec_push(&reading->passages)->is_row = is_row;
			*current = reading->passages.count;
		}
		/* The heading's line may have lost its start. */
		if (mention->kind == MENTION_SMI_CUDA && mention > mentions->all.at &&
		    mention[-1].form == TEXT_SMI && mention[-1].kind == MENTION_DRIVER)
			reading->passages.at[*current - 1].is_smi = true;
		mention->in_passing &= !is_row;
		take_mention(reading, *current - 1, mention, kept_name);
	}
}

/* pdsh and clush put "host: " before each line, and sinfo a host before its "gpu:". */
static struct label cut_host(char **line)
{
	size_t size = strcspn(*line, " \t,;|");
	struct label word = label_printf("%.*s", (int)MIN(size, 90), *line);
	bool has_colon = ends_with(word.text, ":");

	if (!(*line)[size] || !strpbrk(word.text, "0123456789") || !is_letter(**line) ||
	    (has_colon ? strchr(word.text, ':')[1] : !strcasestr(*line + size, " gpu:")))
		return (struct label){ 0 };
	/* "GPU0:" numbers a GPU, and "gpu01:" a host. */
	if (has_colon && size == strlen("gpu0:") && starts_with(word.text, "GPU"))
		return (struct label){ 0 };
	word.text[strlen(word.text) - has_colon] = '\0';
	*line += size + strspn(*line + size, " \t");
	return word;
}

static bool is_smi_failure(const char *line)
{
	return strcasestr(line, "Failed to initialize NVML") ||
	       strcasestr(line, "NVIDIA-SMI has failed") ||
	       strcasestr(line, "No devices were found") ||
	       strcasestr(line, "Unable to determine the device handle");
}

static void read_lines(struct reading *reading, char *text)
{
	struct machine_table table = { 0 };
	struct mentions mentions = { 0 };
	bool in_table = false;

	for (char *line; (line = text_next_line(&text));) {
		reading->line++;
		line += strspn(line, "> ");

		struct label host = cut_host(&line);
		struct table_row row = { 0 };
		if (!*skip_spaces(line))
			continue;
		if (strlen(line) > MAX_MACHINE_LINE) {
			complain(reading, false, "line %u: it is longer than the limit of 32 KiB",
				 reading->line);
			continue;
		}
		if (machine_table_read_headings(&table, line)) {
			in_table = true;
			continue;
		}
		/* A code fence, or another tool's output, ends a table. */
		in_table &= !starts_with(line, "```") && !starts_with(line, "+--");

		if (*line == '#' &&
		    (in_table ? strchr(line, table.separator) : strchr(line, '@'))) {
			complain(reading, true, "line %u: it starts with #, so it is no target",
				 reading->line);
			continue;
		}

		bool is_row = in_table && machine_table_read_row(&table, line, &mentions, &row);
		if (!is_row)
			mentions_read_line(&mentions, trim(line));
		if (is_smi_failure(line))
			row.trouble =
				strcasestr(line, "version mismatch") ?
					"nvidia-smi failed there: the driver's libraries and its kernel module differ in version (error 803), which a reboot usually fixes" :
					"nvidia-smi failed on this machine";
		else if (mentions.driver_is_unknown && !is_row)
			row.trouble =
				"what follows its @ is not a driver's number, a CUDA version or a JetPack";
		else if (mentions.driver_is_ambiguous && !is_row)
			row.trouble =
				"two numbers could be the driver's version; add the line of headings";
		else if (in_table && !is_row && mentions.all.count == 1 &&
			 mentions.all.at->form == TEXT_CSV)
			row.trouble = "this row is cut short";
		if (row.trouble)
			complain(reading, row.is_note, "line %u: %s", reading->line, row.trouble);
		else
			take_line(reading, &mentions, row.host.text[0] ? row.host.text : host.text,
				  is_row);
	}
	vec_deinit(&mentions.all);
}

/* Where the text is plainly of one machine, each tool's output completes the others'. */
static void share_driver(struct reading *reading)
{
	struct passage shared = { 0 };
	size_t rows = 0;

	vec_each(passage, &reading->passages) {
		if ((passage->cuda && shared.cuda && passage->cuda != shared.cuda) ||
		    (passage->by_number.cuda && shared.by_number.cuda &&
		     !same_text(passage->by_number.number, shared.by_number.number)))
			return;
		rows += passage->is_row && has_driver(passage);
		shared.cuda = MAX(shared.cuda, passage->cuda);
		shared.by_number = passage->by_number.cuda ? passage->by_number : shared.by_number;
	}
	if (reading->hosts.keys.count > 2)
		return;
	vec_each(passage, &reading->passages) {
		/* A fleet's row that lacks its driver is another machine, not more of the same. */
		if (rows && (passage->is_row || passage->gpus_lead) && !has_driver(passage))
			continue;
		if (rows > 1 && passage->is_row && has_driver(passage))
			continue;
		passage->cuda = shared.cuda;
		passage->by_number = shared.by_number;
	}
}

/* The user-mode CUDA version outranks the number, since cuda-compat separates the two (rule 19). */
static struct driver driver_of(const struct passage *passage)
{
	struct driver driver = passage->by_number;

	if (passage->cuda) {
		driver.cuda = passage->cuda;
		driver.newer_than_tables = driver_from_cuda(passage->cuda).newer_than_tables;
	}
	return driver;
}

/* Whether another tool's output gives in full a name that nvidia-smi cut short. */
static bool is_completed_elsewhere(const struct reading *reading, const char *cut_name)
{
	size_t size = (size_t)(strstr(cut_name, "...") - cut_name);

	for (size_t i = 0; i < MIN(reading->sightings.count, MAX_TARGETS); i++) {
		const char *name = reading->sightings.at[i].mention.name.text;

		if (!strstr(name, "...") && !strncasecmp(name, cut_name, size))
			return true;
	}
	return false;
}

static bool resolve(struct reading *reading, const struct sighting *sighting, struct target *ret)
{
	const struct passage *passage = &reading->passages.at[sighting->passage];
	const struct mention *mention = &sighting->mention;
	const struct gpu *gpu = mention->gpu;
	const char *name = mention->name.text;
	bool is_cut = strstr(name, "...");

	*ret = (struct target){ .sm = mention->sm, .driver = driver_of(passage), .device = -1 };
	if (!ret->sm && gpu)
		ret->sm = gpu->sm;
	if (!ret->sm) {
		if (!is_cut || !is_completed_elsewhere(reading, name))
			complain(
				reading, false,
				"line %u: the GPU's name \"%s\" is %s; this prints its compute capability: " QUERY,
				sighting->line, name,
				is_cut ? "cut short" : "unknown or ambiguous");
		return false;
	}
	target_set_gpu(ret, gpu && gpu->sm == ret->sm && (!is_cut || strcasestr(name, gpu->name)) ?
				    gpu->name :
				    name);
	if (jetson_usual_cuda(ret->sm) && !passage->cuda && ret->driver.cuda &&
	    ret->driver.cuda < CUDA_THOR_RENUMBERED) {
		complain(
			reading, false,
			"line %u: a Jetson's driver number does not tell its CUDA version; add its JetPack release, or the output of deviceQuery",
			sighting->line);
		return false;
	}
	ret->driver_assumed = !ret->driver.cuda;
	if (ret->driver_assumed)
		ret->driver = usual_driver_for(ret->sm);
	ret->observed = !ret->driver_assumed && mention->form < TEXT_SLURM;
	ret->hosts = (name_list){ (const char **)&sighting->host, sighting->host != NULL };
	return true;
}

/* "It works on my A100, but:" before another machine's nvidia-smi output is no target. */
static bool is_aside(struct reading *reading, const struct sighting *sighting, uint64_t stated)
{
	const struct gpu *gpu = sighting->mention.gpu;

	if (!sighting->mention.in_passing || !stated)
		return false;
	if (gpu && !(stated & gpu_bit(gpu->sm)))
		complain(reading, true,
			 "line %u: %s is only mentioned in a sentence, so it is no target",
			 sighting->line, gpu->name);
	return true;
}

/* The GPUs that a label, table or list names; ARCH_LATER stands for one that is not known. */
static uint64_t stated_gpus(const struct reading *reading)
{
	uint64_t stated = 0;

	vec_each(sighting, &reading->sightings) {
		const struct gpu *gpu = sighting->mention.gpu;

		if (!sighting->mention.in_passing)
			stated |= gpu ? gpu_bit(gpu->sm) : ARCH_BIT(ARCH_LATER);
	}
	return stated;
}

static void make_targets(struct reading *reading)
{
	SCOPED(vec_deinit) VEC(enum text_form) form_of_target = { 0 };
	target_list *targets = &reading->machine->targets;
	uint64_t stated = stated_gpus(reading);

	vec_each(sighting, &reading->sightings) {
		const struct mention *mention = &sighting->mention;
		struct target target;

		if (is_aside(reading, sighting, stated) || !resolve(reading, sighting, &target))
			continue;

		size_t number = target_list_add(targets, &target);
		if (number == form_of_target.count)
			*vec_push(&form_of_target) = mention->form;
		/* A second tool's output, or a second sentence, shows the same GPUs again. */
		if (mention->in_passing)
			targets->at[number].count = MAX(targets->at[number].count, mention->count);
		else if (form_of_target.at && form_of_target.at[number] == mention->form)
			targets->at[number].count += mention->count;
		if (targets->count > MAX_TARGETS) {
			complain(reading, false,
				 "more than %d distinct targets; the rest are left out",
				 MAX_TARGETS);
			vec_deinit(&targets->at[--targets->count].hosts);
			break;
		}
	}
}

/* Among a fleet's rows, that is a row whose GPU was not recognised. */
static void complain_of_lone_drivers(struct reading *reading)
{
	AUTO(free) bool *has_sighting = memory_zeroed(reading->passages.count + 1, sizeof(bool));
	size_t rows = 0;

	vec_each(sighting, &reading->sightings)
		has_sighting[sighting->passage] = true;
	vec_each(passage, &reading->passages)
		rows += passage->is_row;
	vec_each(passage, &reading->passages)
		if (rows > 1 && passage->driver_line &&
		    !has_sighting[passage - reading->passages.at])
			complain(reading, false,
				 "line %u: it names a driver, but no GPU that fatscan knows",
				 passage->driver_line);
}

static void finish(struct reading *reading)
{
	SCOPED(text_deinit) struct text forms = { 0 };
	struct machine *machine = reading->machine;
	bool has_any_driver = false;

	for (enum text_form form = 0; form < TEXT_FORM_COUNT; form++)
		if (reading->forms_seen >> form & 1)
			text_join(&forms, ", ", "%s", form_names[form]);
	machine->described_by = arena_string(&machine->arena, forms.size ? forms.data : "words");
	vec_each(passage, &reading->passages)
		has_any_driver |= has_driver(passage);
	if (!machine->targets.count && !reading->complaints->count)
		complain(reading, false, "it names %s; this prints both: " QUERY,
			 has_any_driver ? "a driver but no GPU, so it may be cut short" :
					  "no GPU and no driver");
	if (reading->complaints_left_out)
		*vec_push(reading->complaints) = (struct complaint){ arena_printf(
			&machine->arena, "and %zu more lines give no target",
			reading->complaints_left_out) };
}

/* A CI server's log keeps them. */
static void drop_colour_codes(char *text)
{
	for (const char *from = text; (*text = *from);) {
		size_t size = starts_with(from, "\033[") ? 2 + strspn(from + 2, "0123456789;") : 0;

		if (size && from[size] == 'm')
			from += size + 1;
		else
			from++, text++;
	}
}

void machine_from_text(char *text, struct machine *ret, complaint_list *complaints)
{
	struct reading reading = { .machine = ret, .complaints = complaints };

	drop_colour_codes(text);
	/* Text copied from a web page has these for its runs of spaces. */
	for (char *at = text; (at = strstr(at, NO_BREAK_SPACE));)
		memset(at, ' ', strlen(NO_BREAK_SPACE));
	read_lines(&reading, text);
	share_driver(&reading);
	make_targets(&reading);
	complain_of_lone_drivers(&reading);
	finish(&reading);

	vec_deinit(&reading.passages);
	vec_deinit(&reading.sightings);
	vec_deinit(&reading.passage_of_host);
	index_deinit(&reading.hosts);
}
