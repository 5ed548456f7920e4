#include "target/machine_text.h"

#include <stdio.h>

#include "input/lines.h"
#include "target/gpu_name.h"
#include "target/parse.h"

#define QUERY "nvidia-smi --query-gpu=name,driver_version,compute_cap --format=csv"
#define NO_BREAK_SPACE "\xc2\xa0"

static const char *const form_names[TEXT_FORM_COUNT] = {
	NULL,	       "nvidia-smi",  "CSV",	    "cupy.show_config()",
	"collect_env", "deviceQuery", "conda info", "GPU@DRIVER",
};

struct passage *reading_start_passage(struct reading *reading, enum text_form form)
{
	struct passage *passage = vec_push(&reading->passages);

	passage->form = form;
	return passage;
}

struct sighting *reading_add_gpu(struct reading *reading, const char *name)
{
	struct sighting *sighting = vec_push(&reading->sightings);
	size_t passage = reading->passages.count - 1;

	reading->passages.at[passage].has_gpus = true;
	*sighting =
		(struct sighting){ passage, reading->line,
				   name ? arena_printf(&reading->arena, "%.90s", name) : NULL, 0 };
	return sighting;
}

const struct gpu *reading_find_gpu(struct reading *reading, const char *name)
{
	size_t number, size = strnlen(name, 91);
	const char *dots = strstr(name, "...");

	/* Every product's name has a digit or is one of a few words; this spares the table most of
	 * the chatter. */
	if (size > 90 || (!strpbrk(name, "0123456789") && !strcasestr(name, "titan") &&
			  !strcasestr(name, "jetson") && !strcasestr(name, "orin") &&
			  !strcasestr(name, "thor") && !strcasestr(name, "xavier") &&
			  !strcasestr(name, "spark")))
		return NULL;
	if (index_add(&reading->names, name, size, &number)) {
		const struct gpu **gpu = vec_push(&reading->gpu_of_name);

		*gpu = dots ? gpu_from_cut_name(
				      label_printf("%.*s", (int)(dots - name), name).text) :
			      gpu_find(name);
	}
	return reading->gpu_of_name.at[number];
}

void reading_complain(struct reading *reading, const char *format, ...)
{
	va_list arguments;

	if (reading->complaints->count >= MAX_COMPLAINTS)
		return;
	va_start(arguments, format);
	AUTO(free) char *text = memory_vprintf(format, arguments);
	va_end(arguments);
	*vec_push(reading->complaints) = arena_string(&reading->machine->arena, text);
}

static bool take_words(struct reading *reading, const char *line)
{
	struct target target;

	if (!strchr(line, '@') || strlen(line) > 90 || !succeeded(target_parse(line, &target)))
		return false;

	struct passage *passage = reading_start_passage(reading, TEXT_WORDS);
	passage->by_number = target.driver.number[0] ? target.driver : passage->by_number;
	passage->cuda = target.driver.number[0] ? 0 : target.driver.cuda;
	reading_add_gpu(reading, target.gpu[0] ? target.gpu : NULL)->sm = target.sm;
	return true;
}

/* Where the text is plainly of one machine, each tool's output completes the others'. */
static void share_driver(struct reading *reading)
{
	struct passage shared = { 0 };
	bool rows_have_drivers = false;

	vec_each(passage, &reading->passages) {
		if ((passage->cuda && shared.cuda && passage->cuda != shared.cuda) ||
		    (passage->by_number.cuda && shared.by_number.cuda &&
		     !same_text(passage->by_number.number, shared.by_number.number)))
			return;
		rows_have_drivers |= passage->form == TEXT_CSV && passage->by_number.cuda;
		shared.cuda = MAX(shared.cuda, passage->cuda);
		shared.by_number = passage->by_number.cuda ? passage->by_number : shared.by_number;
	}
	vec_each(passage, &reading->passages) {
		/* A fleet's row that lacks its driver is another machine, not more of the same. */
		if (passage->form == TEXT_CSV && rows_have_drivers && !passage->by_number.cuda)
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
static bool is_completed_elsewhere(struct reading *reading, const struct sighting *cut)
{
	size_t size = (size_t)(strstr(cut->name, "...") - cut->name), looked_at = 0;

	vec_each(other, &reading->sightings) {
		if (++looked_at > MAX_TARGETS)
			break;
		if (other->name && !strstr(other->name, "...") &&
		    !strncmp(other->name, cut->name, size) &&
		    driver_of(&reading->passages.at[other->passage]).cuda ==
			    driver_of(&reading->passages.at[cut->passage]).cuda)
			return true;
	}
	return false;
}

static bool resolve(struct reading *reading, const struct sighting *sighting, struct target *ret)
{
	const struct passage *passage = &reading->passages.at[sighting->passage];
	const struct gpu *gpu = sighting->name ? reading_find_gpu(reading, sighting->name) : NULL;
	const char *name = sighting->name ? sighting->name : "";

	*ret = (struct target){
		.sm = sighting->sm ? sighting->sm :
		      gpu	   ? gpu->sm :
				     0,
		.driver = driver_of(passage),
		.observed = passage->form != TEXT_WORDS,
		.device = -1,
	};
	snprintf(ret->gpu, sizeof(ret->gpu), "%s",
		 gpu && gpu->sm == ret->sm && !strstr(name, "...") ? gpu->name : name);
	if (gpu && strstr(name, "...") && strcasestr(name, gpu->name))
		snprintf(ret->gpu, sizeof(ret->gpu), "%s", gpu->name);
	if (sighting->name && strstr(name, "...") && !ret->sm) {
		if (!is_completed_elsewhere(reading, sighting))
			reading_complain(
				reading,
				"line %u: the GPU's name is cut short (\"%s\"); this prints it in full: " QUERY,
				sighting->line, name);
	} else if (!ret->sm) {
		reading_complain(reading,
				 "line %u: unknown GPU \"%s\"; this prints its capability: " QUERY,
				 sighting->line, name);
	} else if (!ret->driver.cuda) {
		reading_complain(
			reading,
			"line %u: no driver is given for %s (build and runtime versions are not the driver's); this prints it: " QUERY,
			sighting->line, *ret->gpu ? ret->gpu : cc_label(ret->sm).text);
	} else if (!passage->cuda && arch_find(ret->sm) && arch_find(ret->sm)->isolated &&
		   ret->driver.cuda < CUDA_THOR_RENUMBERED) {
		reading_complain(
			reading,
			"line %u: a Jetson's driver number does not tell its CUDA version; add the output of nvidia-smi or deviceQuery",
			sighting->line);
	} else {
		return true;
	}
	return false;
}

static void make_targets(struct reading *reading)
{
	SCOPED(vec_deinit) VEC(enum text_form) form_of_target = { 0 };
	SCOPED(text_deinit) struct text forms = { 0 };
	target_list *targets = &reading->machine->targets;
	unsigned forms_seen = 0;

	vec_each(sighting, &reading->sightings) {
		enum text_form form = reading->passages.at[sighting->passage].form;
		struct target target;

		if (!resolve(reading, sighting, &target))
			continue;

		size_t number = target_list_add(targets, &target);
		if (number == form_of_target.count)
			*vec_push(&form_of_target) = form;
		/* A second tool's output shows the same GPUs again. */
		if (form_of_target.at && form_of_target.at[number] == form)
			targets->at[number].count++;
		if (targets->count > MAX_TARGETS) {
			reading_complain(reading,
					 "more than %d distinct targets; the rest are left out",
					 MAX_TARGETS);
			targets->count--;
			break;
		}
	}
	vec_each(passage, &reading->passages) {
		if (!(forms_seen >> passage->form & 1))
			text_join(&forms, ", ", "%s", form_names[passage->form]);
		forms_seen |= 1U << passage->form;
	}
	reading->machine->described_by =
		arena_string(&reading->machine->arena, forms.size ? forms.data : "text");
}

static void complain_of_nothing(struct reading *reading, bool mismatch)
{
	if (mismatch)
		reading_complain(
			reading,
			"nvidia-smi failed there: the driver's libraries and its kernel module differ in version (error 803), which a reboot usually mends");
	else if (reading->passages.count)
		reading_complain(
			reading,
			"it gives a driver but no GPU, so it may be cut short; this prints both: " QUERY);
	else
		reading_complain(
			reading,
			"it names no GPU and no driver in a form that fatscan knows; this prints both: " QUERY);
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
	struct csv_columns columns = { 0 };
	bool mismatch = strstr(text, "Driver/library version mismatch");

	drop_colour_codes(text);
	/* Text copied from a web page has these for its runs of spaces. */
	for (char *at = text; (at = strstr(at, NO_BREAK_SPACE));)
		memset(at, ' ', strlen(NO_BREAK_SPACE));
	for (char *line; (line = text_next_line(&text));) {
		reading.line++;
		line = trim(line + strspn(line, "> \t"));
		if (*line && !take_words(&reading, line) && !reading_take_fields(&reading, line))
			reading_take_csv(&reading, line, &columns);
	}
	share_driver(&reading);
	make_targets(&reading);
	if (!ret->targets.count && !complaints->count)
		complain_of_nothing(&reading, mismatch);

	vec_deinit(&reading.passages);
	vec_deinit(&reading.sightings);
	vec_deinit(&reading.gpu_of_name);
	index_deinit(&reading.names);
	arena_deinit(&reading.arena);
}
