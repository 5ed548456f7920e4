/* The JSON of `fatscan check`. */
#include "report/archs.h"
#include "report/finding.h"
#include "report/format.h"
#include "report/json.h"
#include "store/baseline.h"
#include "store/machine.h"

static json_t *finding_json(const struct naming *naming, const struct check *check,
			    const struct finding *finding)
{
	SCOPED(wording_deinit) struct wording wording;
	json_t *object = json_object();

	wording_init(&wording, naming, check, finding);
	store_set_string(object, "rule", rule_facts(finding->rule).name);
	store_set_string(object, "severity", severity_names[finding->severity]);
	store_set_string(object, "path", *finding->path ? finding->path : NULL);
	store_set(object, "paths", store_strings(&finding->paths));
	store_set_string(object, "source", finding->source);
	store_set(object, "sources", store_strings(&finding->sources));
	store_set_string(object, "subject", finding->subject);
	store_set_number(object, "container_count", finding->container_count);
	store_set_string(object, "message", wording.message);
	store_set_string(object, "fix", wording.fix);
	store_set(object, "kernel_names", store_strings(&wording.kernels));
	store_set(object, "kernel_count",
		  wording.knows_kernels ? json_integer((json_int_t)wording.kernel_count) :
					  json_null());
	store_set_string(object, "waived_by", finding->waived_by);
	return object;
}

static json_t *arch_list_json(const struct arch_list *list)
{
	if (!list)
		return json_null();

	json_t *object = json_object(), *entries = json_array();
	vec_each(entry, &list->entries)
		store_append(entries, json_arch_entry(entry));
	store_set_string(object, "spelling", dialect_names[list->dialect]);
	store_set(object, "entries", entries);
	return object;
}

static void add_unused(json_t *document, const struct check *check)
{
	json_t *ignores = json_array(), *accepted = json_array(), *overrides = json_array();

	vec_each(ignore, &check->waivers->ignores)
		if (!ignore->used)
			store_append(ignores, store_string(ignore->text));
	vec_each(entry, &check->waivers->baseline)
		if (!entry->used)
			store_append(accepted, store_accepted(entry));
	for (size_t i = 0; i < check->options->overrides.count; i++) {
		const struct override *override = &check->options->overrides.at[i];

		if (check->override_was_used[i])
			continue;

		json_t *object = json_object();
		store_set_number(object, "line", override->line);
		store_set_string(object, "pattern", override_first_pattern(override));
		store_append(overrides, object);
	}
	store_set(document, "unused_ignores", ignores);
	store_set(document, "unused_baseline", accepted);
	store_set(document, "unused_overrides", overrides);
}

void json_check(struct page *page, const struct results *results)
{
	const struct check *check = results->check;
	json_t *document = store_document(), *findings = json_array();
	SCOPED(naming_deinit) struct naming naming;

	naming_init_for_check(&naming, check, false);
	vec_each(finding, &check->findings)
		store_append(findings, finding_json(&naming, check, finding));
	store_set_bool(document, "passed", results->has_passed);
	store_set_string(document, "settings", check->options->settings_path);
	store_set(document, "arch_list", arch_list_json(check->options->archs));
	store_set(document, "targets", store_targets(check->stacks->targets));
	store_set_number(document, "files_with_device_code", check->stacks->totals.files_with_code);
	store_set(document, "findings", findings);
	add_unused(document, check);
	store_print(document, page->out);
}
