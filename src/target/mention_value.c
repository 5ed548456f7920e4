#include "target/mention_value.h"

#include "target/gpu_name.h"
#include "target/parse.h"

bool mentions_have(const struct mentions *mentions, enum mention_kind kind)
{
	vec_each(mention, &mentions->all)
		if (mention->kind == kind)
			return true;
	return false;
}

struct mention *mentions_add(struct mentions *mentions, enum mention_kind kind, enum text_form form)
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

unsigned mention_skip_count(const char **text)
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

unsigned mention_count_after(const char *text, size_t size)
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

bool mention_looks_like_product(const char *name)
{
	if (gpu_at(name).has_brand)
		return true;
	return is_letter(name[0]) && strcspn(name, "0123456789") <= 3 && !strchr(name, ' ') &&
	       strpbrk(name, "0123456789");
}

bool mentions_read_gpu(struct mentions *mentions, enum text_form form, const char *value,
		       bool must_be_one)
{
	unsigned count = mention_skip_count(&value);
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
	if (!*text || !(gpu || arch.sm || must_be_one || mention_looks_like_product(text)))
		return false;

	struct mention *mention = mentions_add(mentions, MENTION_GPU, form);
	mention->name = label_printf("%s", text);
	mention->gpu = gpu;
	mention->count = count * mention_count_after(value, strcspn(value, CELL_ENDS "("));
	mention->sm = succeeded(capability_check(arch.sm)) ? arch.sm : 0;
	return true;
}

bool mentions_read_capability(struct mentions *mentions, enum text_form form, const char *value)
{
	unsigned sm = 0, major;

	skip_prefix(&value, "sm_");

	struct label number = number_at(value);
	/* A spreadsheet saves 8.0 as 8. */
	if (!strchr(number.text, '.') && skip_number(&value, &major) && major < 20)
		number = label_printf("%u.0", major);
	if (!succeeded(capability_from_text(number.text, &sm)) || !sm)
		return false;
	mentions_add(mentions, MENTION_CAPABILITY, form)->sm = sm;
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
	mentions_add(mentions, kind, form)->driver = driver_from_cuda(cuda);
	return true;
}

bool mentions_read_driver(struct mentions *mentions, enum text_form form, const char *value)
{
	static const char *const fillers[] = {
		"is ", "was ", "of ", "version", "v", "nvidia", "r"
	};
	struct driver driver;

	if (jetpack_skip(&(const char *){ value }, &driver)) {
		mentions_add(mentions, MENTION_CUDA, form)->driver = driver;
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
	mentions_add(mentions, MENTION_DRIVER, form)->driver = driver;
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
		mentions_add(mentions, kind, form);
		return true;
	case MENTION_GPU:
		return mentions_read_gpu(mentions, form, value, must_be_gpu);
	case MENTION_CAPABILITY:
		return mentions_read_capability(mentions, form, value);
	case MENTION_DRIVER:
		return mentions_read_driver(mentions, form, value);
	case MENTION_CUDA:
		/* SGLang gives the driver's own number under this label. */
		if (strspn(value, "0123456789") == strlen("535") && value[strlen("535")] == '.')
			return mentions_read_driver(mentions, form, value);
		/* fall through */
	case MENTION_SMI_CUDA:
		return read_cuda(mentions, kind, form, value);
	default:
		return false;
	}
}
