#include "package/pins.h"

#include "model/package_version.h"

bool is_package_name(const char *word)
{
	return (is_alnum(*word) || *word == '_') && !word[strspn(word, NAME_LETTERS)] &&
	       strlen(word) < sizeof(struct label);
}

bool is_package_version(const char *word)
{
	return is_digit(*word) && !word[strspn(word, VERSION_LETTERS)] &&
	       strlen(word) < sizeof(struct label);
}

void pins_set_python(struct pins *pins, const char *version)
{
	unsigned minor;

	if (skip_prefix(&version, "3.") && skip_number(&version, &minor) &&
	    !pins->platform.python.text[0])
		pins->platform.python = label_printf("3.%u", minor);
}

struct pin *pins_find(const struct pins *pins, const char *name)
{
	size_t number;

	return index_find_text(&pins->names, name_normalised(name).text, &number) ?
		       &pins->all.at[number] :
		       NULL;
}

static struct pin pin_copy(struct pin pin, struct arena *arena)
{
	const char **const texts[] = { &pin.name,	 &pin.version, &pin.specifiers, &pin.extras,
				       &pin.conda_build, &pin.index,   &pin.url };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = arena_string(arena, *texts[i]);
	pin.hashes.at = arena_copy(arena, pin.hashes.at, pin.hashes.count * sizeof(char *));
	vec_each(hash, &pin.hashes)
		*hash = arena_string(arena, *hash);
	return pin;
}

/* conda lists the packages that pip has put there, and pip those of conda: then conda's word
 * stands. */
struct error *pins_add(struct pins_reader *reader, struct pin pin)
{
	struct pins *pins = reader->pins;
	struct pin *known =
		index_text_item(&pins->names, &pins->all, name_normalised(pin.name).text);

	if (pins->all.count > MAX_PINS)
		return error_new(ERROR_LIMIT, "it has more than the limit of 10,000 pins");
	if (known->version && pin.version && package_version_compare(known->version, pin.version) &&
	    !pins->is_report && !pin.conda_build && !known->conda_build)
		return error_new(
			ERROR_UNSUPPORTED,
			"line %u: it pins %s to both %s and %s; if that is for different Pythons, name one with --python",
			reader->line, pin.name, known->version, pin.version);
	if (pin.conda_build && same_text(pin.name, "python") && pin.version)
		pins_set_python(pins, pin.version);
	if (!known->name || pin.conda_build || (pin.is_direct && !known->conda_build))
		*known = pin_copy(pin, &pins->arena);
	else if (pin.extras)
		known->extras = arena_printf(&pins->arena, "%s,%s", pin.extras,
					     known->extras ? known->extras : "");
	return NULL;
}

void pins_deinit(struct pins *pins)
{
	vec_deinit(&pins->all);
	vec_deinit(&pins->other_indexes);
	vec_deinit(&pins->index_options);
	index_deinit(&pins->names);
	arena_deinit(&pins->arena);
}
