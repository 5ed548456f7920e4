/* The JSON report: the stored facts, with the verdicts and answers beside them. It is written a
 * container to a line, so that it is never whole in memory. */
#include <stdio.h>
#include <stdlib.h>

#include "base/path.h"
#include "report/format.h"
#include "report/json.h"
#include "store/machine.h"
#include "store/report.h"

struct emitter {
	FILE *out;
	const struct results *results;
	struct links_writer facts;
	struct text buffer;
};

/* Prints and releases @value. An object can be left open, for an array to be streamed into it. */
static void emit(struct emitter *emitter, const char *before, json_t *value, bool leave_open)
{
	emitter->buffer.size = 0;
	store_dump(value, 0, &emitter->buffer);
	fputs(before, emitter->out);
	fwrite(emitter->buffer.data, 1, emitter->buffer.size - leave_open, emitter->out);
}

static json_t *index_or_null(ptrdiff_t index)
{
	return index >= 0 ? json_integer(index) : json_null();
}

static json_t *trial_json(const struct trial *trial)
{
	json_t *object = json_object();

	store_set_string(object, "state", trial_state_names[trial->state]);
	store_set(object, "error_code",
		  trial->state == TRIAL_ANSWERED ? json_integer(trial->status) : json_null());
	store_set_string(object, "error", cuda_status_name(trial->status));
	store_set_string(object, "log", trial->log);
	store_set_string(object, "agreement", agreement_names[trial->agreement]);
	if (trial->stands_for)
		store_set_number(object, "stands_for", trial->stands_for);
	return object;
}

static json_t *load_json(const struct file_account *account, const struct container *container,
			 const struct trial *trials)
{
	const struct container *first = account->file->file->containers.at;
	struct load load = account_of(account, container)->load;
	json_t *object = json_object();

	store_set_string(object, "outcome", outcome_names[load.outcome]);
	store_set(object, "image", index_or_null(load.input ? -1 : load.image));
	store_set_string(object, "reason", reason_names[load.reason]);
	store_set_string(object, "error", cuda_status_name(load.status));
	if (load.assumption)
		store_set_string(object, "assumption", assumption_names[load.assumption]);
	if (load.input) {
		json_t *fallback = json_object();

		store_set_number(fallback, "container", load.input - first);
		store_set(fallback, "image", index_or_null(load.image));
		store_set(object, "fallback", fallback);
	}
	if (load.outcome == OUTCOME_FAILS)
		store_set_string(object, "gap", gap_names[account_of(account, container)->gap]);
	if (trials)
		store_set(object, "trial", trial_json(&trials[container - first]));
	return object;
}

static json_t *counts_json(const char *const *names, const size_t *counts, size_t count)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		store_set_number(object, names[i], counts[i]);
	return object;
}

static json_t *verdict_json(const struct file_account *account)
{
	const struct verdict *verdict = &account->answer.verdict;
	bool has_failure = verdict_has_failure(verdict);
	json_t *object = json_object();

	store_set_string(object, "verdict", verdict_names[verdict->kind]);
	store_set_string(object, "answer", answer_names[account->kind]);
	store_set_string(object, "error",
			 has_failure ? cuda_status_name(verdict->cause.status) : NULL);
	store_set_string(object, "reason", reason_names[verdict->cause.reason]);
	store_set_string(object, "scope", has_failure ? scope_names[verdict->scope] : NULL);
	store_set_string(object, "assumption", assumption_names[verdict->cause.assumption]);
	store_set(object, "container",
		  index_or_null(verdict->culprit ?
					verdict->culprit - account->file->file->containers.at :
					-1));
	store_set(object, "fix_driver", store_branch(account->fix_driver));
	store_set(object, "outcomes",
		  counts_json(outcome_names, verdict->outcomes, OUTCOME_UNUSED));
	store_set(object, "gaps", counts_json(gap_names, verdict->gaps, GAP_COUNT));
	return object;
}

static void emit_file(struct emitter *emitter, const char *before, const struct stack_file *file)
{
	const struct file *facts = file->file;
	json_t *object = store_file(&emitter->facts, facts), *verdicts = json_array();
	const account_list accounts = { file->accounts, emitter->results->stacks->targets->count };
	vec_each(account, &accounts)
		store_append(verdicts, verdict_json(account));
	store_set_string(object, "package", facts->owner ? facts->owner->name : NULL);
	store_set_string(object, "left_out", exclusion_names[file->exclusion]);
	store_set_string(object, "variant_key", file->variant_key);
	store_set(object, "serves", json_coverage(file->coverage));
	store_set(object, "verdicts", verdicts);
	json_add_resolved(object, file);
	store_set(object, "problems", store_problems(facts));
	emit(emitter, before, object, true);
	fputs(", \"containers\": [", emitter->out);
	vec_each(container, &facts->containers) {
		json_t *line = store_container(container, emitter->results->with_kernels),
		       *loads = json_array();

		for (size_t i = 0; i < accounts.count; i++)
			store_append(loads,
				     load_json(&accounts.at[i], container, file_trials(facts, i)));
		store_set_bool(line, "counts", container_counts(&file->profile, container));
		store_set(line, "loads", loads);
		emit(emitter, container == facts->containers.at ? "\n  " : ",\n  ", line, false);
	}
	fputs("]}", emitter->out);
}

static json_t *supplier_json(const struct emitter *emitter, const struct file *file)
{
	json_t *object = store_file(&emitter->facts, file), *containers = json_array();

	vec_each(container, &file->containers)
		store_append(containers, store_container(container, false));
	store_set(object, "problems", store_problems(file));
	store_set(object, "containers", containers);
	return object;
}

static bool is_on_library_path(const struct inventory *inventory, const struct file *file)
{
	const struct system *system = inventory_system(inventory, file_space(file));
	AUTO(free) char *own = path_folder(file->path);

	for (size_t i = 0; system && i < system->library_path.count; i++) {
		AUTO(free) char *folder = path_as_folder(system->library_path.at[i]);

		if (same_text(folder, own))
			return true;
	}
	return false;
}

static void emit_suppliers(struct emitter *emitter, const char *key, bool of_library_path)
{
	const struct inventory *inventory = emitter->results->stacks->inventory;
	size_t count = 0;

	fprintf(emitter->out, ",\n\"%s\": [", key);
	vec_each(file, &inventory->files)
		if ((*file)->place.is_supplier &&
		    is_on_library_path(inventory, *file) == of_library_path)
			emit(emitter, count++ ? ",\n " : "\n ", supplier_json(emitter, *file),
			     false);
	fputs("]", emitter->out);
}

static void emit_files(struct emitter *emitter)
{
	const struct stacks *stacks = emitter->results->stacks;
	size_t count = 0;

	fputs(",\n\"files\": [", emitter->out);
	vec_each(file, &stacks->files)
		if (!file_is_plain(file->file) && !ferror(emitter->out))
			emit_file(emitter, count++ ? ",\n " : "\n ", file);
	fputs("],\n\"plain_files\": [", emitter->out);
	count = 0;
	vec_each(file, &stacks->files) {
		json_t *object =
			file_is_plain(file->file) ? store_file(&emitter->facts, file->file) : NULL;

		if (!object)
			continue;
		json_add_resolved(object, file);
		emit(emitter, count++ ? ",\n " : "\n ", object, false);
	}
	fputs("]", emitter->out);
	emit_suppliers(emitter, "library_path_files", true);
	emit_suppliers(emitter, "system_files", false);
}

static void emit_packages(struct emitter *emitter)
{
	const struct inventory *inventory = emitter->results->stacks->inventory;
	json_t *archives = json_array(), *installed = json_array(), *roots = json_array(),
	       *layouts = json_array(), *systems = json_array();

	vec_each(package, &inventory->packages)
		store_append((*package)->is_installed ? installed : archives,
			     store_package(*package));
	vec_each(rootfs, &inventory->roots)
		store_append(roots, store_rootfs(*rootfs));
	vec_each(file, &inventory->layout_files)
		store_append(layouts, store_layout_file(*file));
	vec_each(system, &inventory->systems)
		store_append(systems,
			     store_system(*system, emitter->results->stacks->options.together));
	emit(emitter, ",\n\"packages\": ", archives, false);
	emit(emitter, ",\n\"installed_packages\": ", installed, false);
	emit(emitter, ",\n\"root_file_systems\": ", roots, false);
	emit(emitter, ",\n\"layout_files\": ", layouts, false);
	emit(emitter, ",\n\"systems\": ", systems, false);
}

static json_t *variant_json(const struct variant_set *set, size_t target_count)
{
	json_t *object = json_object(), *verdicts = json_array();

	for (size_t i = 0; i < target_count; i++) {
		json_t *verdict = json_object(), *loadable = json_array();

		vec_each(file, &set->files)
			if ((*file)->accounts[i].answer.verdict.kind < VERDICT_UNKNOWN)
				store_append(loadable,
					     store_string((*file)->file->path +
							  words_common_folder_size(set->path)));
		store_set_string(verdict, "verdict",
				 verdict_names[set->best[i]->accounts[i].answer.verdict.kind]);
		store_set_string(verdict, "answer", answer_names[set->best[i]->accounts[i].kind]);
		store_set(verdict, "loadable", loadable);
		store_append(verdicts, verdict);
	}
	store_set_string(object, "variant_key", set->path);
	store_set_number(object, "file_count", set->files.count);
	store_set(object, "verdicts", verdicts);
	return object;
}

static void add_totals(json_t *object, const struct stacks *stacks)
{
	const struct totals totals = stacks->totals;
	json_t *variants = json_array(), *verdicts = json_array();
	vec_each(set, &totals.sets)
		if ((*set)->files.count > 1)
			store_append(variants, variant_json(*set, stacks->targets->count));
	for (size_t i = 0; i < stacks->targets->count; i++) {
		const struct stack_file *worst = totals.worst[i];
		json_t *verdict = json_object();

		store_set_string(verdict, "verdict",
				 verdict_names[worst ? worst->accounts[i].answer.verdict.kind :
						       VERDICT_NONE]);
		store_set_string(verdict, "answer", answer_names[stacks->answers[i].kind]);
		store_set_string(verdict, "path", worst ? worst->set->path : NULL);
		store_append(verdicts, verdict);
	}
	store_set_number(object, "files_with_device_code", totals.files_with_code);
	store_set_number(object, "files_with_problems", totals.files_with_problems);
	store_set_number(object, "device_code_size", totals.device_code_size);
	store_set(object, "serves", json_coverage(&totals.coverage));
	store_set_string(object, "driver_floor_set_by",
			 totals.sets_floor ? totals.sets_floor->path : NULL);
	store_set(object, "variants", variants);
	store_set(object, "verdicts", verdicts);
}

static json_t *summary_json(const struct stacks *stacks)
{
	SCOPED(naming_deinit) struct naming naming;
	json_t *object = json_object(), *each = json_array();

	naming_init(&naming, stacks, false);
	add_totals(object, stacks);
	json_add_answers(object, &naming, stacks, NULL);
	for (size_t i = 0;
	     (stacks->each.count > 1 || stacks->options.each) && i < stacks->each.count; i++) {
		json_t *stack = json_object();

		store_set_string(stack, "path", stacks->each.at[i]->name);
		json_add_answers(stack, &naming, stacks, stacks->each.at[i]);
		store_append(each, stack);
	}
	store_set(object, "stacks", each);
	return object;
}

void json_report(struct page *page, const struct results *results)
{
	const struct stacks *stacks = results->stacks;
	struct emitter emitter = { page->out, results };
	json_t *document = store_document();

	links_writer_init(&emitter.facts, stacks->inventory);

	store_set(document, "targets", store_targets(stacks->targets));
	store_set(document, "machine",
		  results->machine ? store_machine(results->machine) : json_null());
	emit(&emitter, "", document, true);
	emit_files(&emitter);
	emit_packages(&emitter);
	emit(&emitter, ",\n\"examined\": ", json_integer((json_int_t)stacks->inventory->examined),
	     false);
	emit(&emitter, ",\n\"summary\": ", summary_json(stacks), false);
	fputs("}\n", page->out);
	links_writer_deinit(&emitter.facts);
	text_deinit(&emitter.buffer);
}
