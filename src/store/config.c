#include "store/config.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <yaml.h>

#include "input/lines.h"

/* Settings, the list of overrides, one of them, and a list of patterns. */
#define MAX_DEPTH 4
#define MAX_ANCHORS 1000

static bool exists_in(const char *folder, const char *name)
{
	AUTO(free) char *path = memory_printf("%s%s", folder, name);

	/* A link that leads nowhere is there too, and reading it then says what is wrong. */
	return !faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW);
}

static bool is_top_folder(const char *folder)
{
	AUTO(free) char *own = memory_printf("%s.", folder);
	AUTO(free) char *parent = memory_printf("%s..", folder);
	struct stat here, above;

	return stat(own, &here) || stat(parent, &above) ||
	       (here.st_dev == above.st_dev && here.st_ino == above.st_ino);
}

char *config_find(void)
{
	SCOPED(text_deinit) struct text folder = { 0 };
	AUTO(free) char *nearest = NULL;

	for (;; text_printf(&folder, "../")) {
		const char *at = text_string(&folder);

		if (!nearest && exists_in(at, CONFIG_NAME))
			nearest = memory_printf("%s" CONFIG_NAME, at);
		if ((nearest && !*at) || exists_in(at, ".git") || exists_in(at, ".hg"))
			return TAKE(nearest);
		/* Outside a repository, a file further up may be anybody's. */
		if (is_top_folder(at))
			return NULL;
	}
}

const char *config_find_misnamed(void)
{
	static const char *const names[] = { ".fatscan.yml", "fatscan.yaml", "fatscan.yml" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (exists_in("", names[i]))
			return names[i];
	return NULL;
}

static struct error *error_on_line(size_t line, const char *message, const char *key)
{
	return error_new(ERROR_USAGE, "line %zu: %.60s%s%s", line, key ? key : "", key ? " " : "",
			 message);
}

static struct error *error_from_parser(const yaml_parser_t *parser, const struct text *text)
{
	const char *context = parser->context ? parser->context : "";

	if (parser->error == YAML_MEMORY_ERROR)
		memory_exhausted();
	if (strstr(context, "alias") || strstr(parser->problem, "alias"))
		return error_on_line(
			parser->problem_mark.line + 1,
			"a pattern that starts with * needs quotes, as in \"*hopper*\"", NULL);
	if (parser->problem_mark.index < text->size &&
	    text->data[parser->problem_mark.index] == '\t')
		return error_on_line(parser->problem_mark.line + 1,
				     "YAML takes spaces here, and this is a tab", NULL);
	if (parser->error == YAML_READER_ERROR)
		return error_new(ERROR_USAGE, "byte %zu: it is not text: %s",
				 parser->problem_offset, parser->problem);
	return error_new(ERROR_USAGE, "line %zu: it is not YAML: %s%s%s",
			 parser->problem_mark.line + 1, parser->problem, *context ? " " : "",
			 context);
}

static void start_parser(yaml_parser_t *parser, const struct text *text)
{
	if (!yaml_parser_initialize(parser))
		memory_exhausted();
	yaml_parser_set_input_string(parser, (const unsigned char *)text_string(text), text->size);
}

static bool has_anchor(const yaml_event_t *event)
{
	return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
	       (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
	       (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* libyaml takes quadratic time over deep nesting and many anchors, so those are refused before the
 * document is built.
 */
static struct error *check_outline(const struct text *text)
{
	SCOPED(yaml_parser_delete) yaml_parser_t parser;
	int depth = 0, documents = 0, anchors = 0;

	start_parser(&parser, text);
	for (;;) {
		yaml_event_t event;

		if (!yaml_parser_parse(&parser, &event))
			return error_from_parser(&parser, text);

		yaml_event_type_t type = event.type;
		size_t line = event.start_mark.line + 1;
		anchors += has_anchor(&event);
		yaml_event_delete(&event);
		if (anchors > MAX_ANCHORS)
			return error_on_line(
				line, "there are more anchors (&) than the limit of 1,000", NULL);
		depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
		depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
		documents += type == YAML_DOCUMENT_START_EVENT;
		if (depth > MAX_DEPTH)
			return error_on_line(
				line, "lists are nested more deeply than any setting is", NULL);
		if (documents > 1)
			return error_on_line(
				line, "a second document starts here, and settings are only one",
				NULL);
		if (type == YAML_STREAM_END_EVENT)
			return NULL;
	}
}

struct reading {
	yaml_document_t document;
	struct config *config;
	size_t values_left; /* aliases can name one long list many times */
};

static struct error *read_value(struct reading *reading, const yaml_node_t *node,
				struct config_entry *entry)
{
	if (node->type != YAML_SCALAR_NODE)
		return error_on_line(node->start_mark.line + 1,
				     "takes a value, or a list of values", entry->key);
	if (reading->values_left <= node->data.scalar.length)
		return error_on_line(entry->line, "brings the values to more than 16 MiB",
				     entry->key);
	reading->values_left -= node->data.scalar.length + 1;
	*vec_push(&entry->values) = trim(arena_text(
		&reading->config->arena, node->data.scalar.value, node->data.scalar.length));
	return NULL;
}

static struct error *read_values(struct reading *reading, const yaml_node_t *node,
				 struct config_entry *entry)
{
	if (node->type != YAML_SEQUENCE_NODE)
		return read_value(reading, node, entry);
	for (const yaml_node_item_t *item = node->data.sequence.items.start;
	     item < node->data.sequence.items.top; item++)
		TRY(read_value(reading, yaml_document_get_node(&reading->document, *item), entry));
	return NULL;
}

/* Reads "key: value" lines. With @ret_overrides, the value of that key is left there instead. */
static struct error *read_mapping(struct reading *reading, const yaml_node_t *node,
				  config_entries *ret, const yaml_node_t **ret_overrides)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	if (node->type != YAML_MAPPING_NODE)
		return error_on_line(node->start_mark.line + 1,
				     "expected lines of the form \"key: value\"", NULL);
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		const yaml_node_t *key = yaml_document_get_node(&reading->document, pair->key),
				  *value = yaml_document_get_node(&reading->document, pair->value);
		size_t line = key->start_mark.line + 1;

		if (key->type != YAML_SCALAR_NODE)
			return error_on_line(line, "expected a key", NULL);

		char *name = arena_text(&reading->config->arena, key->data.scalar.value,
					MIN(key->data.scalar.length, 80));
		for (char *at = name; *at; at++)
			*at = (char)(*at == '_' ? '-' : to_lower(*at));
		if (!index_add_text(&seen, name, NULL))
			return error_on_line(line, "is given twice; write its values as one list",
					     name);
		if (ret_overrides && same_text(name, "overrides")) {
			*ret_overrides = value;
			continue;
		}

		struct config_entry *entry = vec_push(ret);
		*entry = (struct config_entry){ name, (unsigned)line };
		TRY(read_values(reading, value, entry));
	}
	return NULL;
}

static bool is_empty(const yaml_node_t *node)
{
	return !node || (node->type == YAML_SCALAR_NODE && !node->data.scalar.length);
}

static struct error *read_document(struct reading *reading)
{
	const yaml_node_t *root = yaml_document_get_root_node(&reading->document),
			  *overrides = NULL;

	if (!is_empty(root))
		TRY(read_mapping(reading, root, &reading->config->entries, &overrides));
	if (!overrides || is_empty(overrides))
		return NULL;
	if (overrides->type != YAML_SEQUENCE_NODE)
		return error_on_line(overrides->start_mark.line + 1,
				     "takes a list, each item of which starts with \"- \"",
				     "overrides");
	for (const yaml_node_item_t *item = overrides->data.sequence.items.start;
	     item < overrides->data.sequence.items.top; item++)
		TRY(read_mapping(reading, yaml_document_get_node(&reading->document, *item),
				 vec_push(&reading->config->overrides), NULL));
	return NULL;
}

struct error *config_read(const char *path, struct config *ret)
{
	SCOPED(text_deinit) struct text text = { 0 };
	SCOPED(yaml_parser_delete) yaml_parser_t parser = { 0 };
	struct reading reading = { .config = ret, .values_left = MAX_CONFIG_SIZE };

	ret->path = arena_string(&ret->arena, path);
	TRY(error_at(text_read_file(path, MAX_CONFIG_SIZE, &text), "%s", path));
	TRY(error_at(check_outline(&text), "%s", path));
	start_parser(&parser, &text);
	if (!yaml_parser_load(&parser, &reading.document))
		return error_at(error_from_parser(&parser, &text), "%s", path);

	struct error *error = read_document(&reading);
	yaml_document_delete(&reading.document);
	return error_at(error, "%s", path);
}

static void entries_deinit(config_entries *entries)
{
	vec_each(entry, entries)
		vec_deinit(&entry->values);
	vec_deinit(entries);
}

void config_deinit(struct config *config)
{
	entries_deinit(&config->entries);
	vec_each(override, &config->overrides)
		entries_deinit(override);
	vec_deinit(&config->overrides);
	arena_deinit(&config->arena);
}
