/* The settings that `check --init` proposes, laid out to be read in a pull request. */
#include "store/config.h"
#include "store/json.h"

#define LINE_WIDTH 100
#define LIST_INDENT "      "

/* A JSON string is a YAML string too. The caller frees it. */
static char *quoted(const char *text)
{
	SCOPED(text_deinit) struct text buffer = { 0 };

	store_dump(store_string(text), JSON_ENSURE_ASCII, &buffer);
	return memory_string(buffer.data);
}

/* A bare number only permits its PTX, so PTX is spelled out. */
static void write_archs(const arch_entries *archs, FILE *out)
{
	SCOPED(text_deinit) struct text spelled = { 0 };

	vec_each(entry, archs) {
		if (entry->sass)
			text_join(&spelled, ";", "%s-real", arch_label("", entry->arch).text);
		if (entry->ptx)
			text_join(&spelled, ";", "%s-virtual", arch_label("", entry->arch).text);
	}
	fprintf(out, "arch: %s\n", text_string(&spelled));
}

static void write_list(const char *key, const name_list *values, FILE *out)
{
	size_t column = strlen("    : [") + strlen(key);

	fprintf(out, values->count > 1 ? "%s: [" : "%s: ", key);
	vec_each(value, values) {
		AUTO(free) char *word = quoted(*value);
		bool is_first = value == values->at,
		     breaks = !is_first && column + strlen(word) + 3 > LINE_WIDTH;

		if (!is_first)
			fputs(breaks ? ",\n" LIST_INDENT : ", ", out);
		column = (breaks ? strlen(LIST_INDENT) : column + 2) + strlen(word);
		fputs(word, out);
	}
	fputs(values->count > 1 ? "]\n" : "\n", out);
}

static void write_override(const struct proposed_override *override, FILE *out)
{
	fputs("  - ", out);
	if (override->path || !override->sources.count) {
		AUTO(free) char *path = quoted(override->path ? override->path : "*");

		fprintf(out, "path: %s\n    ", path);
	}
	if (override->sources.count) {
		write_list("source", &override->sources, out);
		fputs("    ", out);
	}
	if (override->archs.count)
		write_archs(&override->archs, out);
	else
		fputs("waive: [arch-missing, ptx-missing]\n    reason: these containers have no architecture in common\n",
		      out);
}

void config_write(const struct proposal *proposal, FILE *out)
{
	fputs("# Settings of \"fatscan check\"; fatscan.yaml(5) describes them.\n"
	      "# Lists are in CMake's syntax: 80-real is SASS, and 80-virtual is PTX.\n",
	      out);
	if (proposal->archs.count)
		write_archs(&proposal->archs, out);
	if (proposal->min_driver)
		fprintf(out, "min-driver: %u\n", release_at_most(proposal->min_driver)->branch);
	if (proposal->targets.count)
		write_list("on", &proposal->targets, out);
	if (proposal->required_files.count)
		write_list("require", &proposal->required_files, out);
	if (proposal->overrides.count)
		fputs("overrides: # where several match, the last one's list holds\n", out);
	vec_each(override, &proposal->overrides)
		write_override(override, out);
}
