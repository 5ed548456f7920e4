/* The JSON of `fatscan diff` and `fatscan size`. */
#include "base/demangle.h"
#include "report/change.h"
#include "report/format.h"
#include "report/json.h"

static json_t *side_json(const struct side *side)
{
	if (!side)
		return json_null();

	json_t *object = json_object(), *ptx = json_array(), *codecs = json_array();
	vec_each(entry, &side->ptx)
		store_append(ptx, store_string(arch_label("compute_", entry->arch).text));
	for (enum codec codec = 0; codec < CODEC_COUNT; codec++)
		if (side->codecs >> codec & 1)
			store_append(codecs, store_string(codec_names[codec]));
	store_set_string(object, "path", side->path);
	store_set_number(object, "device_code_size", side->device_code_size);
	store_set(object, "oldest_toolkit", store_version(side->oldest_toolkit));
	store_set(object, "newest_toolkit", store_version(side->newest_toolkit));
	store_set(object, "serves", json_coverage(&side->coverage));
	store_set(object, "ptx", ptx);
	store_set(object, "ptx_isa", store_version(side->ptx_isa));
	store_set(object, "compression", codecs);
	return object;
}

static json_t *losses_json(const struct change *change, bool of_kernels)
{
	json_t *array = json_array();

	vec_each(loss, &change->losses) {
		if (loss->is_kernel != of_kernels)
			continue;

		AUTO(free) char *name =
			of_kernels ? demangle(loss->name) : memory_string(loss->name);
		json_t *object = json_object();
		store_set_string(object, "name", *name ? name : NULL);
		store_set(object, "lost", store_gpus(loss->gpus));
		store_append(array, object);
	}
	return array;
}

static json_t *change_json(const struct change *change, bool is_of_file)
{
	const struct shift *shift = &change->shift;
	json_t *object = json_object();

	store_set(object, "lost", store_gpus(shift->lost));
	store_set(object, "needs_newer_driver", store_gpus(shift->needs_newer_driver));
	store_set(object, "partly_lost", store_gpus(shift->partly_lost));
	store_set(object, "gained", store_gpus(shift->gained));
	store_set(object, "demoted", store_gpus(shift->demoted));
	store_set(object, "promoted", store_gpus(shift->promoted));
	store_set(object, "unknown", store_gpus(shift->unknown));
	store_set_bool(object, "floor_rose", shift->floor_rose);
	store_set(object, "old", side_json(change->before));
	store_set(object, "new", side_json(change->after));
	if (is_of_file) {
		store_set(object, "sources", losses_json(change, false));
		store_set(object, "kernels", losses_json(change, true));
		store_set(object, "new_needs", store_strings(&change->new_needs));
	}
	return object;
}

static void add_changes(json_t *object, const struct diff *diff)
{
	json_t *files = json_array();

	vec_each(change, &diff->files)
		store_append(files, change_json(change, true));
	store_set(object, "whole", change_json(&diff->whole, false));
	store_set(object, "files", files);
}

static json_t *growth_json(const growth_list *rows)
{
	json_t *array = json_array();

	vec_each(row, rows) {
		json_t *object = json_object();

		store_set_string(object, "name", row->name);
		store_set_number(object, "old_size", row->before);
		store_set_number(object, "new_size", row->after);
		store_append(array, object);
	}
	return array;
}

void json_diff(struct page *page, const struct results *results)
{
	json_t *document = store_document();
	SCOPED(naming_deinit) struct naming naming = { 0 };

	if (results->machines_diff) {
		json_add_machines_diff(document, results->machines_diff);
		store_print(document, page->out);
		return;
	}
	naming_init(&naming, results->diff->later, false);
	store_set_bool(document, "lost_support", diff_lost_support(results->diff));
	add_changes(document, results->diff);
	store_set(document, "new_causes",
		  json_causes(&naming, results->diff->later->without_target,
			      &results->diff->new_causes));
	store_set(document, "growth_by_arch", growth_json(&results->diff->by_arch));
	store_set(document, "growth_by_source", growth_json(&results->diff->by_source));
	store_print(document, page->out);
}

static json_t *row_json(const struct size_row *row, enum size_by by)
{
	json_t *object = json_object();

	store_set_string(object, "name", row->name);
	store_set_bool(object, "overhead", row->is_overhead);
	store_set_number(object, "count", row->count);
	store_set_number(object, "stored_size", row->stored_size);
	store_set_number(object, "unpacked_size", row->unpacked_size);
	if (by == SIZE_BY_KERNEL) {
		store_set_number(object, "duplicates", row->duplicates);
		store_set_number(object, "duplicate_size", row->duplicate_size);
	}
	return object;
}

static json_t *drop_json(const struct drop *drop)
{
	if (!drop)
		return json_null();

	json_t *object = json_object();
	store_set_number(object, "images", drop->images);
	store_set_number(object, "stored_size", drop->stored_size);
	store_set_number(object, "download_size", drop->download_size);
	add_changes(object, &drop->diff);
	return object;
}

static json_t *advice_json(const struct advice *advice)
{
	json_t *object = json_object();

	store_set_string(object, "kind", advice_kind_names[advice->kind]);
	store_set_string(object, "message", words_advice(advice).text);
	store_set_number(object, "stored_size", advice->stored_size);
	store_set_number(object, "download_size", advice->download_size);
	store_set_string(object, "arch",
			 advice->entry.arch.sm ? arch_label(advice->entry.ptx ? "compute_" : "sm_",
							    advice->entry.arch)
							 .text :
						 NULL);
	store_set(object, "driver_floor", store_branch(advice->driver));
	return object;
}

void json_sizes(struct page *page, const struct results *results)
{
	const struct sizes *sizes = results->sizes;
	json_t *document = store_document(), *rows = json_array(), *advice = json_array();

	vec_each(row, &sizes->rows)
		store_append(rows, row_json(row, sizes->by));
	vec_each(item, results->advice)
		store_append(advice, advice_json(item));
	store_set_string(document, "by", size_by_names[sizes->by]);
	store_set_number(document, "stored_size", sizes->stored_size);
	store_set_number(document, "unpacked_size", sizes->unpacked_size);
	store_set_number(document, "hidden_size", sizes->hidden_size);
	store_set(document, "unused_size",
		  results->stacks->targets->count ? json_integer((json_int_t)sizes->unused_size) :
						    json_null());
	store_set(document, "rows", rows);
	store_set(document, "drop", drop_json(results->drop));
	store_set(document, "advice", advice);
	store_print(document, page->out);
}
