#include "command/settings.h"

#include "audit/toolkit.h"
#include "base/path.h"

/* These say what one run does, and would make every run of a gate do it. */
static bool is_only_a_flag(enum option_id id)
{
	return id == OPTION_CONFIG || id == OPTION_INIT || id == OPTION_WRITE_BASELINE ||
	       id == OPTION_HELP || id == OPTION_VERSION;
}

static bool takes_several(enum option_id id)
{
	return id == OPTION_ON || id == OPTION_MACHINE || id == OPTION_ENV || id == OPTION_ARCH ||
	       id == OPTION_SELECT || id == OPTION_IGNORE || id == OPTION_BASELINE ||
	       id == OPTION_REQUIRE || id == OPTION_FILES_FROM || id == OPTION_CATALOG ||
	       id == OPTION_PID;
}

static bool is_overruled(const struct options *options, enum option_id id)
{
	bool is_format = id == OPTION_FORMAT || id == OPTION_JSON;

	if (is_format &&
	    ((option_given(options, OPTION_FORMAT) && !options->lines[OPTION_FORMAT]) ||
	     (option_given(options, OPTION_JSON) && !options->lines[OPTION_JSON])))
		return true;
	/* To fail on warnings and not to fail at all are two answers to one question. */
	if (id == OPTION_WARN_ONLY && option_given(options, OPTION_FAIL_ON) &&
	    !options->lines[OPTION_FAIL_ON])
		return true;
	return option_given(options, id);
}

static struct error *read_truth(const struct config_entry *entry, bool *ret)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };
	const char *value = entry->values.count == 1 ? entry->values.at[0] : "", *nearest = NULL;

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		*ret = i % 2;
		if (!strcasecmp(value, words[i]))
			return NULL;
		if (i < 2)
			nearest = nearer_word(value, nearest, words[i]);
	}
	return error_new(ERROR_USAGE,
			 "%s: it takes true or false, not \"%.40s\"; the nearest is %s", entry->key,
			 value, nearest);
}

/* A path in the settings means the same from whichever folder the gate is run. */
static const char *value_of(struct options *options, enum option_id id, const char *value)
{
	if (!same_text(option_table[id].argument, "FILE") || *value == '/' || !*value ||
	    same_text(value, "-"))
		return value;

	AUTO(free) char *folder = path_folder(options->settings_path);
	return arena_printf(&options->arena, "%s%s", folder, value);
}

static struct error *apply_entry(struct options *options, const struct config_entry *entry)
{
	int id = option_find(entry->key);
	bool is_on = true;

	if (id < 0 || !(option_table[id].commands >> COMMAND_CHECK & 1))
		return error_new(ERROR_USAGE, "unknown key \"%s\"; the nearest is %s", entry->key,
				 nearer_word(entry->key, option_nearest(entry->key, COMMAND_CHECK),
					     "overrides"));
	if (is_only_a_flag(id))
		return error_new(ERROR_USAGE, "%s can be given only on the command line, as --%s",
				 entry->key, entry->key);
	if (!option_table[id].argument)
		TRY(read_truth(entry, &is_on));
	if (!entry->values.count && id != OPTION_IGNORE)
		return error_new(ERROR_USAGE, "%s: it needs a value, and was given an empty list",
				 entry->key);
	if (entry->values.count > 1 && !takes_several(id))
		return error_new(ERROR_USAGE, "%s: it takes one value, and was given a list",
				 entry->key);
	if (is_overruled(options, id) || !is_on)
		return NULL;
	options->lines[id] = entry->line;
	vec_each(value, &entry->values)
		*vec_push(&options->values[id]) =
			option_table[id].argument ? value_of(options, id, *value) : "";
	return NULL;
}

struct error *settings_read(struct options *options, struct config *config)
{
	AUTO(free) char *found = option_given(options, OPTION_CONFIG) ? NULL : config_find();
	const char *path = found ? found : option_value(options, OPTION_CONFIG);

	if (!path)
		return NULL;
	TRY(config_read(path, config));
	options->settings_path = config->path;
	/* The advice of size must not break what the gate promises. */
	vec_each(entry, &config->entries)
		if (options->command == COMMAND_CHECK ||
		    option_find(entry->key) == OPTION_MIN_DRIVER)
			TRY(error_at(apply_entry(options, entry), "%s: line %u", path,
				     entry->line));
	return NULL;
}

static struct error *read_patterns(const struct config_entry *entry, name_list *ret)
{
	vec_each(value, &entry->values) {
		if (!**value)
			return error_new(ERROR_USAGE,
					 "it needs a pattern, and was given an empty one");
		*vec_push(ret) = *value;
	}
	return ret->count ? NULL : error_new(ERROR_USAGE, "it needs a pattern");
}

static struct error *read_list(struct job *job, const char *text, struct override *override)
{
	TRY(job_arch_list(job, text, &override->list));

	struct coverage coverage = arch_entries_coverage(&override->list.entries, 0);
	override->gpus = override->list.needs_toolkit ? gpus_all() : coverage_served(&coverage);
	return NULL;
}

static struct error *read_override_entry(struct job *job, const struct config_entry *entry,
					 struct override *override)
{
	static const char *const keys[] = { "path", "source", "kernel", "arch", "waive", "reason" };
	name_list *const patterns[] = { &override->paths, &override->sources, &override->kernels };
	const char *joined = options_join(&job->options, &entry->values), *nearest = NULL;
	int key = name_index(keys, COUNT_OF(keys), entry->key);

	if (key >= 0 && key < (int)COUNT_OF(patterns))
		return error_at(read_patterns(entry, patterns[key]), "%s", entry->key);
	if (same_text(entry->key, "arch"))
		return error_at(read_list(job, joined, override), "arch");
	if (same_text(entry->key, "waive")) {
		if (!override->waived_rules)
			override->waived_rules =
				arena_zeroed(&job->arena, 1, sizeof(struct rule_set));
		return error_at(rules_from_names(joined, override->waived_rules), "waive");
	}
	if (same_text(entry->key, "reason")) {
		override->reason = joined;
		return NULL;
	}
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		nearest = nearer_word(entry->key, nearest, keys[i]);
	return error_new(ERROR_USAGE, "unknown key \"%s\" in an override; the nearest is %s",
			 entry->key, nearest);
}

static struct error *check_override(const struct override *override)
{
	if (!override->paths.count && !override->sources.count && !override->kernels.count)
		return error_new(ERROR_USAGE,
				 "an override needs a path, source or kernel to match");
	if (!override->list.text && !override->waived_rules)
		return error_new(ERROR_USAGE, "an override needs an arch list, or rules to waive");
	return NULL;
}

struct error *settings_read_overrides(struct job *job, override_list *ret)
{
	const char *path = job->config.path;

	vec_each(entries, &job->config.overrides) {
		struct override *override = vec_push(ret);

		override->line = entries->count ? entries->at[0].line : 0;
		vec_each(entry, entries)
			TRY(error_at(read_override_entry(job, entry, override), "%s: line %u", path,
				     entry->line));
		TRY(error_at(check_override(override), "%s: line %u", path, override->line));
		if (override->reason)
			override->label = arena_printf(&job->arena, "override at line %u (%s)",
						       override->line, override->reason);
		else
			override->label =
				arena_printf(&job->arena, "override at line %u", override->line);
	}
	return NULL;
}
