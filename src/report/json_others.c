/* The JSON of `fatscan archs`, `machine` and `extract`. */
#include "report/archs.h"
#include "report/format.h"
#include "report/json.h"
#include "store/machine.h"

json_t *json_arch_entry(const struct arch_entry *entry)
{
	json_t *object = json_object();

	store_set_string(object, "arch", arch_label("", entry->arch).text);
	store_set(object, "cc", store_cc(entry->arch.sm));
	store_set_bool(object, "sass", entry->sass);
	store_set_bool(object, "ptx", entry->ptx);
	store_set_bool(object, "lto", entry->lto);
	return object;
}

static json_t *entry_with_toolkits(const struct arch_entry *entry, unsigned toolkit)
{
	json_t *object = json_arch_entry(entry);
	unsigned first = arch_first_toolkit(entry->arch);
	bool is_buildable = arch_entry_buildable(entry, toolkit);
	struct substitute other = toolkit && !is_buildable ? toolkit_substitute(entry, toolkit) :
							     (struct substitute){ 0 };

	store_set(object, "first_toolkit", store_version(first));
	store_set(object, "last_toolkit",
		  store_version(first ? arch_find(entry->arch.sm)->last_toolkit : 0));
	store_set(object, "buildable", toolkit ? json_boolean(is_buildable) : json_null());
	store_set_string(object, "substitute", other.arch.sm ? words_substitute(other).text : NULL);
	return object;
}

void json_archs(struct page *page, const struct results *results)
{
	SCOPED(vec_deinit) arch_entries all = { 0 };
	const arch_entries *entries = results->list ? &results->list->entries : &all;
	json_t *document = store_document(), *array = json_array();

	if (!results->list)
		toolkit_entries(results->toolkit, &all);

	struct coverage coverage = arch_entries_coverage(entries, results->toolkit);
	vec_each(entry, entries)
		store_append(array, entry_with_toolkits(entry, results->toolkit));
	store_set_string(document, "spelling",
			 results->list ? dialect_names[results->list->dialect] : NULL);
	store_set(document, "toolkit", store_version(results->toolkit));
	store_set(document, "entries", array);
	store_set(document, "serves", json_coverage(&coverage));
	store_set_string(document, "list", results->rewritten);
	store_print(document, page->out);
}

void json_machine(struct page *page, const struct results *results)
{
	json_t *document = store_document();

	store_set(document, "machine", store_machine(results->machine));
	store_set(document, "targets", store_targets(&results->machine->targets));
	json_add_answers_of_machine(document, results->stacks);
	store_print(document, page->out);
}

void json_extraction(struct page *page, const struct results *results)
{
	json_t *document = store_document(), *images = json_array();

	vec_each(written, results->extracted) {
		json_t *object = json_object();

		store_set_string(object, "output", written->output);
		store_set_string(object, "path", written->path);
		store_set_number(object, "container", written->container);
		store_set_number(object, "image", written->image);
		store_set_string(object, "arch", written->arch.text);
		store_set_number(object, "unpacked_size", written->size);
		store_append(images, object);
	}
	store_set(document, "images", images);
	store_print(document, page->out);
}
