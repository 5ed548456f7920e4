#include "target/mention.h"

#include "target/mention_bare.h"
#include "target/mention_value.h"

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
	{ "too old (found version", MENTION_CUDA, TEXT_COLLECT_ENV },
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
		else if (*label == ':' && starts_with(at, WIDE_COLON))
			at += strlen(WIDE_COLON);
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

/* Gives where the label's value ends. */
static const char *read_labelled(struct mentions *mentions, const struct found_label *found,
				 const char *next_label, bool is_heading)
{
	const struct label_facts *facts = found->facts;
	const char *value = found->value;
	enum text_form form = facts->form;
	struct label text = label_printf("%.*s", (int)MIN(next_label - value, 95), value);

	if (facts->kind == MENTION_CUDA && form == TEXT_WORDS) {
		mentions_read_driver(mentions, form, found->start);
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
	mentions->driver_is_ambiguous = mentions->driver_is_unknown = false;
	if (awaited && !next.facts &&
	    mentions_read_value(mentions, awaited->kind, TEXT_WORDS, line))
		at += strcspn(line, CELL_ENDS);
	for (;;) {
		struct found_label found = next;

		mentions_read_unlabelled(mentions, line, at, found.start);
		if (!found.facts)
			break;
		next = find_label(line, found.value);
		at = read_labelled(mentions, &found, next.start,
				   strchr("#*", *line) || found.start == line);
	}
	if (!mentions_have(mentions, MENTION_DRIVER) && !mentions_have(mentions, MENTION_START))
		mentions_read_bare_numbers(mentions, line);
}
