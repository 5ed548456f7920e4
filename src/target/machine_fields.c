/* Output made of labelled fields, and nvidia-smi's table. Fields are found wherever they stand,
 * since pastes lose their line ends. */
#include "target/gpu_name.h"
#include "target/machine_text.h"

enum field { FIELD_START, FIELD_NUMBER, FIELD_CUDA, FIELD_NAME, FIELD_CAPABILITY, FIELD_DECOY };

/* In a label, a space stands for any run of them, and '#' for a number. The first match stands. */
static const struct label_facts {
	const char *label;
	enum field field;
	enum text_form form; /* TEXT_NONE: it belongs to whatever came before */
} labels[] = {
	{ "NVIDIA-SMI #", FIELD_START, TEXT_SMI },
	{ "=NVSMI LOG=", FIELD_START, TEXT_SMI },
	{ "CUDA Driver Version / Runtime Version", FIELD_CUDA, TEXT_DEVICE_QUERY },
	{ "CUDA Driver Version =", FIELD_CUDA, TEXT_DEVICE_QUERY },
	{ "CUDA Driver Version :", FIELD_CUDA, TEXT_CUPY },
	{ "Nvidia driver version :", FIELD_NUMBER, TEXT_COLLECT_ENV },
	{ "Driver Version :", FIELD_NUMBER, TEXT_SMI },
	{ "KMD Version :", FIELD_NUMBER, TEXT_SMI },
	{ "CUDA UMD Version :", FIELD_CUDA, TEXT_SMI },
	{ "CUDA Version :", FIELD_CUDA, TEXT_SMI },
	{ "Product Name :", FIELD_NAME, TEXT_SMI },
	{ "Device # Name :", FIELD_NAME, TEXT_CUPY },
	{ "Device # Compute Capability :", FIELD_CAPABILITY, TEXT_CUPY },
	{ "Device # : \"", FIELD_NAME, TEXT_DEVICE_QUERY },
	{ "CUDA Capability Major/Minor version number :", FIELD_CAPABILITY, TEXT_DEVICE_QUERY },
	{ "GPU models and configuration :", FIELD_NAME, TEXT_COLLECT_ENV },
	{ "GPU # :", FIELD_NAME, TEXT_COLLECT_ENV },
	{ "__cuda_arch =", FIELD_CAPABILITY, TEXT_CONDA },
	{ "__cuda =", FIELD_CUDA, TEXT_CONDA },
	{ "CONDA_OVERRIDE_CUDA_ARCH =", FIELD_CAPABILITY, TEXT_CONDA },
	{ "CONDA_OVERRIDE_CUDA =", FIELD_CUDA, TEXT_CONDA },
	{ "Device # PCI Bus ID", FIELD_DECOY, TEXT_NONE },
	{ "cuDNN version", FIELD_DECOY, TEXT_NONE },
};

/* The text after the label, or NULL. */
static char *match_label(char *at, const char *label)
{
	for (; *label; label++) {
		if (*label == ' ')
			at += strspn(at, " \t");
		else if (*label == '#' && is_digit(*at))
			at += strspn(at, "0123456789");
		else if (to_lower(*at) == to_lower(*label) && *label != '#')
			at++;
		else
			return NULL;
	}
	return at;
}

struct found {
	const struct label_facts *facts;
	char *start, *value;
};

static struct found find_label(char *from)
{
	for (char *at = from; *at; at++) {
		if (at > from && is_letter(at[-1]) && is_letter(*at))
			continue;
		for (size_t i = 0; i < COUNT_OF(labels); i++) {
			char *value = to_lower(*at) == to_lower(labels[i].label[0]) ?
					      match_label(at, labels[i].label) :
					      NULL;

			if (value)
				return (struct found){ &labels[i], at, value };
		}
	}
	return (struct found){ 0 };
}

static struct passage *latest(const struct reading *reading)
{
	return reading->passages.count ? &reading->passages.at[reading->passages.count - 1] : NULL;
}

static struct passage *passage_of(struct reading *reading, enum text_form form, bool starts_anew)
{
	return latest(reading) && latest(reading)->form == form && !starts_anew ?
		       latest(reading) :
		       reading_start_passage(reading, form);
}

static struct label first_number(const char *value)
{
	value += strspn(value, " \t\"'*`");
	return label_printf("%.*s", (int)MIN(strspn(value, "0123456789."), 20), value);
}

static void take_number(struct reading *reading, enum text_form form, const char *value)
{
	const struct passage *before = latest(reading);
	struct driver driver;

	if (!driver_from_number(first_number(value).text, &driver))
		return;
	/* nvidia-smi -L and collect_env list GPUs alike, and the driver's line may come from
	 * either. */
	if (before && before->form == TEXT_COLLECT_ENV && !before->by_number.cuda)
		form = before->form;
	passage_of(reading, form, before && before->by_number.cuda)->by_number = driver;
}

static void take_cuda(struct reading *reading, enum text_form form, const char *value)
{
	struct label number = first_number(value);
	const struct passage *before = latest(reading);
	unsigned cuda = version_parse(number.text), api;

	if (!cuda && skip_number(&(const char *){ number.text }, &api) && api >= 1000)
		cuda = version_from_api(api);
	/* Anywhere but between nvidia-smi's driver and its GPUs, "CUDA Version" is some toolkit's.
	 */
	if (cuda < release_table[0].cuda ||
	    (form == TEXT_SMI &&
	     !(before && before->form == TEXT_SMI && !before->cuda && !before->has_gpus)))
		return;
	passage_of(reading, form,
		   before && before->cuda && (before->cuda != cuda || form == TEXT_CUPY))
		->cuda = cuda;
}

static void take_name(struct reading *reading, const struct found *found, char *value)
{
	const struct passage *before = latest(reading);
	enum text_form form = found->facts->form;
	char *uuid = strcasestr(value, "(UUID"), *tag = strcasestr(value, "(SM");
	struct arch arch = { 0 };

	if (tag)
		arch_skip(&(const char *){ tag + 3 + (tag[3] == '_') }, &arch);
	value[MIN(strcspn(value, "\","), (size_t)((uuid ? uuid :
						   tag	? tag :
							  strchr(value, '\0')) -
						  value))] = '\0';
	value = trim(value);

	/* Logs say "GPU 0: out of memory" too. */
	bool is_name = reading_find_gpu(reading, value) || arch.sm ||
		       !strncasecmp(value, "NVIDIA ", 7) || !strncasecmp(value, "Tesla ", 6);
	if (!*value || (!is_name && (form == TEXT_COLLECT_ENV || form == TEXT_SMI)))
		return;

	/* These two give the driver after a GPU's name, so a first GPU after a driver is another
	 * machine's. */
	const char *index = found->start + strcspn(found->start, "0123456789:");
	bool anew = before &&
		    ((form == TEXT_COLLECT_ENV && before->by_number.cuda && before->has_gpus) ||
		     (form == TEXT_DEVICE_QUERY && before->cuda && *index == '0'));
	passage_of(reading, form, anew);
	reading_add_gpu(reading, value)->sm = succeeded(capability_check(arch.sm)) ? arch.sm : 0;
}

static void take_capability(struct reading *reading, enum text_form form, const char *value)
{
	struct sighting *last = reading->sightings.count ?
					&reading->sightings.at[reading->sightings.count - 1] :
					NULL;
	unsigned sm;

	if (!succeeded(capability_from_text(first_number(value).text, &sm)) || !sm)
		return;
	passage_of(reading, form, false);
	if (!last || last->sm || last->passage != reading->passages.count - 1)
		last = reading_add_gpu(reading, NULL);
	last->sm = sm;
}

/* "|   0  NVIDIA A100-SXM4-80GB   On  | 00000000:07:00.0 Off | ..." */
static bool take_table_row(struct reading *reading, char *line)
{
	char *first = strchr(line, '|'), *second = first ? strchr(first + 1, '|') : NULL;
	const char *name = first ? skip_spaces(first + 1) : "";
	unsigned index;

	if (!second || !skip_number(&name, &index) || !is_space(*name))
		return false;

	struct label cell = label_printf("%.*s", (int)MIN(second - name, 90), name);
	char *text = trim(cell.text), *mode = strrchr(text, ' ');
	/* Rows of processes and of MIG devices start with a number too, but no name follows it. */
	if (!mode || !strcasestr(" On Off N/A WDDM TCC MCDM ", label_printf("%s ", mode).text) ||
	    !is_letter(*text) || !strncasecmp(text, "N/A", 3))
		return false;
	*mode = '\0';
	passage_of(reading, TEXT_SMI, false);
	reading_add_gpu(reading, trim(text));
	return true;
}

bool reading_take_fields(struct reading *reading, char *line)
{
	struct found next = find_label(line);
	const char *end = strchr(line, '\0');

	if (!next.facts)
		return take_table_row(reading, line);
	while (next.facts) {
		struct found found = next;

		next = find_label(found.value);

		const char *start = skip_spaces(found.value);
		struct label value = label_printf(
			"%.*s", next.facts ? (int)MIN(next.start - start, 95) : 95, start);
		if (found.facts->field == FIELD_START)
			reading_start_passage(reading, found.facts->form);
		else if (found.facts->field == FIELD_NUMBER)
			take_number(reading, found.facts->form, value.text);
		else if (found.facts->field == FIELD_CUDA)
			take_cuda(reading, found.facts->form, value.text);
		else if (found.facts->field == FIELD_NAME)
			take_name(reading, &found, value.text);
		else if (found.facts->field == FIELD_CAPABILITY)
			take_capability(reading, found.facts->form, value.text);
		for (char *bar = found.value;
		     (bar = memchr(bar, '|', (size_t)((next.facts ? next.start : end) - bar)));
		     bar++)
			take_table_row(reading, bar);
	}
	return true;
}
