#include "target/mention_bare.h"

#include "target/gpu_name.h"
#include "target/mention_value.h"
#include "target/parse.h"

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
	mentions_read_gpu(mentions, TEXT_SMI, text, true);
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

static size_t count_dots(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '.';
	return count;
}

/* The digits and dots at @text, without a sentence's full stop. */
static struct label bare_number(const char *text)
{
	struct label number = label_printf("%.*s", (int)MIN(strspn(text, "0123456789."), 20), text);

	if (ends_with(number.text, "."))
		number.text[strlen(number.text) - 1] = '\0';
	return number;
}

bool mention_looks_like_driver(const char *number)
{
	struct driver driver;
	unsigned branch = 0;

	if (!driver_from_number(number, &driver))
		return false;
	skip_number(&(const char *){ number }, &branch);
	return count_dots(number) == 2 ||
	       (branch == release_find(driver.cuda)->branch && !ends_with(number, ".00"));
}

/*
 * The driver's number in "A100 535", "L4s on 550" or "RTX 5090 - 595", given where the name ends;
 * or NULL. It must end its clause, since "on my A100 with 550 samples" names no driver.
 */
static const char *driver_behind(const char *name_end)
{
	static const char *const joints[] = { "@", "- ", ":", "(", "on ", "with " };
	const char *at = name_end + strspn(name_end, " ");
	bool is_certain = *at == '@';

	for (size_t i = 0; i < COUNT_OF(joints) && !skip_prefix(&at, joints[i]); i++)
		continue;
	at += strspn(at, " ");
	skip_prefix(&at, "r");

	struct label number = bare_number(at);
	const char *after = at + strlen(number.text);
	after += strspn(after, " \r");
	if (!strchr(CELL_ENDS ".)", *after) && !skip_prefix(&after, "and "))
		return NULL;
	if (is_certain ? driver_from_number(number.text, &(struct driver){ 0 }) :
			 mention_looks_like_driver(number.text))
		return at > name_end ? at : NULL;
	return NULL;
}

/*
 * "4090 535", "8.6@535" or "h10@580": a cell's first word, which only the driver beside it shows to
 * be meant for a GPU. One that is unknown is kept, so that its row is complained of. Gives where
 * the word ends, or NULL.
 */
static const char *read_word_beside_driver(struct mentions *mentions, const char *line,
					   const char *at)
{
	size_t size = strcspn(at, CELL_ENDS " @:(");
	struct label word = label_printf("%.*s", (int)MIN(size, 90), at);
	const char *driver = driver_behind(at + size);
	bool is_whole_line = driver && at == line + strspn(line, " *-") &&
			     !driver[strspn(driver, "0123456789.) \r")];

	if (!starts_cell(line, at) || mentions_have(mentions, MENTION_GPU))
		return NULL;
	if (at[size] == '@' && driver && mentions_read_capability(mentions, TEXT_TARGET, word.text))
		return at + size;
	if (!driver && !word.text[strspn(word.text, "0123456789.")] &&
	    (strchr(word.text, '.') || mention_looks_like_driver(word.text)))
		return NULL;
	if (gpu_find(word.text) ?
		    !driver && (cell_size(at) != size || !strcasestr(line, "driver")) :
		    !is_whole_line || !mention_looks_like_product(word.text))
		return NULL;
	mentions_read_gpu(mentions, TEXT_WORDS, word.text, true);
	if (!driver)
		return at + size;
	mentions_read_driver(mentions, TEXT_WORDS, driver);
	return driver + strlen(bare_number(driver).text);
}

/* A number alone could be anything, but "1080ti" and "2080 Super" are GPUs. */
static struct gpu_mention gpu_without_brand_at(const char *name)
{
	const char *end = name + strspn(name, "0123456789");

	end += end > name && *end == ' ';
	if (end == name || !(skip_prefix(&end, "ti") || skip_prefix(&end, "super")) ||
	    is_alnum(*end))
		return (struct gpu_mention){ 0 };

	const struct gpu *gpu = gpu_find(label_printf("%.*s", (int)MIN(end - name, 20), name).text);

	return (struct gpu_mention){ .gpu = gpu, .size = gpu ? (size_t)(end - name) : 0 };
}

/* A name with no label. Gives where it ends, or NULL. */
static const char *read_bare_gpu(struct mentions *mentions, const char *line, const char *at)
{
	const char *name = at;
	unsigned count = mention_skip_count(&name);
	struct gpu_mention found = gpu_at(name);
	struct label cell = label_printf("%.*s", (int)MIN(cell_size(name), 90), name);
	bool fills_cell = starts_cell(line, at) && name[cell_size(name)] != ':' &&
			  (found.size || found.has_brand) && gpu_find(cell.text);
	const char *driver =
		found.size && name[found.size] != '@' ? driver_behind(name + found.size) : NULL;

	if (driver) {
		mentions_read_gpu(mentions, TEXT_WORDS,
				  label_printf("%.*s", (int)(name + found.size - at), at).text,
				  true);
		mentions_read_driver(mentions, TEXT_WORDS, driver);
		return driver + strlen(bare_number(driver).text);
	}
	if (fills_cell) {
		enum text_form form = name[cell_size(name)] == '@' ? TEXT_TARGET : TEXT_CSV;

		mentions_read_gpu(mentions, form,
				  label_printf("%.*s%s", (int)(name - at), at, cell.text).text,
				  true);
		return name + cell_size(name);
	}
	if (!found.size)
		found = gpu_without_brand_at(name);
	if (!found.size)
		return read_word_beside_driver(mentions, line, at);
	/* "L2" and "P4" are also a cache and a power state, and "a100-03" is a host. */
	bool is_distinct = found.has_brand || count > 1 || found.size > 3 ||
			   !strncasecmp(name, "T4 ", 3) || !strncasecmp(name, "L4 ", 3) ||
			   !strncasecmp(name + found.size, " gpu", 4) || strcasestr(line, "driver");
	if (!is_distinct || strchr("/_", name[found.size] ? name[found.size] : ' '))
		return NULL;

	struct mention *mention = mentions_add(mentions, MENTION_GPU, TEXT_WORDS);
	mention->name = label_printf("%.*s", (int)found.size, name);
	mention->gpu = found.gpu;
	mention->count = count * mention_count_after(name + found.size, 1);
	mention->in_passing = true;
	return name + found.size;
}

/* After a GPU that fills its cell, it means what it does for --on. */
static void read_driver_of_target(struct mentions *mentions, const char *at)
{
	struct label word = label_printf("%.*s", (int)MIN(strcspn(at, CELL_ENDS "#\""), 60), at);
	bool is_target = mentions->all.at[mentions->all.count - 1].form == TEXT_TARGET;
	struct driver driver;

	if (is_target && succeeded(driver_parse(trim(word.text), &driver)))
		mentions_add(mentions, driver.number[0] ? MENTION_DRIVER : MENTION_CUDA,
			     TEXT_TARGET)
			->driver = driver;
	else if (!mentions_read_driver(mentions, TEXT_TARGET, at) ||
		 is_alnum(at[strspn(at, "0123456789.")]))
		mentions->driver_is_unknown |= is_target && !jetpack_skip(&at, &driver);
}

static bool starts_word(const char *line, const char *at)
{
	return is_alnum(*at) && (at == line || (!is_alnum(at[-1]) && !strchr("/._", at[-1]) &&
						(at[-1] != '-' || at - 1 == line)));
}

void mentions_read_unlabelled(struct mentions *mentions, const char *line, const char *from,
			      const char *to)
{
	for (const char *at = from; at < to;) {
		const char *end = NULL;

		if (*at == '|')
			end = read_smi_row(mentions, at);
		else if (*at == '@' && (mentions_have(mentions, MENTION_GPU) ||
					mentions_have(mentions, MENTION_CAPABILITY)))
			read_driver_of_target(mentions, at + 1);
		else if (starts_word(line, at))
			end = read_bare_gpu(mentions, line, at);
		at = end ? end : at + 1;
	}
}

/*
 * A row with no heading above it: a driver's number and a capability are known by their dots. Of
 * several numbers the longest is the driver's, since a power limit without its unit has one dot.
 */
void mentions_read_bare_numbers(struct mentions *mentions, const char *line)
{
	bool has_gpu = mentions_have(mentions, MENTION_GPU);
	struct label driver = { 0 }, capability = { 0 };
	struct driver parsed;

	for (const char *at = line; *at; at++) {
		if (!is_digit(*at) || !starts_word(line, at))
			continue;

		struct label number = bare_number(at);
		size_t dots = count_dots(number.text), best = count_dots(driver.text);
		const char *after = at + strlen(number.text);
		bool fills_cell = starts_cell(line, at) && !cell_size(skip_spaces(after));

		if (dots == 1 && fills_cell && strlen(number.text) <= 4) {
			capability = capability.text[0] ? capability : number;
		} else if ((dots == 2 || fills_cell) && dots >= best &&
			   (dots ? driver_from_number(number.text, &parsed) :
				   mention_looks_like_driver(number.text))) {
			mentions->driver_is_ambiguous = driver.text[0] && dots == best &&
							!same_text(driver.text, number.text);
			driver = number;
		}
	}
	/* A driver's number beside a name that we do not know still makes a row. */
	struct label first_cell = label_printf("%.*s", (int)MIN(cell_size(line), 90), line);
	bool may_be_name =
		count_dots(driver.text) == 2 ?
			is_letter(*line) :
			mention_looks_like_product(first_cell.text) || gpu_find(first_cell.text);
	if (!has_gpu && driver.text[0] && strpbrk(line, CELL_ENDS) && may_be_name &&
	    !capability.text[0])
		has_gpu = mentions_read_gpu(mentions, TEXT_CSV, line, true);
	if (!has_gpu && driver.text[0] && capability.text[0] && gpu_at(line).has_brand)
		mentions_read_gpu(mentions, TEXT_CSV, line, true);
	if (!has_gpu && !(driver.text[0] && capability.text[0])) {
		mentions->driver_is_ambiguous = false;
		return;
	}
	if (capability.text[0] && driver.text[0])
		mentions_read_capability(mentions, TEXT_CSV, capability.text);
	mentions_read_driver(mentions, TEXT_CSV, driver.text);
}
