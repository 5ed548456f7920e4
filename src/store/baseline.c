#include "store/baseline.h"

json_t *store_accepted(const struct accepted *accepted)
{
	json_t *object = json_object();

	store_set_string(object, "rule", accepted->rule);
	store_path(object, "file", accepted->file);
	store_set_string(object, "source", accepted->source);
	store_set_string(object, "subject", accepted->subject);
	store_set_number(object, "container_count", accepted->container_count);
	return object;
}

/* It has an entry for each source file, so that a new source with an old fault is still found. */
json_t *store_baseline(const struct check *check)
{
	json_t *document = store_document(), *entries = json_array();

	vec_each(part, &check->parts) {
		struct accepted accepted = {
			.rule = rule_facts(part->rule).name,
			.file = part->key,
			.source = part->source ? base_name(part->source) : NULL,
			.subject = part->subject,
			.container_count = part->container_count,
		};

		if (finding_suits_baseline(part) &&
		    (!part->waived_by || same_text(part->waived_by, WAIVED_BY_BASELINE)))
			store_append(entries, store_accepted(&accepted));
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
	json_each(entry, entries) {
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
