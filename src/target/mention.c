#include "target/mention.h"

#include "target/gpu_name.h"
#include "target/parse.h"

#define CELL_ENDS ",;|\t"
/* Markdown's emphasis, quotes, and what stands between a label and its value. */
#define ORNAMENT " \t*_`\"'=:|"

/* In a label, a space stands for any run of spaces or emphasis, and '#' for a number. The first
 * match stands. */
static const struct label_facts {
	const char *label;
	enum mention_kind kind;
	enum text_form form;
} labels[] = {
	{ "NVIDIA-SMI #", MENTION_START, TEXT_SMI },
	{ "=NVSMI LOG=", MENTION_START, TEXT_SMI },
	{ "CUDA Driver Version / Runtime Version", MENTION_CUDA, TEXT_DEVICE_QUERY },
	{ "CUDA Driver Version =", MENTION_CUDA, TEXT_DEVICE_QUERY },
	{ "CUDA Driver Version :", MENTION_CUDA, TEXT_CUPY },
	{ "Nvidia driver version :", MENTION_DRIVER, TEXT_COLLECT_ENV },
	{ "Driver Version :", MENTION_DRIVER, TEXT_SMI },
	{ "KMD Version :", MENTION_DRIVER, TEXT_SMI },
	{ "CUDA UMD Version :", MENTION_SMI_CUDA, TEXT_SMI },
	{ "CUDA Version :", MENTION_SMI_CUDA, TEXT_SMI },
	{ "Product Name :", MENTION_GPU, TEXT_SMI },
	{ "Device # Name :", MENTION_GPU, TEXT_CUPY },
	{ "Device # Compute Capability :", MENTION_CAPABILITY, TEXT_CUPY },
	{ "Device # : \"", MENTION_GPU, TEXT_DEVICE_QUERY },
	{ "CUDA Capability Major/Minor version number :", MENTION_CAPABILITY, TEXT_DEVICE_QUERY },
	{ "GPU models and configuration :", MENTION_GPU, TEXT_COLLECT_ENV },
	{ "GPU # :", MENTION_GPU, TEXT_COLLECT_ENV },
	{ "__cuda_arch =", MENTION_CAPABILITY, TEXT_CONDA },
	{ "__cuda =", MENTION_CUDA, TEXT_CONDA },
	{ "CONDA_OVERRIDE_CUDA_ARCH =", MENTION_CAPABILITY, TEXT_CONDA },
	{ "CONDA_OVERRIDE_CUDA =", MENTION_CUDA, TEXT_CONDA },
	{ "Device # PCI Bus ID", MENTION_NOTHING },
	{ "cuDNN version", MENTION_NOTHING },
	{ "GPU model :", MENTION_GPU, TEXT_WORDS },
	{ "GPU name :", MENTION_GPU, TEXT_WORDS },
	{ "GPU type :", MENTION_GPU, TEXT_WORDS },
	{ "GPUs :", MENTION_GPU, TEXT_WORDS },
	{ "GPU :", MENTION_GPU, TEXT_WORDS },
	{ "GPU =", MENTION_GPU, TEXT_WORDS },
	{ "GPU |", MENTION_GPU, TEXT_WORDS },
	{ "Compute capability", MENTION_CAPABILITY, TEXT_WORDS },
	{ "CUDA capability", MENTION_CAPABILITY, TEXT_WORDS },
	{ "Driver version", MENTION_DRIVER, TEXT_WORDS },
	{ "Driver_version", MENTION_DRIVER, TEXT_WORDS },
	{ "Drivers", MENTION_DRIVER, TEXT_WORDS },
	{ "Driver", MENTION_DRIVER, TEXT_WORDS },
	{ "Kernel Module", MENTION_DRIVER, TEXT_WORDS },
	{ "JetPack", MENTION_CUDA, TEXT_WORDS },
	{ "L4T", MENTION_CUDA, TEXT_WORDS },
};

/* The text after the label, or NULL. */
static const char *match_label(const char *at, const char *label)
{
	for (; *label; label++) {
		if (*label == ' ')
			at += strspn(at, " \t*`\"");
		else if (*label == '#' && is_digit(*at))
			at += strspn(at, "0123456789");
		else if (to_lower(*at) == to_lower(*label) && *label != '#')
			at++;
		else if (*label != '"' || at[-1] != '"')
			return NULL;
	}
	return at;
}

struct found_label {
	const struct label_facts *facts;
	const char *start, *value;
};

/* `start` is the line's end if there is none. */
static struct found_label find_label(const char *line, const char *from)
{
	const char *at = from;

	for (; *at; at++) {
		if (at > line && is_letter(at[-1]) && is_letter(*at))
			continue;
		for (size_t i = 0; i < COUNT_OF(labels); i++) {
			const char *value = to_lower(*at) == to_lower(labels[i].label[0]) ?
						    match_label(at, labels[i].label) :
						    NULL;

			if (value)
				return (struct found_label){ &labels[i], at, value };
		}
	}
	return (struct found_label){ .start = at };
}

static struct mention *add(struct mentions *mentions, enum mention_kind kind, enum text_form form)
{
	struct mention *mention = vec_push(&mentions->all);

	*mention = (struct mention){ .kind = kind, .form = form, .count = 1 };
	return mention;
}

/* A spreadsheet may have written its dots as commas. */
static struct label number_at(const char *text)
{
	size_t size = 0;

	while (size < 20 && (is_digit(text[size]) || (size && strchr(".,", text[size]) &&
						      text[size] && is_digit(text[size + 1]))))
		size++;

	struct label number = label_printf("%.*s", (int)size, text);
	char *comma = strchr(number.text, ',');
	if (comma)
		*comma = strchr(number.text, '.') ? '\0' : '.';
	return number;
}

/* "2x ", "8 x " or "4*" before a name. */
static unsigned skip_count(const char **text)
{
	const char *at = *text;
	unsigned count;

	if (!skip_number(&at, &count) || !count || count > 9999)
		return 1;
	at = skip_spaces(at);
	if (!skip_prefix(&at, "x") && !skip_prefix(&at, "*") && !skip_prefix(&at, "\xc3\x97"))
		return 1;
	*text = skip_spaces(at);
	return count;
}

/* " x2" after a name, or Slurm's ":4". */
static unsigned count_after(const char *text, size_t size)
{
	for (const char *at = text; at < text + size; at++) {
		const char *number = at;
		unsigned count;

		if ((skip_prefix(&number, " x ") || skip_prefix(&number, " x") ||
		     skip_prefix(&number, ":")) &&
		    skip_number(&number, &count) && count && count < 10000 && !is_alnum(*number))
			return count;
	}
	return 1;
}

/* Logs say "GPU 0: out of memory" too. A product's name has a brand or a model number. */
static bool looks_like_product(const char *name)
{
	if (gpu_at(name).has_brand)
		return true;
	return is_letter(name[0]) && strcspn(name, "0123456789") <= 3 && !strchr(name, ' ') &&
	       strpbrk(name, "0123456789");
}

static bool read_gpu(struct mentions *mentions, enum text_form form, const char *value,
		     bool must_be_one)
{
	unsigned count = skip_count(&value);
	struct label name =
		label_printf("%.*s", (int)MIN(strcspn(value, CELL_ENDS "\"(*`:"), 90), value);
	const char *text = trim(name.text), *dots = strstr(text, "..."),
		   *tag = strcasestr(value, "(SM");
	const struct gpu *gpu = gpu_find(text);
	struct arch arch = { 0 };

	if (dots)
		gpu = gpu_from_cut_name(label_printf("%.*s", (int)(dots - text), text).text);
	else if (!gpu)
		gpu = gpu_at(text).gpu;
	if (tag)
		arch_skip(&(const char *){ tag + 3 + (tag[3] == '_') }, &arch);
	if (!*text || !(gpu || arch.sm || must_be_one || looks_like_product(text)))
		return false;

	struct mention *mention = add(mentions, MENTION_GPU, form);
	mention->name = label_printf("%s", text);
	mention->gpu = gpu;
	mention->count = count * count_after(value, strcspn(value, CELL_ENDS "("));
	mention->sm = succeeded(capability_check(arch.sm)) ? arch.sm : 0;
	return true;
}

static bool read_capability(struct mentions *mentions, enum text_form form, const char *value)
{
	unsigned sm = 0, major;

	skip_prefix(&value, "sm_");

	struct label number = number_at(value);
	/* A spreadsheet saves 8.0 as 8. */
	if (!strchr(number.text, '.') && skip_number(&value, &major) && major < 20)
		number = label_printf("%u.0", major);
	if (!succeeded(capability_from_text(number.text, &sm)) || !sm)
		return false;
	add(mentions, MENTION_CAPABILITY, form)->sm = sm;
	return true;
}

static bool read_cuda(struct mentions *mentions, enum mention_kind kind, enum text_form form,
		      const char *value)
{
	struct label number = number_at(value);
	unsigned cuda = version_parse(number.text), api;

	if (!cuda && skip_number(&value, &api) && api >= 1000)
		cuda = version_from_api(api);
	if (cuda < release_table[0].cuda)
		return false;
	add(mentions, kind, form)->driver = driver_from_cuda(cuda);
	return true;
}

/* "535.183.01", "R570", "is 550", "cuda12.2" or "JetPack 6". */
static bool read_driver(struct mentions *mentions, enum text_form form, const char *value)
{
	static const char *const fillers[] = {
		"is ", "was ", "of ", "version", "v", "nvidia", "r"
	};
	struct driver driver;

	if (jetpack_skip(&(const char *){ value }, &driver)) {
		add(mentions, MENTION_CUDA, form)->driver = driver;
		return true;
	}
	if (skip_prefix(&value, "cuda"))
		return form != TEXT_WORDS &&
		       read_cuda(mentions, MENTION_CUDA, form, value + strspn(value, " -_"));
	for (size_t i = 0; i < COUNT_OF(fillers); i++)
		if (skip_prefix(&value, fillers[i]))
			value += strspn(value, ORNAMENT "-");
	if (!driver_from_number(number_at(value).text, &driver))
		return false;
	add(mentions, MENTION_DRIVER, form)->driver = driver;
	return true;
}

bool mentions_read_value(struct mentions *mentions, enum mention_kind kind, enum text_form form,
			 const char *value)
{
	/* These tools print nothing but a GPU's name after their label. */
	bool must_be_gpu = form == TEXT_CSV || form == TEXT_CUPY || form == TEXT_DEVICE_QUERY;

	value += strspn(value, ORNAMENT "-(");
	switch (kind) {
	case MENTION_START:
		add(mentions, kind, form);
		return true;
	case MENTION_GPU:
		return read_gpu(mentions, form, value, must_be_gpu);
	case MENTION_CAPABILITY:
		return read_capability(mentions, form, value);
	case MENTION_DRIVER:
		return read_driver(mentions, form, value);
	case MENTION_CUDA:
	case MENTION_SMI_CUDA:
		return read_cuda(mentions, kind, form, value);
	default:
		return false;
	}
}

/* "|   0  NVIDIA A100-SXM4-80GB   On  | 00000000:07:00.0 Off | ...". Gives the cell's end, or NULL.
 */
static const char *read_smi_row(struct mentions *mentions, const char *bar)
{
	const char *name = skip_spaces(bar + 1), *end = strchr(name, '|');
	unsigned index;

	if (!end || !skip_number(&name, &index) || !is_space(*name))
		return NULL;

	struct label cell = label_printf("%.*s", (int)MIN(end - name, 90), name);
	char *text = trim(cell.text), *mode = strrchr(text, ' ');
	/* Rows of processes and of MIG devices start with a number too, but no name follows it. */
	if (!mode || !strcasestr(" On Off N/A WDDM TCC MCDM ", label_printf("%s ", mode).text) ||
	    !is_letter(*text) || !strncasecmp(text, "N/A", 3))
		return NULL;
	*mode = '\0';
	read_gpu(mentions, TEXT_SMI, text, true);
	return end;
}

static bool starts_cell(const char *line, const char *at)
{
	while (at > line && strchr(" \"*-", at[-1]))
		at--;
	return at == line || strchr(CELL_ENDS ":", at[-1]);
}

static size_t cell_size(const char *at)
{
	return strcspn(at, CELL_ENDS "\"@");
}

/* A name with no label. Gives where it ends, or NULL. */
static const char *read_bare_gpu(struct mentions *mentions, const char *line, const char *at)
{
	const char *name = at;
	unsigned count = skip_count(&name);
	struct gpu_mention found = gpu_at(name);
	struct label cell = label_printf("%.*s", (int)MIN(cell_size(name), 90), name);
	bool fills_cell = starts_cell(line, at) && name[cell_size(name)] != ':' &&
			  (found.size || found.has_brand) && gpu_find(cell.text);

	if (fills_cell) {
		enum text_form form = name[cell_size(name)] == '@' ? TEXT_TARGET : TEXT_CSV;

		read_gpu(mentions, form,
			 label_printf("%.*s%s", (int)(name - at), at, cell.text).text, true);
		return name + cell_size(name);
	}
	/* "L2" and "P4" are also a cache and a power state, and "a100-03" is a host. */
	bool is_distinct = found.has_brand || count > 1 || found.size > 3 ||
			   !strncasecmp(name, "T4 ", 3) || !strncasecmp(name, "L4 ", 3) ||
			   !strncasecmp(name + found.size, " gpu", 4) || strcasestr(line, "driver");
	if (!found.size || !is_distinct || strchr("/_", name[found.size] ? name[found.size] : ' '))
		return NULL;

	struct mention *mention = add(mentions, MENTION_GPU, TEXT_WORDS);
	mention->name = label_printf("%.*s", (int)found.size, name);
	mention->gpu = found.gpu;
	mention->count = count * count_after(name + found.size, 1);
	mention->in_passing = true;
	return name + found.size;
}

static size_t count_dots(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '.';
	return count;
}

static bool has_kind(const struct mentions *mentions, enum mention_kind kind)
{
	vec_each(mention, &mentions->all)
		if (mention->kind == kind)
			return true;
	return false;
}

static bool starts_word(const char *line, const char *at)
{
	return is_alnum(*at) && (at == line || (!is_alnum(at[-1]) && !strchr("/._", at[-1]) &&
						(at[-1] != '-' || at - 1 == line)));
}

/* The stretch [from, to) of the line, which no label explains. */
static void read_unlabelled(struct mentions *mentions, const char *line, const char *from,
			    const char *to)
{
	for (const char *at = from; at < to;) {
		const char *end = NULL;

		if (*at == '|')
			end = read_smi_row(mentions, at);
		else if (*at == '@' && has_kind(mentions, MENTION_GPU))
			read_driver(mentions, TEXT_TARGET, at + 1);
		else if (starts_word(line, at))
			end = read_bare_gpu(mentions, line, at);
		at = end ? end : at + 1;
	}
}

/*
 * A row with no heading above it: a driver's number and a capability are known by their dots. Of
 * several numbers the longest is the driver's, since a power limit without its unit has one dot.
 */
static void read_bare_numbers(struct mentions *mentions, const char *line)
{
	bool has_gpu = has_kind(mentions, MENTION_GPU);
	struct label driver = { 0 }, capability = { 0 };
	struct driver parsed;

	for (const char *at = line; *at; at++) {
		if (!is_digit(*at) || !starts_word(line, at))
			continue;

		struct label number =
			label_printf("%.*s", (int)MIN(strspn(at, "0123456789."), 20), at);
		if (ends_with(number.text, "."))
			number.text[strlen(number.text) - 1] = '\0';

		size_t dots = count_dots(number.text), best = count_dots(driver.text);
		const char *after = at + strlen(number.text);
		bool fills_cell = starts_cell(line, at) && !cell_size(skip_spaces(after));

		if (dots == 1 && fills_cell && strlen(number.text) <= 4) {
			capability = capability.text[0] ? capability : number;
		} else if ((dots == 2 || (dots == 1 && fills_cell)) && dots >= best &&
			   driver_from_number(number.text, &parsed)) {
			mentions->driver_is_ambiguous =
				dots == best && !same_text(driver.text, number.text);
			driver = number;
		}
	}
	/* A full driver number beside a name that we do not know still makes a row. */
	if (!has_gpu && count_dots(driver.text) == 2 && strpbrk(line, CELL_ENDS) &&
	    is_letter(*line) && !capability.text[0])
		has_gpu = read_gpu(mentions, TEXT_CSV, line, true);
	if (!has_gpu && driver.text[0] && capability.text[0] && gpu_at(line).has_brand)
		read_gpu(mentions, TEXT_CSV, line, true);
	if (!has_gpu && !(driver.text[0] && capability.text[0])) {
		mentions->driver_is_ambiguous = false;
		return;
	}
	if (capability.text[0] && driver.text[0])
		read_capability(mentions, TEXT_CSV, capability.text);
	read_driver(mentions, TEXT_CSV, driver.text);
}

/* Gives where the label's value ends. */
static const char *read_labelled(struct mentions *mentions, const struct found_label *found,
				 const char *next_label, bool is_heading)
{
	const struct label_facts *facts = found->facts;
	const char *value = found->value;
	enum text_form form = facts->form;
	struct label text = label_printf("%.*s", (int)MIN(next_label - value, 95), value);

	if (facts->kind == MENTION_CUDA && form == TEXT_WORDS) {
		read_driver(mentions, form, found->start);
		return value;
	}
	if (facts->kind == MENTION_GPU && value[-1] == ':' && is_letter(*value) &&
	    value[strcspn(value, ": ")] == ':')
		form = TEXT_SLURM; /* gpu:a100:4 */
	/* The value is on a later line, after "Driver:" or a heading such as an issue form writes.
	 */
	if (!value[strspn(value, ORNAMENT)] && (strchr(found->start, ':') || is_heading))
		mentions->awaited = facts;
	if (!mentions_read_value(mentions, facts->kind, form, text.text) ||
	    facts->kind != MENTION_GPU)
		return value;
	value += strspn(value, ORNAMENT);
	return MIN(value + strcspn(value, CELL_ENDS), next_label);
}

void mentions_read_line(struct mentions *mentions, const char *line)
{
	const struct label_facts *awaited = TAKE(mentions->awaited);
	struct found_label next = find_label(line, line);
	const char *at = line;

	mentions->all.count = 0;
	mentions->driver_is_ambiguous = false;
	if (awaited && !next.facts &&
	    mentions_read_value(mentions, awaited->kind, TEXT_WORDS, line))
		at += strcspn(line, CELL_ENDS);
	for (;;) {
		struct found_label found = next;

		read_unlabelled(mentions, line, at, found.start);
		if (!found.facts)
			break;
		next = find_label(line, found.value);
		at = read_labelled(mentions, &found, next.start,
				   strchr("#*", *line) || found.start == line);
	}
	if (!has_kind(mentions, MENTION_DRIVER) && !has_kind(mentions, MENTION_START))
		read_bare_numbers(mentions, line);
}
