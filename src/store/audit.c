#include "store/audit.h"

#include "audit/toolkit.h"
#include "store/machine.h"
#include "store/report.h"

static json_t *store_arch_entry(const struct arch_entry *entry)
{
	return json_pack("{s:s, s:o, s:b, s:b, s:b}", "arch", arch_label("", entry->arch).text,
			 "cc", store_cc(entry->arch.sm), "sass", entry->sass, "ptx", entry->ptx,
			 "lto", entry->lto);
}

json_t *store_archs(const arch_entries *entries, enum dialect dialect, unsigned toolkit,
		    const char *rewritten)
{
	json_t *document = store_document(), *array = json_array();
	struct coverage coverage = arch_entries_coverage(entries, toolkit);

	vec_each(entry, entries) {
		json_t *object = store_arch_entry(entry);
		unsigned first = arch_first_toolkit(entry->arch);
		bool buildable = arch_entry_buildable(entry, toolkit);
		struct substitute other = toolkit && !buildable ?
						  toolkit_substitute(entry, toolkit) :
						  (struct substitute){ 0 };

		store_set(object, "first_toolkit", store_version(first));
		store_set(object, "last_toolkit",
			  store_version(first ? arch_find(entry->arch.sm)->last_toolkit : 0));
		store_set(object, "buildable", toolkit ? json_boolean(buildable) : json_null());
		store_set_string(
			object, "substitute",
			other.arch.sm ?
				arch_label(other.by_jit ? "compute_" : "sm_", other.arch).text :
				NULL);
		json_array_append_new(array, object);
	}
	store_set_string(document, "spelling", dialect ? dialect_names[dialect] : NULL);
	store_set(document, "toolkit", store_version(toolkit));
	store_set(document, "entries", array);
	store_set(document, "serves", store_coverage(&coverage));
	store_set_string(document, "list", rewritten);
	return document;
}

static json_t *finding_json(const struct finding *finding)
{
	json_t *object = json_object(), *kernels = json_array();

	for (size_t i = 0; i < finding->kernels.count; i++)
		json_array_append_new(kernels, store_string(finding->kernels.symbols[i]));
	store_set_string(object, "rule", rule_names[finding->rule]);
	store_set_string(object, "severity", severity_names[finding->severity]);
	store_set_string(object, "path", *finding->path ? finding->path : NULL);
	store_set_string(object, "source", finding->source);
	store_set_string(object, "subject", finding->subject);
	store_set_number(object, "container_count", finding->container_count);
	store_set_string(object, "message", finding->message);
	store_set_string(object, "fix", finding->fix);
	store_set(object, "kernel_names", kernels);
	store_set_number(object, "kernel_count", finding->kernel_count);
	store_set_string(object, "waived_by", finding->waived_by);
	return object;
}

static json_t *accepted_json(const struct accepted *accepted)
{
	json_t *object = json_object();

	store_set_string(object, "rule", accepted->rule);
	store_path(object, "file", accepted->file);
	store_set_string(object, "source", accepted->source);
	store_set_string(object, "subject", accepted->subject);
	store_set_number(object, "container_count", accepted->container_count);
	return object;
}

static json_t *arch_list_json(const struct arch_list *list)
{
	json_t *entries = json_array();

	vec_each(entry, &list->entries)
		json_array_append_new(entries, store_arch_entry(entry));
	return json_pack("{s:s, s:o}", "spelling", dialect_names[list->dialect], "entries",
			 entries);
}

json_t *store_check(const struct check *check, const target_list *targets, bool passed)
{
	json_t *document = store_document(), *findings = json_array(), *ignores = json_array(),
	       *accepted = json_array();

	vec_each(finding, &check->findings)
		json_array_append_new(findings, finding_json(finding));
	vec_each(ignore, &check->options.waivers->ignores)
		if (!ignore->used)
			json_array_append_new(ignores, store_string(ignore->text));
	vec_each(entry, &check->options.waivers->baseline)
		if (!entry->used)
			json_array_append_new(accepted, accepted_json(entry));
	store_set_bool(document, "passed", passed);
	store_set(document, "arch_list",
		  check->options.archs ? arch_list_json(check->options.archs) : json_null());
	store_set(document, "targets", store_targets(targets));
	store_set_number(document, "files_with_device_code", check->tally.files_with_code);
	store_set(document, "findings", findings);
	store_set(document, "unused_ignores", ignores);
	store_set(document, "unused_baseline", accepted);
	return document;
}

json_t *store_baseline(const struct check *check)
{
	json_t *document = store_document(), *entries = json_array();

	vec_each(finding, &check->findings) {
		struct accepted accepted = {
			.rule = rule_names[finding->rule],
			.file = finding->key,
			.source = finding->source ? base_name(finding->source) : NULL,
			.subject = finding->subject,
			.container_count = finding->container_count,
		};

		if (finding_suits_baseline(finding) &&
		    (!finding->waived_by || same_text(finding->waived_by, WAIVED_BY_BASELINE)))
			json_array_append_new(entries, accepted_json(&accepted));
	}
	store_set(document, "baseline", entries);
	return document;
}

struct error *store_read_baseline(struct reader bytes, struct waivers *ret)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	AUTO(json_decref) json_t *root = NULL;
	struct fields fields = { .arena = &arena };

	TRY(store_parse(bytes, NULL, &root));

	const json_t *entries = field_array(&fields, root, "baseline");
	for (size_t i = 0; i < json_array_size(entries) && !fields.error; i++) {
		const json_t *entry = json_array_get(entries, i);
		struct accepted accepted = {
			.rule = field_path(&fields, entry, "rule"),
			.file = field_path(&fields, entry, "file"),
			.source = field_string(&fields, entry, "source"),
			.subject = field_path(&fields, entry, "subject"),
			.container_count = field_number(&fields, entry, "container_count"),
		};

		if (!fields.error)
			waivers_add_accepted(ret, accepted);
	}
	return fields.error;
}

static json_t *unit_json(const struct unit *unit)
{
	if (!unit)
		return json_null();
	return json_pack("{s:o, s:I, s:o, s:o, s:o}", "path", store_string(unit->path),
			 "device_code_size", (json_int_t)unit->device_code_size, "oldest_toolkit",
			 store_version(unit->oldest_toolkit), "newest_toolkit",
			 store_version(unit->newest_toolkit), "serves",
			 store_coverage(&unit->coverage));
}

static json_t *change_json(const struct change *change)
{
	const struct shift *shift = &change->shift;

	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:o, s:o}", "lost",
			 store_gpus(shift->lost), "needs_newer_driver",
			 store_gpus(shift->needs_newer_driver), "partly_lost",
			 store_gpus(shift->partly_lost), "gained", store_gpus(shift->gained),
			 "demoted", store_gpus(shift->demoted), "promoted",
			 store_gpus(shift->promoted), "unknown", store_gpus(shift->unknown),
			 "floor_rose", shift->floor_rose, "old", unit_json(change->before), "new",
			 unit_json(change->after));
}

static void set_changes(json_t *object, const struct diff *diff)
{
	json_t *files = json_array();

	vec_each(change, &diff->files)
		json_array_append_new(files, change_json(change));
	store_set(object, "whole", change_json(&diff->whole));
	store_set(object, "files", files);
}

json_t *store_diff(const struct diff *diff, bool lost_support)
{
	json_t *document = store_document();

	store_set_bool(document, "lost_support", lost_support);
	set_changes(document, diff);
	return document;
}

json_t *store_sizes(const struct sizes *sizes, const struct drop *drop, const struct diff *diff)
{
	json_t *document = store_document(), *rows = json_array(),
	       *saving = drop ? json_object() : json_null();

	vec_each(row, &sizes->rows) {
		json_t *object = json_object();

		store_set_string(object, "name", row->name);
		store_set_bool(object, "overhead", row->is_overhead);
		store_set_number(object, "count", row->count);
		store_set_number(object, "stored_size", row->stored_size);
		store_set_number(object, "unpacked_size", row->unpacked_size);
		if (sizes->by == SIZE_BY_KERNEL) {
			store_set_number(object, "duplicates", row->duplicates);
			store_set_number(object, "duplicate_size", row->duplicate_size);
		}
		json_array_append_new(rows, object);
	}
	if (drop) {
		store_set_number(saving, "images", drop->images);
		store_set_number(saving, "stored_size", drop->stored_size);
		store_set_number(saving, "download_size", drop->download_size);
		set_changes(saving, diff);
	}
	store_set_string(document, "by", size_by_names[sizes->by]);
	store_set_number(document, "stored_size", sizes->stored_size);
	store_set_number(document, "unpacked_size", sizes->unpacked_size);
	store_set(document, "rows", rows);
	store_set(document, "drop", saving);
	return document;
}
